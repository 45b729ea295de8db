#!lua
-- Sorts a batch of buyers of one voucher into those who go on to Postgres and those who need not.
-- Safe to run twice. The first line makes a Redis that is full, or no longer the primary, refuse
-- the script before it has written anything.
--
-- KEYS[1]     the sale: a hash of the quota snapshot and of buyer -> latest committed order
-- KEYS[2]     the holds: a sorted set of unit -> deadline in microseconds. A buyer's first unit is
--             named as the buyer is, and the others have their number in front: "u:ann", "2u:ann"
-- ARGV[1..2]  how long a hold lasts, and how long a snapshot is trusted, in microseconds
-- ARGV[3]     how many buyers there are, from 1 to 256
-- ARGV[4..]   those buyers, each as "u:" and the user id. Then four values for each who has a wish or
--             scopes: their position, the quantity, the order that they replace or "", and their
--             scopes, one on each line
--
-- Replies with the snapshot's starts_at, free, max_quantity and line, then for each buyer the first that
-- applies:
--   "ask"        the copy is missing or not trusted: ask Postgres
--   an order id  the buyer has an order that this request cannot replace
--   "go"         the buyer has a hold, old or new
--   "too_many", "ended", "not_started", "paused", "members_only", "draw_pending", "sold_out" or
--                "not_enough_left"; "ask" in their place while reservations are missing from the copy
--   "contended"  the free units are held by others: try again shortly

local sale, holds = KEYS[1], KEYS[2]
local hold_micros, trust_micros = tonumber(ARGV[1]), tonumber(ARGV[2])
local last_buyer = 3 + ARGV[3]
local buyers = { unpack(ARGV, 4, last_buyer) }
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

local FIELDS = { 'confirmed_at', 'cursor', 'free', 'taken', 'starts_at', 'ends_at', 'paused', 'max_quantity',
  'max_rebuys', 'members_scope', 'members_until', 'line', 'line_refusal', 'read_at' }
local copy, is_whole = {}, true
for i, value in ipairs(redis.call('HMGET', sale, unpack(FIELDS))) do
  copy[FIELDS[i]], is_whole = value, is_whole and value
end
local replies = { copy.starts_at or '', copy.free or '', copy.max_quantity or '', copy.line or 'off' }

-- A confirmation from the future was made on another server's clock, and proves nothing. A copy that
-- is not trusted names no order either, because Postgres may have lost it since.
if not is_whole or math.abs(now - copy.confirmed_at) >= trust_micros then
  for i = 1, #buyers do
    replies[i + 4] = 'ask'
  end
  return replies
end

local quantities, replaces, scopes = {}, {}, {}
for i = last_buyer + 1, #ARGV, 4 do
  local position = tonumber(ARGV[i])
  quantities[position], scopes[position] = tonumber(ARGV[i + 1]), ARGV[i + 3]
  replaces[position] = ARGV[i + 2] ~= '' and ARGV[i + 2]
end

local free, max_quantity, max_rebuys = tonumber(copy.free), tonumber(copy.max_quantity), tonumber(copy.max_rebuys)
local scope = copy.members_scope
-- While reservations are missing from the hash, a buyer may be a winner who has to hear so.
local is_complete = copy.cursor == copy.taken
-- Postgres's clock decides, and has reached at least `earliest`. A buyer is refused as too early only if
-- Redis's own clock agrees, which makes up for the time that the snapshot was under way.
local earliest = copy.read_at + (now - copy.confirmed_at)
local latest = math.max(earliest, now)
local is_for_members = scope ~= '' and (copy.members_until == '' or latest < tonumber(copy.members_until))
local closure = (copy.ends_at ~= '' and earliest >= tonumber(copy.ends_at) and 'ended')
  or (copy.starts_at ~= '' and latest < tonumber(copy.starts_at) and 'not_started')
  or (copy.paused == '1' and 'paused')

local function refusal_of(i, quantity)
  return (quantity > max_quantity and 'too_many')
    or closure
    or (is_for_members and not ('\n' .. (scopes[i] or '')):find('\n' .. scope .. '\n', 1, true) and 'members_only')
    or (copy.line_refusal ~= '' and copy.line_refusal)
    or (free <= 0 and 'sold_out')
    or (free < quantity and 'not_enough_left')
end

-- A later order is stored as "ID ATTEMPT REBUYS". Only Postgres knows whether an order is dead.
local function order_in_the_way(i, stored)
  local order, rebuys = stored:match('^(%S+) %d+ (%d+)$')
  order = order or stored
  if replaces[i] == order and tonumber(rebuys or 0) < max_rebuys then
    return false
  end
  -- A reservation that is missing from the hash may have replaced this order.
  return (not is_complete and (replaces[i] or max_rebuys > 0)) and 'ask' or order
end

redis.call('ZREMRANGEBYSCORE', holds, '-inf', string.format('%d', now))
local held = redis.call('ZCARD', holds)
local deadlines = held > 0 and redis.call('ZMSCORE', holds, unpack(buyers)) or {}
local orders = redis.call('HMGET', sale, unpack(buyers))
local deadline = string.format('%d', now + hold_micros)
local new_holds, just_held = {}, {}
for i, buyer in ipairs(buyers) do
  local quantity = quantities[i] or 1
  local reply = (orders[i] and order_in_the_way(i, orders[i])) or ((deadlines[i] or just_held[buyer]) and 'go')
  local refusal = not reply and refusal_of(i, quantity)
  if refusal then
    reply = is_complete and refusal or 'ask'
  elseif not reply and held + quantity <= free then
    held, just_held[buyer], reply = held + quantity, true, 'go'
    for unit = 1, quantity do
      new_holds[#new_holds + 1] = deadline
      new_holds[#new_holds + 1] = unit == 1 and buyer or unit .. buyer
    end
  end
  replies[i + 4] = reply or 'contended'
end

-- Lua cannot unpack more than about 8,000 values at once.
for first = 1, #new_holds, 2000 do
  redis.call('ZADD', holds, unpack(new_holds, first, math.min(first + 1999, #new_holds)))
  -- Also bounds holds that a fail-over brought from a clock that ran ahead.
  redis.call('PEXPIRE', holds, math.ceil(hold_micros / 1000))
end
return replies
