-- Replaces the text $2 with $3 in the events of the keys $1 that wait for the relay.
WITH waiting AS (
    SELECT id FROM outbox WHERE id = ANY ((SELECT leftovers FROM outbox_window)::bigint[]) AND keys[1] = ANY ($1::text[])
    UNION ALL
    SELECT id FROM outbox WHERE id > (SELECT floor FROM outbox_window) AND keys[1] = ANY ($1::text[])
)
UPDATE outbox SET payloads[1] = replace(payloads[1], $2, $3) WHERE id = ANY (ARRAY(SELECT id FROM waiting))
