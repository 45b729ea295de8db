-- Notes that Redis has to drop its copy of voucher $1.
INSERT INTO stale_copies (voucher_id) VALUES ($1) RETURNING id
