-- Stores the latest versions of the locked orders $1.
UPDATE orders o
SET status = n.status, version = n.version, updated_at = n.updated_at, pay_by = n.pay_by, paid_at = n.paid_at,
    payment_reference = n.payment_reference, redeemed = n.redeemed, refunded = n.refunded, refunded_at = n.refunded_at,
    written_off = n.written_off
FROM unnest($1::uuid[], $2::text[], $3::integer[], $4::timestamptz[], $5::timestamptz[], $6::timestamptz[], $7::text[],
            $8::integer[], $9::integer[], $10::timestamptz[], $11::integer[])
    AS n (id, status, version, updated_at, pay_by, paid_at, payment_reference, redeemed, refunded, refunded_at, written_off)
WHERE o.id = n.id
