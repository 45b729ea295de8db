-- Ids compare byte by byte (COLLATE "C"): it is faster, and it is the order that the code sorts in.
-- The tables that take a row per purchase have no foreign keys, because each check is a trigger
-- that locks the hot voucher row. `seckill audit` checks those links instead.

CREATE TABLE vouchers (
    id                 text COLLATE "C" PRIMARY KEY,
    name               text        NOT NULL,
    total              bigint      NOT NULL CONSTRAINT total_never_negative CHECK (total >= 0),
    pay_within_seconds integer,
    -- Rises with edits and not with sales: the entity tag.
    revision           bigint      NOT NULL DEFAULT 1,
    created_at         timestamptz NOT NULL DEFAULT now()
);

-- The api's gate. Every change raises `version`.
CREATE TABLE quota (
    voucher_id text COLLATE "C" PRIMARY KEY REFERENCES vouchers,
    version    bigint      NOT NULL DEFAULT 1,
    free       bigint      NOT NULL CONSTRAINT free_never_negative CHECK (free >= 0),
    -- Reservations ever made.
    taken      bigint      NOT NULL DEFAULT 0,
    starts_at  timestamptz,
    ends_at    timestamptz,
    paused     boolean     NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT starts_before_it_ends CHECK (starts_at < ends_at)
) WITH (fillfactor = 70);

CREATE INDEX quota_by_end ON quota ((coalesce(ends_at, 'infinity')));

-- The consumer's guard. It is a row of its own so that the api and the consumer do not queue
-- behind each other.
CREATE TABLE voucher_stock (
    voucher_id  text COLLATE "C" PRIMARY KEY REFERENCES vouchers,
    stock       bigint NOT NULL CONSTRAINT stock_never_negative CHECK (stock >= 0),
    -- Orders ever confirmed, and the highest seq among them. When the two are equal there is no gap.
    confirmed   bigint NOT NULL DEFAULT 0,
    highest_seq bigint NOT NULL DEFAULT 0,
    -- Every reservation up to this seq is known to be confirmed.
    settled_seq bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 70);

-- One row for each accepted purchase, never deleted.
CREATE TABLE reservations (
    order_id    uuid PRIMARY KEY,
    seq         bigint           NOT NULL,
    created_at  timestamptz      NOT NULL,
    voucher_id  text COLLATE "C" NOT NULL,
    user_id     text COLLATE "C" NOT NULL,
    -- Kept for sampled purchases only, so that a resend stays in their trace.
    traceparent text,
    resends     integer,
    resent_at   timestamptz,
    CONSTRAINT one_reservation_per_buyer UNIQUE (user_id, voucher_id),
    CONSTRAINT one_reservation_per_seq UNIQUE (voucher_id, seq)
);

-- A reserved order has no row here yet.
CREATE TABLE orders (
    id                uuid PRIMARY KEY,
    created_at        timestamptz      NOT NULL,
    confirmed_at      timestamptz      NOT NULL,
    updated_at        timestamptz      NOT NULL,
    pay_by            timestamptz,
    paid_at           timestamptz,
    version           integer          NOT NULL,
    status            text COLLATE "C" NOT NULL,
    voucher_id        text COLLATE "C" NOT NULL,
    user_id           text COLLATE "C" NOT NULL,
    payment_reference text,
    CONSTRAINT one_order_per_buyer UNIQUE (user_id, voucher_id),
    CONSTRAINT known_status CHECK (status IN ('confirmed', 'paid', 'cancelled', 'expired', 'refunded'))
);

CREATE INDEX orders_by_deadline ON orders (pay_by) WHERE status = 'confirmed' AND pay_by IS NOT NULL;

-- Events that Kafka has not acknowledged yet. The topic follows from the type.
CREATE TABLE outbox (
    -- The relay relies on ids being handed out in time order, so the sequence must not be cached.
    id            bigint GENERATED ALWAYS AS IDENTITY (CACHE 1) PRIMARY KEY,
    event_id      uuid             NOT NULL,
    occurred_at   timestamptz      NOT NULL,
    queued_at     timestamptz      NOT NULL DEFAULT now(),
    shard         integer          NOT NULL,
    type          text COLLATE "C" NOT NULL,
    key           text COLLATE "C" NOT NULL,
    payload       text             NOT NULL,
    traceparent   text             NOT NULL,
    tracestate    text,
    -- Set when Kafka refuses the event for what it is. It then holds back its own key.
    parked_reason text
) WITH (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 1000,
    autovacuum_vacuum_cost_delay = 0
);

CREATE INDEX outbox_parked ON outbox (key, id) WHERE parked_reason IS NOT NULL;

CREATE TABLE blocked_users (
    user_id    text COLLATE "C" PRIMARY KEY,
    until      timestamptz,
    reason     text,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A voucher as callers see it, without the state, which depends on the time.
CREATE VIEW voucher_details AS
SELECT v.id, v.name, v.total, v.pay_within_seconds, v.revision, v.created_at,
       q.version, q.free, q.taken, q.starts_at, q.ends_at, q.paused
FROM vouchers v
JOIN quota q ON q.voucher_id = v.id;

-- An order as callers see it, reserved ones included.
CREATE VIEW order_details AS
SELECT r.order_id AS id, r.voucher_id, r.user_id,
       coalesce(o.status, 'reserved') AS status, coalesce(o.version, 1) AS version,
       r.created_at, coalesce(o.updated_at, r.created_at) AS updated_at,
       o.confirmed_at, o.pay_by, o.paid_at, o.payment_reference, r.seq
FROM reservations r
LEFT JOIN orders o ON o.id = r.order_id;
