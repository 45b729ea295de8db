-- How long the buyers of the vouchers $1 have to pay, and the time from which that counts.
SELECT id, pay_within_seconds, clock_timestamp() AS now FROM vouchers WHERE id = ANY ($1::text[])
