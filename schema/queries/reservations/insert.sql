-- Stores accepted purchases. Their vouchers' quota is locked.
INSERT INTO reservations (order_id, voucher_id, user_id, seq, created_at, traceparent)
SELECT * FROM unnest($1::uuid[], $2::text[], $3::text[], $4::bigint[], $5::timestamptz[], $6::text[])
