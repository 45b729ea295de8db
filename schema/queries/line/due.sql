-- Up to $1 vouchers whose line is due to be served, those that have waited longest first.
SELECT voucher_id, entries
FROM due_lines
WHERE NOT (SELECT is_halted OR awaits_check FROM shop_state)
ORDER BY line_due_at
LIMIT $1
