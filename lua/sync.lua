#!lua
-- Stores what Postgres has committed about one voucher. Safe to run twice, late or out of order,
-- because it carries a snapshot and never a difference.
--
-- KEYS[1]     the sale: a hash of the quota snapshot and of buyer -> committed order id
-- KEYS[2]     the holds: a sorted set of buyer -> deadline in microseconds
-- ARGV[1..6]  the snapshot: version, free, taken, starts_at, ends_at (microseconds, or ""), paused
-- ARGV[7..8]  move the cursor from the first value to the second; "" to leave it
-- ARGV[9]     how many buyers have their hold removed
-- ARGV[10..]  those buyers, then pairs of buyer and committed order id; at most 1,000 of each
--
-- The cursor says that the hash has every buyer whose seq is at or below it.
-- Replies with the stored version, taken and cursor.

local KEEP_ENDED_MILLIS = 3600000
local FIELDS_BESIDE_BUYERS = 8

local sale, holds = KEYS[1], KEYS[2]
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

local version, taken, cursor = unpack(redis.call('HMGET', sale, 'version', 'taken', 'cursor'))
cursor = cursor or '0'
if not version or tonumber(ARGV[1]) >= tonumber(version) then
  version, taken = ARGV[1], ARGV[3]
  redis.call('HSET', sale, 'version', version, 'free', ARGV[2], 'taken', taken,
    'starts_at', ARGV[4], 'ends_at', ARGV[5], 'paused', ARGV[6],
    'confirmed_at', string.format('%d', now), 'cursor', cursor)
  if ARGV[5] == '' then
    redis.call('PERSIST', sale)
  else
    local ends_millis = math.floor(math.max(now, tonumber(ARGV[5])) / 1000)
    redis.call('PEXPIREAT', sale, string.format('%d', ends_millis + KEEP_ENDED_MILLIS))
  end
end

local last_released = 9 + ARGV[9]
if last_released > 9 then
  redis.call('ZREM', holds, unpack(ARGV, 10, last_released))
end
if #ARGV > last_released then
  redis.call('HSET', sale, unpack(ARGV, last_released + 1))
end

-- Every buyer comes with a snapshot that counts them, so a full count proves a full hash. That
-- spares the reconciler from reading again what the apis have already stored.
local moved = cursor
if redis.call('HLEN', sale) - FIELDS_BESIDE_BUYERS == tonumber(taken) then
  moved = taken
elseif ARGV[7] == cursor then
  moved = ARGV[8]
end
if moved ~= cursor then
  redis.call('HSET', sale, 'cursor', moved)
end
return { version, taken, moved }
