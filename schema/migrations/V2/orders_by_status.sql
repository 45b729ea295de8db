-- Lists all orders of one status. The condition holds for every order. Only the lists state it, so
-- that a lookup by id which is planned on an empty table cannot choose to walk this index.
CREATE INDEX CONCURRENTLY orders_by_status ON orders (status, created_at, id) WHERE version > 1
