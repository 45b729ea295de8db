-- Stores accepted purchases. Their vouchers' quota is locked.
INSERT INTO reservations (order_id, voucher_id, user_id, seq, created_at, traceparent,
                          quantity, price_amount, price_currency, source, attempt, rebuys, replaces, test)
SELECT * FROM unnest($1::uuid[], $2::text[], $3::text[], $4::bigint[], $5::timestamptz[], $6::text[],
                     $7::integer[], $8::bigint[], $9::text[], $10::text[], $11::integer[], $12::integer[], $13::uuid[],
                     $14::boolean[])
