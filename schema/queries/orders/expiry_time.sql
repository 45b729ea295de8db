-- The latest `pay_by` that may expire now, or NULL. Time counts only while an api is alive and the shop is open.
SELECT CASE WHEN NOT (SELECT is_halted OR awaits_check FROM shop_state) THEN nullif(expire_up_to, '-infinity') END AS up_to
FROM heartbeat
WHERE only_row
