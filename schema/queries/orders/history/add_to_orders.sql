-- Records changes that $6 made to the locked orders $1.
INSERT INTO order_history (order_id, version, at, type, changes, actor)
SELECT *, $6 FROM unnest($1::uuid[], $2::bigint[], $3::timestamptz[], $4::text[], $5::jsonb[])
