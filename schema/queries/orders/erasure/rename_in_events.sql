-- Replaces the text $2 with $3 in those of the outbox rows $4 that have one of the keys $1. None is a bundle.
UPDATE outbox SET payloads[1] = replace(payloads[1], $2, $3) WHERE id = ANY ($4::bigint[]) AND keys[1] = ANY ($1::text[])
