-- Up to $1 unpaid orders whose time is up, the longest overdue first. Time counts only while an api
-- is alive. Release 0.1 has no heartbeat, so until it is shut out a missing one proves no outage.
SELECT id, voucher_id
FROM orders
WHERE status = 'confirmed'
  AND pay_by <= (SELECT CASE WHEN now() < expiry_resumes OR EXISTS (SELECT FROM migrations WHERE version = 2)
                             THEN expire_up_to ELSE now() END
                 FROM heartbeat)
ORDER BY pay_by
LIMIT $1
