-- Finds the vouchers that may have work in hand.
CREATE INDEX CONCURRENTLY quota_unchecked ON quota (voucher_id) WHERE unchecked
