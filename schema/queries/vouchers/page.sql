-- Up to $2 vouchers whose id sorts after $1.
SELECT *, clock_timestamp() AS now FROM voucher_details WHERE id > $1 ORDER BY id LIMIT $2
