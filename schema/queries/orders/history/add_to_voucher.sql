-- Records a change to the locked voucher $1.
INSERT INTO voucher_history (voucher_id, version, at, type, changes, actor, revision) VALUES ($1, $2, $3, $4, $5, $6, $7)
