-- The latest `pay_by` that may expire now, or NULL. Time counts only while an api is alive. Release 0.1
-- has no heartbeat, so until it is shut out a missing one proves no outage.
SELECT CASE WHEN now() < expiry_resumes OR EXISTS (SELECT FROM migrations WHERE version = 2)
            THEN nullif(expire_up_to, '-infinity') ELSE now() END AS up_to
FROM heartbeat
WHERE only_row
