-- What a change of the locked order $1 depends on, beside the order itself. $2 is its voucher.
SELECT (SELECT redeem_until FROM quota WHERE voucher_id = $2) AS redeem_until,
       EXISTS (SELECT FROM refused_payments WHERE order_id = $1) AS has_refused_payment
