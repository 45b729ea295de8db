-- Lists a voucher's orders of one status. The condition is there for the same reason as in
-- `orders_by_status`.
CREATE INDEX CONCURRENTLY orders_by_voucher ON orders (voucher_id, status, created_at, id) WHERE version > 1
