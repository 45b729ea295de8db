-- Records a redemption of the locked order $1.
INSERT INTO redemptions (order_id, reference, voucher_id, quantity, redeemed_at, order_version, order_redeemed)
VALUES ($1, $2, $3, $4, $5, $6, $7)
