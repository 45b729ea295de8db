-- The latest `pay_by` that may expire now, or NULL. Time counts only while an api is alive.
SELECT nullif(expire_up_to, '-infinity') AS up_to FROM heartbeat WHERE only_row
