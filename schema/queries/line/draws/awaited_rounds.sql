-- Up to $1 rounds of drand for which a draw has been waiting since its start, with the time.
SELECT seed_source, now() AS now
FROM quota
WHERE line_due_at <= now() AND line = 'draw' AND draw_stage = 'open' AND starts_with(seed_source, 'drand:')
  AND NOT (SELECT is_halted FROM shop_state)
GROUP BY seed_source
ORDER BY min(line_due_at)
LIMIT $1
