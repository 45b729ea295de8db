-- Drops the draw of voucher $1, which has no ticket.
DELETE FROM draws WHERE voucher_id = $1
