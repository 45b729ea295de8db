-- Gives voucher $1, which has no ticket, a draw with the secret $2 and the commitment $3.
INSERT INTO draws (voucher_id, secret, commitment) VALUES ($1, $2, $3)
ON CONFLICT (voucher_id) DO UPDATE SET secret = $2, commitment = $3, seed = NULL, signature = NULL, drawn_at = NULL
