-- Who changed an order or a voucher, when, and how. `changes` never holds a user's id.
CREATE TABLE order_history (
    order_id uuid        NOT NULL,
    version  bigint      NOT NULL,
    at       timestamptz NOT NULL,
    type     text        NOT NULL,
    actor    text COLLATE "C",
    changes  jsonb       NOT NULL,
    PRIMARY KEY (order_id, version)
);
CREATE INDEX order_history_by_actor ON order_history (actor) WHERE actor IS NOT NULL;

-- It outlives its voucher. If the id is used again, `version` and `revision` go on from the last row.
CREATE TABLE voucher_history (
    voucher_id text COLLATE "C" NOT NULL,
    version    bigint      NOT NULL,
    revision   bigint      NOT NULL,
    at         timestamptz NOT NULL,
    type       text        NOT NULL,
    actor      text COLLATE "C",
    changes    jsonb       NOT NULL,
    PRIMARY KEY (voucher_id, version)
);
CREATE INDEX voucher_history_by_actor ON voucher_history (actor) WHERE actor IS NOT NULL;

-- Vouchers whose copy Redis has yet to drop, after an erasure or a deletion.
CREATE TABLE stale_copies (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    voucher_id text COLLATE "C" NOT NULL
);
