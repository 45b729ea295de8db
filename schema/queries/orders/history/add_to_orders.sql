-- Records changes and notes of the locked orders $1. Those that have a movement are the journal.
INSERT INTO order_history (order_id, version, note, at, type, changes, actor,
                           movement, voucher_id, quantity, amount, currency, reference, store, restocked, undoes, test)
SELECT * FROM unnest($1::uuid[], $2::bigint[], $3::integer[], $4::timestamptz[], $5::text[], $6::jsonb[], $7::text[],
                     $8::text[], $9::text[], $10::integer[], $11::bigint[], $12::text[], $13::text[], $14::text[],
                     $15::integer[], $16::integer[], $17::boolean[])
