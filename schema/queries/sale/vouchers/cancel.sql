-- Calls off voucher $1, whose quota is locked, at time $2.
UPDATE quota SET cancelled_at = $2, has_stale_orders = true, line_due_at = NULL WHERE voucher_id = $1
