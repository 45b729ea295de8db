-- Lists a voucher's orders of one status.
CREATE INDEX CONCURRENTLY orders_by_voucher ON orders (voucher_id, status, created_at, id)
