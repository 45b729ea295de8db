-- Finds an order by its payment. A sale adds nothing to it, as a new order has no payment.
CREATE INDEX CONCURRENTLY orders_by_payment ON orders (payment_reference, created_at, id)
WHERE payment_reference IS NOT NULL
