-- For how many seconds a line has been due to be served, and a draw to be made, at the longest.
SELECT coalesce(max(extract(epoch FROM now() - serving)), 0)::float8 AS serving,
       coalesce(max(extract(epoch FROM now() - drawing)), 0)::float8 AS drawing
FROM (SELECT (SELECT min(line_due_at) FROM due_lines) AS serving,
             (SELECT min(line_due_at) FROM quota WHERE line_due_at <= now() AND line = 'draw' AND draw_stage <> 'drawn') AS drawing
      WHERE NOT (SELECT is_halted FROM shop_state)) since
