-- A row if a block on user $1 is in force, unless all that it stops is $2.
SELECT FROM blocks WHERE user_id = $1 AND coalesce(until, 'infinity') > now() AND (stops = $2) IS NOT TRUE
