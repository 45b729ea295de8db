-- Sums up the orders of voucher $1 that have left `confirmed`. The others, which are most of those of
-- a rush, follow from the counters.
SELECT status, price_currency, count(*) AS orders, sum(quantity) AS units,
       sum(price_amount * (quantity - refunded))::text AS kept, sum(price_amount * refunded)::text AS refunded,
       sum(price_amount * (quantity - refunded - redeemed))::text AS unused
FROM all_orders
WHERE voucher_id = $1 AND status = ANY ('{cancelled, expired, paid, refunded}') AND version > 1
GROUP BY status, price_currency
