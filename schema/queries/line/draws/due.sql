-- Up to $1 vouchers whose draw the reconciler can make, or whose sale has ended while it waited for a
-- seed. It has the seeds for the sources $3. A sealed draw is left to whoever sealed it for $2 seconds.
SELECT voucher_id, seed_source, tickets
FROM quota q
WHERE line_due_at <= now() AND line = 'draw' AND NOT (SELECT is_halted OR awaits_check FROM shop_state)
  AND CASE draw_stage
          WHEN 'open' THEN seed_source IS NULL OR seed_source = ANY ($3::text[]) OR least(ends_at, redeem_until) <= now()
          WHEN 'sealed' THEN (SELECT drawn_at FROM draws WHERE voucher_id = q.voucher_id) < now() - make_interval(secs => $2)
      END
ORDER BY line_due_at
LIMIT $1
