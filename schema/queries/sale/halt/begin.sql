-- Halts the shop for the reason $1, in the name of $3. If it is halted already, that halt goes on, and the
-- tills stay as they are unless $2 is given. Staff cannot put their name or reason on a halt that seckill has made,
-- since whoever lifts it must know that they accept a loss.
INSERT INTO halts (since, reason, tills, actor) VALUES (clock_timestamp(), $1, coalesce($2, false), $3)
ON CONFLICT (until) DO UPDATE
SET reason = CASE WHEN halts.actor IS NULL AND excluded.actor IS NOT NULL THEN halts.reason ELSE $1 END,
    actor = CASE WHEN halts.actor IS NOT NULL THEN excluded.actor END,
    tills = coalesce($2, halts.tills)
RETURNING since, reason, tills, actor
