#!lua
-- Sorts a batch of buyers of one voucher into those who go on to Postgres and those who need not.
-- Safe to run twice. The first line makes a Redis that is full, or no longer the primary, refuse
-- the script before it has written anything.
--
-- KEYS[1]  the sale: a hash of the quota snapshot and of buyer -> committed order id
-- KEYS[2]  the holds: a sorted set of buyer -> deadline in microseconds
-- ARGV     1 to 256 buyers, each as "u:" and the user id
--
-- Replies with the snapshot's starts_at, then for each buyer the first that applies:
--   the order id                                 the buyer has an order
--   "ask"                                        Redis does not know enough: ask Postgres
--   "go"                                         the buyer has a hold, old or new
--   "ended", "not_started", "paused", "sold_out"
--   "contended"                                  every free unit is held: try again shortly

local HOLD_MICROS = 5000000
local TRUST_MICROS = 5000000

local sale, holds = KEYS[1], KEYS[2]
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

local confirmed_at, free, taken, cursor, starts_at, ends_at, paused = unpack(redis.call(
  'HMGET', sale, 'confirmed_at', 'free', 'taken', 'cursor', 'starts_at', 'ends_at', 'paused'))
-- A confirmation from the future was made on another server's clock, and proves nothing.
local trusted = confirmed_at and math.abs(now - confirmed_at) < TRUST_MICROS

local refusal, held, deadlines
if trusted then
  free = tonumber(free)
  if ends_at ~= '' and now >= tonumber(ends_at) then
    refusal = 'ended'
  elseif starts_at ~= '' and now < tonumber(starts_at) then
    refusal = 'not_started'
  elseif paused == '1' then
    refusal = 'paused'
  elseif free <= 0 then
    refusal = 'sold_out'
  end
  -- While buyers are missing from the hash, this one may be a winner who has to hear so.
  if refusal and cursor ~= taken then
    refusal = 'ask'
  end

  redis.call('ZREMRANGEBYSCORE', holds, '-inf', string.format('%d', now))
  held = redis.call('ZCARD', holds)
  deadlines = held > 0 and redis.call('ZMSCORE', holds, unpack(ARGV)) or {}
end

local orders = redis.call('HMGET', sale, unpack(ARGV))
local deadline = string.format('%d', now + HOLD_MICROS)
local replies, new_holds, just_held = { starts_at or '' }, {}, {}
for i, buyer in ipairs(ARGV) do
  local reply
  if orders[i] then
    reply = orders[i]
  elseif not trusted then
    reply = 'ask'
  elseif deadlines[i] or just_held[buyer] then
    reply = 'go'
  elseif refusal then
    reply = refusal
  elseif held < free then
    held = held + 1
    just_held[buyer] = true
    new_holds[#new_holds + 1] = deadline
    new_holds[#new_holds + 1] = buyer
    reply = 'go'
  else
    reply = 'contended'
  end
  replies[i + 1] = reply
end

if #new_holds > 0 then
  redis.call('ZADD', holds, unpack(new_holds))
  -- Also bounds holds that a fail-over brought from a clock that ran ahead.
  redis.call('PEXPIRE', holds, HOLD_MICROS / 1000)
end
return replies
