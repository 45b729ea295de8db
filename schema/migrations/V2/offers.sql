-- What a buyer gets, and for how much.
ALTER TABLE vouchers
    ADD COLUMN price_amount   bigint,
    ADD COLUMN price_currency text COLLATE "C",
    ADD COLUMN metadata       jsonb   NOT NULL DEFAULT '{}',
    ADD COLUMN listed         boolean NOT NULL DEFAULT true,
    ADD COLUMN redeem_until   timestamptz;
