-- Parks the rows $1 for the reason $2, or lets the relay try them again if that is NULL.
UPDATE outbox SET parked_reason = $2 WHERE id = ANY ($1::bigint[])
