-- Puts $3 in the place of user $2 among the persons of voucher $1, and in a claim that names one of the orders $4.
WITH claimed AS (
    UPDATE group_claims SET user_id = $3
    WHERE user_id = $2 AND group_id = (SELECT group_id FROM quota WHERE voucher_id = $1) AND order_id = ANY ($4::uuid[])
)
UPDATE persons SET user_id = $3, is_erased = true WHERE user_id = $2 AND voucher_id = $1
