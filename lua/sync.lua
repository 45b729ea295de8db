#!lua
-- Stores what Postgres has committed about one voucher. Safe to run twice, late or out of order,
-- because it carries a snapshot and never a difference.
--
-- KEYS[1]       the sale: a hash of the quota snapshot and of buyer -> latest committed order
-- KEYS[2]       the holds: a sorted set of unit -> deadline in microseconds
-- ARGV[1]       the history that the snapshot comes from
-- ARGV[2]       drop the stored copy first if it comes from this history; "" to keep it
-- ARGV[3..4]    move the cursor from the first value to the second; "" to leave it
-- ARGV[5]       the highest order id among the buyers, or ""
-- ARGV[6..8]    how many fields the snapshot has, how many holds are removed, and how many first orders
--               follow them, at most 1,000
-- ARGV[9..]     pairs of a field's name and value; those holds; pairs of buyer and first order id; pairs
--               of buyer and "ID ATTEMPT REBUYS"
--
-- The cursor says that the hash accounts for every reservation whose seq is at or below it. A buyer's
-- latest order accounts for their earlier ones too, and the field `replaced` is the number of those.
-- A copy from another history is left as it is, since this sync may be the late one. It loses its
-- trust, as does a copy that accounts for more reservations than exist, until the reconciler replaces it.
-- A snapshot with more erasures drops the buyers, and one with fewer brings none.
-- Replies with the stored version, taken, cursor, history, reservations accounted for and highest order id.

local KEEP_ENDED_MILLIS = 3600000
-- history, confirmed_at, cursor, newest_order and replaced
local OWN_FIELDS = 5

local sale, holds = KEYS[1], KEYS[2]
local new_history, dropped_history, from, to, new_newest, field_count = unpack(ARGV, 1, 6)
local last_field = 8 + 2 * field_count
local last_hold = last_field + ARGV[7]
local last_first_order = last_hold + 2 * ARGV[8]
local snapshot = {}
for i = 9, last_field, 2 do
  snapshot[ARGV[i]] = ARGV[i + 1]
end
local new_erasures = tonumber(snapshot.erasures)
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

-- Lua cannot unpack more than about 8,000 values at once.
for first = last_field + 1, last_hold, 2000 do
  redis.call('ZREM', holds, unpack(ARGV, first, math.min(first + 1999, last_hold)))
end

local history, erasures = unpack(redis.call('HMGET', sale, 'history', 'erasures'))
erasures = tonumber(erasures) or new_erasures
if history == dropped_history or (history == new_history and erasures < new_erasures) then
  redis.call('UNLINK', sale)
  history, erasures = nil, new_erasures
end

local version, taken, cursor, newest, replaced = unpack(redis.call(
  'HMGET', sale, 'version', 'taken', 'cursor', 'newest_order', 'replaced'))
cursor, history, newest, replaced = cursor or '0', history or new_history, newest or '', tonumber(replaced) or 0
local function accounted_for()
  return redis.call('HLEN', sale) - field_count - OWN_FIELDS + replaced
end
if history ~= new_history then
  redis.call('HSET', sale, 'confirmed_at', '0')
end
if history ~= new_history or erasures > new_erasures then
  return { version, taken, cursor, history, accounted_for(), newest }
end

if not version or tonumber(snapshot.version) >= tonumber(version) then
  version, taken = snapshot.version, snapshot.taken
  redis.call('HSET', sale, 'history', history, 'confirmed_at', string.format('%d', now), 'cursor', cursor,
    'newest_order', newest, 'replaced', replaced, unpack(ARGV, 9, last_field))
  if snapshot.ends_at == '' then
    redis.call('PERSIST', sale)
  else
    local ends_millis = math.floor(math.max(now, tonumber(snapshot.ends_at)) / 1000)
    redis.call('PEXPIREAT', sale, string.format('%d', ends_millis + KEEP_ENDED_MILLIS))
  end
end

if #ARGV > last_hold then
  newest = new_newest > newest and new_newest or newest
  if replaced == 0 then
    redis.call('HSET', sale, 'newest_order', newest, unpack(ARGV, last_hold + 1, last_first_order))
  else
    -- A first order that comes late must not take the place of a later one.
    for i = last_hold + 1, last_first_order, 2 do
      redis.call('HSETNX', sale, ARGV[i], ARGV[i + 1])
    end
  end
  local function attempt_of(order)
    return tonumber(order and order:match(' (%d+) ')) or 0
  end
  for i = last_first_order + 1, #ARGV, 2 do
    local further = attempt_of(ARGV[i + 1]) - attempt_of(redis.call('HGET', sale, ARGV[i]))
    if further > 0 then
      replaced = replaced + further
      redis.call('HSET', sale, ARGV[i], ARGV[i + 1], 'replaced', replaced)
    end
  end
  redis.call('HSET', sale, 'newest_order', newest)
end

-- Every buyer comes with a snapshot that counts them, so a full count proves a full hash. That
-- spares the reconciler from reading again what the apis have already stored.
local known, moved = accounted_for(), cursor
if known == tonumber(taken) then
  moved = taken
elseif known > tonumber(taken) then
  redis.call('HSET', sale, 'confirmed_at', '0')
elseif from == cursor then
  moved = to
end
if moved ~= cursor then
  redis.call('HSET', sale, 'cursor', moved)
end
return { version, taken, moved, history, known, newest }
