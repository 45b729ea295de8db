-- The first $10 of the entries that `journal/found` gives.
SELECT order_id, version, note, at, actor, movement, voucher_id, quantity, amount, currency, reference, store, restocked, undoes,
       writer::text::bigint AS written_by
FROM found
ORDER BY at, order_id, version, note
LIMIT $10
