-- Up to $2 vouchers whose line user $1 has entered.
SELECT voucher_id FROM entries WHERE user_id = $1 LIMIT $2
