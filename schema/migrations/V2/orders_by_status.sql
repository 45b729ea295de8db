-- Lists all orders of one status.
CREATE INDEX CONCURRENTLY orders_by_status ON orders (status, id)
