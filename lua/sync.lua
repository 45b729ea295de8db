#!lua
-- Stores what Postgres has committed about one voucher. Safe to run twice, late or out of order,
-- because it carries a snapshot and never a difference.
--
-- KEYS[1]      the sale: a hash of the quota snapshot and of buyer -> committed order id
-- KEYS[2]      the holds: a sorted set of buyer -> deadline in microseconds
-- ARGV[1..6]   the snapshot: version, free, taken, starts_at, ends_at (microseconds, or ""), paused
-- ARGV[7]      the history that the snapshot comes from
-- ARGV[8]      drop the stored copy first if it comes from this history; "" to keep it
-- ARGV[9..10]  move the cursor from the first value to the second; "" to leave it
-- ARGV[11]     the highest order id among the buyers, or ""
-- ARGV[12]     how many buyers have their hold removed
-- ARGV[13..]   those buyers, then pairs of buyer and committed order id; at most 1,000 of each
--
-- The cursor says that the hash has every buyer whose seq is at or below it.
-- A copy from another history is left as it is, since this sync may be the late one. It loses its
-- trust, as does a copy with more buyers than reservations, until the reconciler replaces it.
-- Replies with the stored version, taken, cursor, history, number of buyers and highest order id.

local KEEP_ENDED_MILLIS = 3600000
local FIELDS_BESIDE_BUYERS = 10

local sale, holds = KEYS[1], KEYS[2]
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

local last_released = 12 + ARGV[12]
if last_released > 12 then
  redis.call('ZREM', holds, unpack(ARGV, 13, last_released))
end
if ARGV[8] ~= '' and redis.call('HGET', sale, 'history') == ARGV[8] then
  redis.call('UNLINK', sale)
end

local version, taken, cursor, history, newest = unpack(redis.call(
  'HMGET', sale, 'version', 'taken', 'cursor', 'history', 'newest_order'))
cursor, history, newest = cursor or '0', history or ARGV[7], newest or ''
if history ~= ARGV[7] then
  redis.call('HSET', sale, 'confirmed_at', '0')
  return { version, taken, cursor, history, redis.call('HLEN', sale) - FIELDS_BESIDE_BUYERS, newest }
end

if not version or tonumber(ARGV[1]) >= tonumber(version) then
  version, taken = ARGV[1], ARGV[3]
  redis.call('HSET', sale, 'version', version, 'free', ARGV[2], 'taken', taken,
    'starts_at', ARGV[4], 'ends_at', ARGV[5], 'paused', ARGV[6], 'history', history,
    'confirmed_at', string.format('%d', now), 'cursor', cursor, 'newest_order', newest)
  if ARGV[5] == '' then
    redis.call('PERSIST', sale)
  else
    local ends_millis = math.floor(math.max(now, tonumber(ARGV[5])) / 1000)
    redis.call('PEXPIREAT', sale, string.format('%d', ends_millis + KEEP_ENDED_MILLIS))
  end
end

if #ARGV > last_released then
  if ARGV[11] > newest then
    newest = ARGV[11]
  end
  redis.call('HSET', sale, 'newest_order', newest, unpack(ARGV, last_released + 1))
end

-- Every buyer comes with a snapshot that counts them, so a full count proves a full hash. That
-- spares the reconciler from reading again what the apis have already stored.
local buyers, moved = redis.call('HLEN', sale) - FIELDS_BESIDE_BUYERS, cursor
if buyers == tonumber(taken) then
  moved = taken
elseif buyers > tonumber(taken) then
  redis.call('HSET', sale, 'confirmed_at', '0')
elseif ARGV[9] == cursor then
  moved = ARGV[10]
end
if moved ~= cursor then
  redis.call('HSET', sale, 'cursor', moved)
end
return { version, taken, moved, history, buyers, newest }
