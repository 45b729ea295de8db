-- The vouchers $1, with the time on the clock that opens and ends sales.
SELECT id, name, total, pay_within_seconds, revision, created_at, price_amount, price_currency, metadata, listed,
       redeem_until, version, free, taken, starts_at, ends_at, paused, max_quantity, max_rebuys, members_scope,
       members_until, extra_units, written_off, erasures, owes_back_in_stock,
       line, seed_source, draw_stage, waiting, tickets, arrivals, placed,
       clock_timestamp() AS now, (SELECT history_id()) AS history
FROM vouchers
JOIN quota ON voucher_id = id
WHERE id = ANY ($1::text[])
