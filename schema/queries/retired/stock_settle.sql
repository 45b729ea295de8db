-- Records that every reservation of voucher $1 up to seq $2 is confirmed.
UPDATE voucher_stock SET settled_seq = $2 WHERE voucher_id = $1 AND settled_seq < $2
