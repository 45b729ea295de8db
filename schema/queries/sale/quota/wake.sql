-- Keeps awake those of the locked vouchers $1 that sleep or are about to. The trigger `wake` does it.
-- IS TRUE keeps the planner off the index on `awake_until`, where every sleeping voucher would match.
UPDATE quota
SET version = version
WHERE voucher_id = ANY ($1::text[]) AND (awake_until < clock_timestamp() + interval '5 s') IS TRUE
