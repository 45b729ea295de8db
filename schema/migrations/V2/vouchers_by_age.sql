-- Lists vouchers by age.
CREATE INDEX CONCURRENTLY vouchers_by_age ON vouchers (created_at, id)
