-- Notes that the users $2[i] have got the orders $3[i] in the groups $1[i], which are locked.
INSERT INTO group_claims (group_id, user_id, order_id)
SELECT * FROM unnest($1::text[], $2::text[], $3::uuid[])
ON CONFLICT (user_id, group_id) DO UPDATE SET order_id = excluded.order_id
