-- The orders that have the codes $1, or once had them.
SELECT code, order_id, false AS is_replaced FROM codes WHERE code = ANY ($1::text[])
UNION ALL
SELECT code, order_id, true FROM replaced_codes WHERE code = ANY ($1)
