-- The journal's entries and the notes of the orders $1, each order's oldest first.
SELECT order_id, version, note, at, actor, movement, voucher_id, quantity, amount, currency, reference, store, restocked, undoes,
       xmin::text::bigint AS written_by
FROM order_history
WHERE order_id = ANY ($1::uuid[]) AND (movement IS NOT NULL OR note > 0)
ORDER BY order_id, version, note
