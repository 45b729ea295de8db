#!lua
-- Sorts a batch of buyers of one voucher into those who go on to Postgres and those who need not.
-- Safe to run twice. The first line makes a Redis that is full, or no longer the primary, refuse
-- the script before it has written anything.
--
-- KEYS[1]     the sale: a hash of the quota snapshot and of buyer -> committed order id
-- KEYS[2]     the holds: a sorted set of buyer -> deadline in microseconds
-- ARGV[1..2]  how long a hold lasts, and how long a snapshot is trusted, in microseconds
-- ARGV[3..]   1 to 256 buyers, each as "u:" and the user id
--
-- Replies with the snapshot's starts_at, then for each buyer the first that applies:
--   "ask"                                        the copy is missing or not trusted: ask Postgres
--   the order id                                 the buyer has an order
--   "go"                                         the buyer has a hold, old or new
--   "ended", "not_started", "paused", "sold_out" or "ask" in their place while buyers are missing
--   "contended"                                  every free unit is held: try again shortly

local sale, holds = KEYS[1], KEYS[2]
local hold_micros, trust_micros = tonumber(ARGV[1]), tonumber(ARGV[2])
local buyers = { unpack(ARGV, 3) }
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

local confirmed_at, free, taken, cursor, starts_at, ends_at, paused = unpack(redis.call(
  'HMGET', sale, 'confirmed_at', 'free', 'taken', 'cursor', 'starts_at', 'ends_at', 'paused'))
local replies = { starts_at or '' }

-- A confirmation from the future was made on another server's clock, and proves nothing. A copy that
-- is not trusted names no order either, because Postgres may have lost it since.
if not confirmed_at or math.abs(now - confirmed_at) >= trust_micros then
  for i = 1, #buyers do
    replies[i + 1] = 'ask'
  end
  return replies
end

local refusal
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
local held = redis.call('ZCARD', holds)
local deadlines = held > 0 and redis.call('ZMSCORE', holds, unpack(buyers)) or {}
local orders = redis.call('HMGET', sale, unpack(buyers))
local deadline = string.format('%d', now + hold_micros)
local new_holds, just_held = {}, {}
for i, buyer in ipairs(buyers) do
  local reply
  if orders[i] then
    reply = orders[i]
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
  redis.call('PEXPIRE', holds, math.ceil(hold_micros / 1000))
end
return replies
