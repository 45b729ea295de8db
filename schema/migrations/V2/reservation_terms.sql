ALTER TABLE reservations
    ADD COLUMN quantity       integer NOT NULL DEFAULT 1,
    -- 0 for a buyer's first order of a voucher, and one higher with each that replaces another.
    ADD COLUMN attempt        integer NOT NULL DEFAULT 0,
    -- How much of the voucher's `max_rebuys` the buyer has used, with this order.
    ADD COLUMN rebuys         integer NOT NULL DEFAULT 0,
    ADD COLUMN source         text COLLATE "C" NOT NULL DEFAULT 'purchase',
    ADD COLUMN replaces       uuid,
    ADD COLUMN price_amount   bigint,
    ADD COLUMN price_currency text COLLATE "C";
