-- The rows with $2[i] <= id <= $3[i] that have an event for one of the keys $1. No index has the keys, since
-- every purchase would pay for it, so all the rows in those ranges are read.
SELECT o.id, o.events
FROM outbox_window, unnest($2::bigint[], $3::bigint[]) AS ids (first, last), LATERAL (
    SELECT id, events, keys FROM outbox
    WHERE id = ANY (ARRAY(SELECT id FROM unnest(leftovers) AS id WHERE id BETWEEN first AND last))
    UNION ALL
    SELECT id, events, keys FROM outbox WHERE id BETWEEN greatest(first, floor + 1) AND last
    OFFSET 0) o
WHERE keys && $1::text[]
