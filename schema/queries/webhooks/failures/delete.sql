-- Forgets the failures $2 of the endpoint $1, which have been delivered. Each is looked up by itself, since a
-- plan that was made for an empty table would go through all the endpoint's failures.
DELETE FROM webhook_failures
WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM webhook_failures WHERE webhook_id = $1 AND event_id = delivered)
    FROM unnest($2::uuid[]) AS delivered))
