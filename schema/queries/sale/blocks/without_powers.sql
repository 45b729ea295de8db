-- Those of the users $1 whose powers a block has taken.
SELECT asked.user_id
FROM unnest($1::text[]) AS asked (user_id)
WHERE (SELECT (until IS NULL OR until > now()) AND stops IS DISTINCT FROM 'buying' FROM blocks WHERE user_id = asked.user_id)
