-- For how many seconds a line has been due to be served, and a draw to be made, at the longest.
SELECT coalesce(max(seconds) FILTER (WHERE NOT awaits_draw), 0) AS serving, coalesce(max(seconds) FILTER (WHERE awaits_draw), 0) AS drawing
FROM (SELECT extract(epoch FROM now() - line_due_at)::float8 AS seconds, line = 'draw' AND draw_stage <> 'drawn' AS awaits_draw
      FROM quota WHERE line_due_at <= now() AND NOT (SELECT is_halted FROM shop_state)) due
