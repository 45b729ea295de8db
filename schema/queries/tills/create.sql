-- Makes till $1 with the name $2 for store $3. $4 is the hash of its pairing code.
INSERT INTO tills (id, name, store, pairing_hash) VALUES ($1, $2, $3, $4)
RETURNING id, name, store, created_at, paired_at, last_used_at, revoked_at
