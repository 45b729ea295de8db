-- A code is made when it is first asked for, so it costs a sale nothing.
CREATE TABLE codes (
    order_id uuid PRIMARY KEY,
    code     text COLLATE "C" NOT NULL UNIQUE
);

CREATE TABLE redemptions (
    order_id       uuid             NOT NULL,
    -- The till's own id for it, which makes a repeat safe.
    reference      text COLLATE "C" NOT NULL,
    voucher_id     text COLLATE "C" NOT NULL,
    quantity       integer          NOT NULL CHECK (quantity > 0),
    redeemed_at    timestamptz      NOT NULL,
    -- The order just afterwards, so that a repeat hears the first answer.
    order_version  integer          NOT NULL,
    order_redeemed integer          NOT NULL,
    PRIMARY KEY (order_id, reference)
);
CREATE INDEX redemptions_by_voucher ON redemptions (voucher_id) INCLUDE (quantity);
