-- Finds the vouchers whose copy in Redis is kept fresh.
CREATE INDEX CONCURRENTLY quota_awake ON quota (awake_until)
