-- Notes that Redis has dropped the copies $1.
DELETE FROM stale_copies WHERE id = ANY ($1::bigint[])
