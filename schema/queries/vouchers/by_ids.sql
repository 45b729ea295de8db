-- The vouchers $1, with the time on the clock that opens and ends sales.
SELECT *, clock_timestamp() AS now FROM voucher_details WHERE id = ANY ($1::text[])
