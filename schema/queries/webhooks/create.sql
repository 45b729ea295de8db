-- Adds the endpoint $1 with URL $2, types $3 and secret $4, unless there are $5 already. The table is locked.
INSERT INTO webhooks (id, url, types, secret) SELECT $1, $2, $3, $4 WHERE (SELECT count(*) FROM webhooks) < $5
