-- Stores failed tries for the endpoint $1, which is locked. An event on Kafka can name a user who has been
-- erased since, and that id must not come back into Postgres. An erased entry's user becomes $15.
-- A try that was under way when its type was taken from the endpoint is left out.
INSERT INTO webhook_failures AS f (webhook_id, event_id, type, occurred_at, fields, user_id, traceparent, tracestate,
                                   last_error, retries, next_at, not_before)
SELECT $1::uuid, t.event_id, t.type, t.occurred_at, t.fields,
       CASE WHEN t.ordered IS NOT NULL
            THEN coalesce((SELECT r.user_id FROM reservations r WHERE r.order_id = t.ordered), t.buyer)
            WHEN t.entry_of IS NOT NULL
            THEN coalesce((SELECT e.user_id FROM entries e WHERE e.user_id = t.buyer AND e.voucher_id = t.entry_of), $15)
            ELSE t.buyer END,
       t.traceparent, t.tracestate, t.last_error, t.retries, t.next_at, t.not_before
FROM unnest($2::uuid[], $3::text[], $4::timestamptz[], $5::text[], $6::text[], $7::uuid[], $8::text[], $9::text[],
            $10::text[], $11::text[], $12::integer[], $13::timestamptz[], $14::timestamptz[])
     AS t (event_id, type, occurred_at, fields, buyer, ordered, entry_of, traceparent, tracestate,
           last_error, retries, next_at, not_before)
WHERE (t.type = ANY ((SELECT types FROM webhooks WHERE id = $1)::text[])) IS NOT FALSE
ON CONFLICT (webhook_id, event_id) DO UPDATE
SET attempts = f.attempts + 1, last_error = excluded.last_error, retries = excluded.retries,
    next_at = excluded.next_at, not_before = excluded.not_before
