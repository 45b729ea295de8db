-- Gives voucher $1 the terms $2. Its stock and quota are locked, and both move by the change in the
-- total, which keeps the sales made so far. Only the terms that have a column are named here.
WITH new AS (
    SELECT t.*, t.total - v.total AS units, $2 - ARRAY(SELECT jsonb_object_keys(to_jsonb(t))) AS other_terms
    FROM vouchers v, jsonb_to_record($2) AS t (name text, total bigint, listed boolean, starts_at timestamptz,
        ends_at timestamptz, redeem_until timestamptz, paused boolean, line text, seed_source text, "group" text)
    WHERE v.id = $1
), edited AS (
    UPDATE vouchers
    SET name = new.name, total = new.total, listed = new.listed, terms = other_terms, revision = revision + 1
    FROM new
    WHERE id = $1
), restocked AS (
    UPDATE voucher_stock SET stock = stock + units FROM new WHERE voucher_id = $1
), grouped AS (
    INSERT INTO groups SELECT "group" FROM new WHERE "group" IS NOT NULL ON CONFLICT DO NOTHING
)
UPDATE quota
SET version = version + 1, free = free + units, starts_at = new.starts_at, ends_at = new.ends_at,
    redeem_until = new.redeem_until, paused = new.paused, line = new.line, seed_source = new.seed_source,
    group_id = new."group", changed_at = clock_timestamp(),
    has_stale_orders = has_stale_orders OR (new.redeem_until < coalesce(quota.redeem_until, 'infinity')) IS TRUE
FROM new
WHERE voucher_id = $1
