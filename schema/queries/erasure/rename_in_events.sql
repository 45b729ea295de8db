-- Replaces the text $2 with $3 in the events of the keys $1 that wait for the relay.
WITH waiting AS (
    SELECT id FROM outbox WHERE id = ANY ((SELECT leftovers FROM outbox_window)::bigint[]) AND key = ANY ($1::text[])
    UNION ALL
    SELECT id FROM outbox WHERE id > (SELECT floor FROM outbox_window) AND key = ANY ($1::text[])
)
UPDATE outbox SET payload = replace(payload, $2, $3) WHERE id = ANY (ARRAY(SELECT id FROM waiting))
