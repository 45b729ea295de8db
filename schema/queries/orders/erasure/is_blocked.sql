-- A row if a block on user $1 is in force.
SELECT FROM blocks WHERE user_id = $1 AND coalesce(until, 'infinity') > now()
