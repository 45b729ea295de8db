-- Removes exactly the rows $1, which Kafka has acknowledged.
DELETE FROM outbox WHERE id = ANY ($1::bigint[])
