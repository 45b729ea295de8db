-- Halts the shop for the reason $1, in the name of $3. If it is halted already, that halt goes on, and the
-- tills stay as they are unless $2 is given.
INSERT INTO halts (since, reason, tills, actor) VALUES (clock_timestamp(), $1, coalesce($2, false), $3)
ON CONFLICT (until) DO UPDATE SET reason = $1, tills = coalesce($2, halts.tills), actor = $3
RETURNING since, reason, tills, actor
