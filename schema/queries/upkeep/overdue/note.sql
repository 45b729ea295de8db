-- Records that of the reservations of voucher $1 up to seq $2, only the orders $3, whose seqs are $4,
-- were unconfirmed. They are due at $5. The voucher's stock is locked.
WITH noted AS (
    INSERT INTO overdue_reservations (order_id, voucher_id, seq, due_at)
    SELECT order_id, $1, seq, $5 FROM unnest($3::uuid[], $4::bigint[]) AS r (order_id, seq)
    ON CONFLICT DO NOTHING
)
UPDATE voucher_stock SET searched_seq = $2 WHERE voucher_id = $1 AND searched_seq < $2
