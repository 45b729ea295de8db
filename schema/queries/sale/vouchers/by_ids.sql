-- The vouchers $1, with all their terms as one object, and with the time on the clock that opens and ends sales.
SELECT id, created_at, revision, version, free, taken, extra_units, written_off, erasures, owes_back_in_stock, cancelled_at,
       draw_stage, waiting, tickets, arrivals, placed, terms || to_jsonb(in_columns) AS terms,
       clock_timestamp() AS now, (SELECT history_id()) AS history,
       (SELECT ARRAY[is_halted, halts_tills, awaits_check] FROM shop_state) AS shop
FROM vouchers,
-- OFFSET 0 fixes the order of the join. Planned on tiny tables, it could otherwise start from every quota.
LATERAL (SELECT * FROM quota WHERE voucher_id = id OFFSET 0) AS quota,
LATERAL (SELECT name, total, listed, starts_at, ends_at, redeem_until, paused, line, seed_source, group_id AS "group") AS in_columns
WHERE id = ANY ($1::text[])
