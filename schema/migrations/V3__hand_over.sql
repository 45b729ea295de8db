-- step: status_changes
-- The changes of status that an order's own times tell of. Release 0.1 stored no history of them.
CREATE VIEW status_changes AS
SELECT o.id AS order_id, c.version::bigint, c.at, c.status AS type,
       jsonb_build_object('status', jsonb_build_object('from', c.before, 'to', c.status)) AS changes
FROM all_orders o, LATERAL (VALUES
    (3, paid_at, 'confirmed', 'paid'),
    (3, CASE WHEN status IN ('cancelled', 'expired') THEN updated_at END, 'confirmed', status),
    (4, CASE WHEN status = 'refunded' THEN updated_at END, 'paid', status)
) AS c (version, at, before, status)
WHERE c.at IS NOT NULL;

-- Keeps up with release 0.1 until the switch. Its login may have no privilege on the history.
CREATE FUNCTION store_status_change() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO order_history (order_id, version, at, type, changes)
    SELECT * FROM status_changes WHERE order_id = NEW.id ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER store_status_change AFTER UPDATE OF status ON orders FOR EACH ROW
WHEN (coalesce(current_setting('seckill.version', true), '') = '')
EXECUTE FUNCTION store_status_change();

-- step: stored_histories
INSERT INTO order_history (order_id, version, at, type, changes) SELECT * FROM status_changes ON CONFLICT DO NOTHING;

-- step: voucher_columns
-- A term has a column only if a statement searches by it. The others are in `terms`, under their public
-- names, and one that is missing there has its default.
ALTER TABLE vouchers
    ADD COLUMN terms jsonb NOT NULL DEFAULT '{}',
    ADD COLUMN converted_revision bigint;

-- step: quota_columns
ALTER TABLE quota
    -- It gets its name in the switch. Until then, that name would be ambiguous in the statements of release 0.2.
    ADD COLUMN new_redeem_until timestamptz,
    -- A voucher's place in the lists by state, stored when the reconciler stops checking it. So a sale writes
    -- nothing for those lists. It holds while the voucher is not `unchecked`, and until `rest_until`.
    ADD COLUMN rest_phase       text COLLATE "C",
    ADD COLUMN rest_until       timestamptz NOT NULL DEFAULT '-infinity',
    ADD COLUMN rest_listed      boolean,
    ADD COLUMN rest_created_at  timestamptz,
    ADD COLUMN group_id         text COLLATE "C",
    ADD COLUMN cancelled_at     timestamptz,
    -- It has been cancelled, or its `redeem_until` has come forward, and some orders may not show that yet.
    ADD COLUMN has_stale_orders boolean NOT NULL DEFAULT false;

-- step: reservation_columns
ALTER TABLE reservations ADD COLUMN test boolean NOT NULL DEFAULT false;

-- step: order_columns
ALTER TABLE orders
    ADD COLUMN test        boolean NOT NULL DEFAULT false,
    ADD COLUMN refunded    integer NOT NULL DEFAULT 0,
    ADD COLUMN refunded_at timestamptz;
ALTER TABLE former_orders
    ADD COLUMN test        boolean NOT NULL DEFAULT false,
    ADD COLUMN refunded    integer NOT NULL DEFAULT 0,
    ADD COLUMN refunded_at timestamptz;

-- step: draw_columns
-- Of the drand round that the seed comes from.
ALTER TABLE draws ADD COLUMN signature text;

-- step: new_tables
-- When a process of each role was last ready, for `seckill check`.
CREATE TABLE roles_seen (role text PRIMARY KEY, seen_at timestamptz NOT NULL);

-- A row for each group that a voucher has named. Its lock makes the group's sales take turns.
CREATE TABLE groups (id text COLLATE "C" PRIMARY KEY);

-- Each buyer's latest order in a group. It keeps them from another only while that order is live.
CREATE TABLE group_claims (
    order_id uuid             NOT NULL,
    user_id  text COLLATE "C" NOT NULL,
    group_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (user_id, group_id)
);

-- The account that each person is bound to, for a voucher that has `one_per`. `hash` is a keyed hash of one
-- claim's value. It is the same in all vouchers of a group.
CREATE TABLE persons (
    hash       uuid             NOT NULL,
    is_erased  boolean          NOT NULL DEFAULT false,
    voucher_id text COLLATE "C" NOT NULL,
    user_id    text COLLATE "C" NOT NULL,
    PRIMARY KEY (hash, voucher_id)
);
CREATE INDEX persons_by_user ON persons (user_id, voucher_id);
CREATE INDEX persons_erased ON persons (voucher_id) WHERE is_erased;

CREATE TABLE person_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key      text    NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()
);
INSERT INTO person_key DEFAULT VALUES;

-- A replaced code redeems nothing. It still finds its order, for a till that repeats a request which had succeeded.
CREATE TABLE replaced_codes (code text COLLATE "C" PRIMARY KEY, order_id uuid NOT NULL);

-- Tills that need no login service. Only hashes of their secrets are stored.
CREATE TABLE tills (
    id           uuid PRIMARY KEY,
    name         text             NOT NULL,
    store        text COLLATE "C" NOT NULL,
    pairing_hash bytea UNIQUE,
    key_hash     bytea UNIQUE,
    created_at   timestamptz      NOT NULL DEFAULT now(),
    paired_at    timestamptz,
    last_used_at timestamptz,
    revoked_at   timestamptz
);

CREATE TABLE webhooks (
    id              uuid PRIMARY KEY,
    created_at      timestamptz NOT NULL DEFAULT now(),
    url             text        NOT NULL,
    -- Null means all.
    types           text[],
    secret          text        NOT NULL,
    -- Each earlier secret, with the time until which it signs too.
    old_secrets     jsonb       NOT NULL DEFAULT '{}',
    stopped         text CHECK (stopped IN ('paused', 'gone')),
    revision        bigint      NOT NULL DEFAULT 1,
    -- The id of a sample that is yet to be sent.
    sample          uuid,
    -- The token of the notifier that serves it, and when that last wrote the columns below.
    holder          uuid,
    settled_at      timestamptz NOT NULL DEFAULT now(),
    positions       jsonb       NOT NULL DEFAULT '[]',
    behind_since    timestamptz,
    strikes         integer     NOT NULL DEFAULT 0,
    failing_since   timestamptz,
    held_until      timestamptz,
    retrying        bigint      NOT NULL DEFAULT 0,
    given_up        bigint      NOT NULL DEFAULT 0,
    missed          bigint      NOT NULL DEFAULT 0,
    last_success_at timestamptz,
    last_error      text,
    last_error_at   timestamptz
);

-- Events that an endpoint has not accepted, and that its position has passed.
CREATE TABLE webhook_failures (
    webhook_id  uuid        NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    event_id    uuid        NOT NULL,
    type        text        NOT NULL,
    occurred_at timestamptz NOT NULL,
    -- The event's value as JSON, without its user.
    fields      text        NOT NULL,
    user_id     text COLLATE "C",
    traceparent text        NOT NULL,
    tracestate  text,
    failed_at   timestamptz NOT NULL DEFAULT now(),
    attempts    integer     NOT NULL DEFAULT 1,
    last_error  text        NOT NULL,
    -- How many of its retries it has used, and when the next is due. One that is given up has none.
    retries     integer     NOT NULL,
    next_at     timestamptz,
    not_before  timestamptz,
    PRIMARY KEY (webhook_id, event_id)
);
CREATE INDEX webhook_failures_due ON webhook_failures (webhook_id, next_at) WHERE next_at IS NOT NULL;
CREATE INDEX webhook_failures_by_user ON webhook_failures (user_id);

-- Each time that the shop was halted. The one in force has no end.
CREATE TABLE halts (
    since  timestamptz NOT NULL,
    until  timestamptz NOT NULL DEFAULT 'infinity' PRIMARY KEY,
    reason text        NOT NULL,
    tills  boolean     NOT NULL,
    actor  text COLLATE "C"
);

-- After each change of Postgres's history, the stored orders are compared with what was published.
CREATE TABLE loss_check (
    only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Events are sealed with it, so that nobody else's message counts as evidence.
    seal_key       text        NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid(),
    -- The last history that was compared, and those that have been seen since.
    checked        bigint      NOT NULL DEFAULT 0,
    unchecked      bigint[]    NOT NULL DEFAULT '{}',
    -- The sale waits for the comparison until then.
    wait_until     timestamptz NOT NULL DEFAULT '-infinity',
    -- Losses up to this time have halted the shop already, and so it was before the latest did.
    reported_up_to       timestamptz,
    earlier_losses_until timestamptz,
    -- Every edit of a voucher since then is in its history.
    sealed_since   timestamptz NOT NULL DEFAULT '-infinity'
);
INSERT INTO loss_check DEFAULT VALUES;

-- Always one row.
CREATE VIEW shop_state AS
SELECT h.tills IS NOT NULL AS is_halted, h.tills IS TRUE AS halts_tills,
       c.checked <> history_id() AND (history_id() <> ALL (c.unchecked) OR now() < c.wait_until) AS awaits_check
FROM loss_check c
LEFT JOIN halts h ON h.until = 'infinity'
WHERE c.only_row;

-- step: reservations_before
-- The highest seq from `low` to `high` whose reservation comes before the given place in the list by age, or `low`.
-- Reservations get their seq and their time under one lock, so the two rise together and can be bisected.
CREATE FUNCTION reservations_before(voucher text, low bigint, high bigint, at timestamptz, id uuid)
RETURNS bigint STABLE LANGUAGE plpgsql AS $$
DECLARE
    -- The ends come first, since most searches have no bound between them.
    first bigint := low + 1;
    probe bigint := high;
BEGIN
    WHILE low < high LOOP
        IF (SELECT (created_at, order_id) < (at, id) FROM reservations WHERE voucher_id = voucher AND seq = probe) THEN
            low := probe;
        ELSE
            high := probe - 1;
        END IF;
        probe := CASE WHEN low < first THEN first ELSE (low + high + 1) / 2 END;
    END LOOP;
    RETURN low;
END $$;

-- step: converted_vouchers
-- Converts the vouchers that were made or edited since it last ran, and stores their creation where the
-- history lacks it. Before the switch it leaves the quota of a running sale alone, so that no buyer waits.
CREATE FUNCTION convert_vouchers(is_switch boolean) RETURNS void LANGUAGE sql AS $$
    WITH converted AS (
        UPDATE vouchers v
        SET converted_revision = revision, terms = jsonb_strip_nulls(jsonb_build_object(
            'pay_within_seconds', pay_within_seconds,
            'price', CASE WHEN price_amount IS NOT NULL
                          THEN jsonb_build_object('amount', price_amount, 'currency', price_currency) END,
            'metadata', metadata,
            'max_quantity', max_quantity,
            'max_rebuys', max_rebuys,
            'members', CASE WHEN members_scope IS NOT NULL
                            THEN jsonb_build_object('scope', members_scope, 'until', members_until) END))
        FROM quota q
        WHERE q.voucher_id = v.id AND converted_revision IS DISTINCT FROM revision
        RETURNING id, created_at
    )
    INSERT INTO voucher_history (voucher_id, version, revision, at, type, changes)
    SELECT id, 1, 1, created_at, 'created', '{}'
    FROM converted
    WHERE NOT EXISTS (SELECT FROM voucher_history WHERE voucher_id = id AND type IN ('created', 'deleted'));

    UPDATE quota q SET new_redeem_until = v.redeem_until
    FROM vouchers v
    WHERE v.id = q.voucher_id AND q.new_redeem_until IS DISTINCT FROM v.redeem_until
      AND (is_switch OR awake_until < now());
$$;
SELECT convert_vouchers(false);

-- step: last_awake
-- A voucher that release 0.1 stored was never awake. It gets its place among those that changed last.
UPDATE quota SET awake_until = changed_at WHERE awake_until = '-infinity';

-- step: journal
-- The rows of the orders' histories that have a `movement` are the journal, and only they have the columns after it.
ALTER TABLE order_history
    -- Above 0 for something that left the order as it was. It then has the version that the order had.
    ADD COLUMN note       integer NOT NULL DEFAULT 0,
    ADD COLUMN movement   text COLLATE "C",
    ADD COLUMN voucher_id text COLLATE "C",
    ADD COLUMN quantity   integer,
    ADD COLUMN amount     bigint,
    ADD COLUMN currency   text COLLATE "C",
    ADD COLUMN reference  text COLLATE "C",
    ADD COLUMN store      text COLLATE "C",
    -- The units that a refund put back on sale, and the version of the redemption that an undo takes back.
    ADD COLUMN restocked  integer,
    ADD COLUMN undoes     integer,
    ADD COLUMN test       boolean;

-- Books what the earlier releases have done, and what they do until the switch. They store an order before its history.
CREATE FUNCTION book() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    o record;
BEGIN
    SELECT * INTO o FROM all_orders WHERE id = NEW.order_id;
    NEW.movement := CASE NEW.type WHEN 'paid' THEN 'payment' WHEN 'refunded' THEN 'refund' ELSE 'redemption' END;
    NEW.quantity := CASE NEW.type WHEN 'paid' THEN o.quantity WHEN 'refunded' THEN o.quantity - o.redeemed
                    ELSE (NEW.changes #>> '{redeemed, to}')::integer - (NEW.changes #>> '{redeemed, from}')::integer END;
    NEW.reference := coalesce(NEW.changes #>> '{reference, to}', o.payment_reference);
    NEW.restocked := CASE NEW.type WHEN 'refunded' THEN o.quantity - o.written_off ELSE 0 END;
    NEW.voucher_id := o.voucher_id;
    NEW.amount := o.price_amount * NEW.quantity;
    NEW.currency := o.price_currency;
    NEW.test := false;
    IF NEW.type = 'refunded' THEN
        UPDATE orders SET refunded = NEW.quantity, refunded_at = NEW.at WHERE id = o.id;
        UPDATE former_orders SET refunded = NEW.quantity, refunded_at = NEW.at WHERE id = o.id;
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER book BEFORE INSERT OR UPDATE OF type ON order_history FOR EACH ROW
WHEN (NEW.type IN ('paid', 'refunded', 'redeemed')) EXECUTE FUNCTION book();

-- step: booked_history
-- A few rows at a time, since a refund, a rebuy or an erasure may be waiting for one of them.
DO $$
DECLARE
    done  uuid := '00000000-0000-0000-0000-000000000000';
    up_to uuid;
BEGIN
    LOOP
        SELECT order_id INTO up_to
        FROM (SELECT order_id FROM order_history WHERE order_id > done ORDER BY order_id LIMIT 1000) part
        ORDER BY order_id DESC LIMIT 1;
        EXIT WHEN up_to IS NULL;
        SET LOCAL lock_timeout = '100 ms';
        UPDATE order_history SET type = type
        WHERE order_id > done AND order_id <= up_to AND type IN ('paid', 'refunded', 'redeemed') AND movement IS NULL;
        done := up_to;
        COMMIT;
    END LOOP;
END $$

-- step: all_by_age
-- Takes over from `vouchers_by_age`. The condition holds for every voucher. Only the lists state it, so that a
-- lookup by id which is planned on a tiny table cannot choose to walk this index.
CREATE INDEX CONCURRENTLY all_by_age ON vouchers (created_at, id) WHERE total >= 0

-- step: listed_by_age
CREATE INDEX CONCURRENTLY listed_by_age ON vouchers (created_at, id) WHERE total >= 0 AND listed

-- step: listed_by_id
CREATE INDEX CONCURRENTLY listed_by_id ON vouchers (id) WHERE total >= 0 AND listed

-- step: resting_by_id
-- The id is an expression, so that a list cannot choose to walk the primary key for its order.
CREATE INDEX CONCURRENTLY resting_by_id ON quota (rest_phase, rest_listed, (voucher_id || ''))
WHERE NOT unchecked AND rest_phase IS NOT NULL

-- step: resting_by_age
CREATE INDEX CONCURRENTLY resting_by_age ON quota (rest_phase, rest_listed, rest_created_at, (voucher_id || ''))
WHERE NOT unchecked AND rest_phase IS NOT NULL

-- step: resting_by_end
CREATE INDEX CONCURRENTLY resting_by_end ON quota (rest_until) WHERE NOT unchecked AND rest_until < 'infinity'

-- step: quota_owing_news
CREATE INDEX CONCURRENTLY quota_owing_news ON quota (voucher_id) WHERE owes_back_in_stock

-- step: quota_by_start
CREATE INDEX CONCURRENTLY quota_by_start ON quota (starts_at) WHERE starts_at IS NOT NULL

-- step: quota_by_group
CREATE INDEX CONCURRENTLY quota_by_group ON quota (group_id) WHERE group_id IS NOT NULL

-- step: quota_group_draws
CREATE INDEX CONCURRENTLY quota_group_draws ON quota (group_id, starts_at, voucher_id)
WHERE group_id IS NOT NULL AND line = 'draw' AND (line_due_at IS NOT NULL OR paused)

-- step: quota_with_stale_orders
CREATE INDEX CONCURRENTLY quota_with_stale_orders ON quota (cancelled_at) WHERE has_stale_orders

-- step: outbox_by_staff
-- For an erasure. A purchase and its confirmation add nothing to it.
CREATE INDEX CONCURRENTLY outbox_by_staff ON outbox (staff) WHERE staff IS NOT NULL

-- step: orders_of_payment
-- Takes over from `orders_by_payment`.
CREATE INDEX CONCURRENTLY orders_of_payment ON orders (payment_reference, status, created_at, id)
WHERE payment_reference IS NOT NULL

-- step: real_orders_by_status
-- Takes over from `orders_by_status`, so that no list passes over a rehearsal's orders.
CREATE INDEX CONCURRENTLY real_orders_by_status ON orders (status, created_at, id) WHERE version > 1 AND NOT test

-- step: former_orders_of_payment
CREATE INDEX CONCURRENTLY former_orders_of_payment ON former_orders (payment_reference, status, created_at, id)
WHERE payment_reference IS NOT NULL

-- step: real_former_orders_by_status
CREATE INDEX CONCURRENTLY real_former_orders_by_status ON former_orders (status, created_at, id)
WHERE version > 1 AND NOT test

-- step: order_history_by_place
-- Takes over as the key.
CREATE UNIQUE INDEX CONCURRENTLY order_history_by_place ON order_history (order_id, version, note)

-- step: journal_by_time
-- Each filter of the journal has an index whose condition only that filter meets, so that no other is chosen for it.
CREATE INDEX CONCURRENTLY journal_by_time ON order_history (movement, at, order_id, version, note) WHERE NOT test

-- step: journal_by_voucher
CREATE INDEX CONCURRENTLY journal_by_voucher ON order_history (voucher_id, movement, at, order_id, version, note)
WHERE voucher_id IS NOT NULL

-- step: journal_by_reference
CREATE INDEX CONCURRENTLY journal_by_reference ON order_history (reference, movement, at, order_id, version, note)
WHERE reference IS NOT NULL

-- step: journal_by_store
CREATE INDEX CONCURRENTLY journal_by_store ON order_history (store, movement, at, order_id, version, note)
WHERE store IS NOT NULL

-- step: journal_by_store_and_voucher
CREATE INDEX CONCURRENTLY journal_by_store_and_voucher
ON order_history ((store || ' ' || voucher_id), movement, at, order_id, version, note)
WHERE store || ' ' || voucher_id IS NOT NULL

-- switch
UPDATE loss_check SET checked = history_id(), sealed_since = clock_timestamp();
ALTER TABLE order_history DROP CONSTRAINT order_history_pkey, ADD PRIMARY KEY USING INDEX order_history_by_place;
ALTER TABLE orders DROP CONSTRAINT redeemed_at_most_once,
    ADD CONSTRAINT redeemed_at_most_once CHECK (redeemed >= 0 AND redeemed + refunded <= quantity) NOT VALID;
DROP TABLE redemptions;

CREATE OR REPLACE VIEW all_orders AS
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, redeemed, written_off, xmin AS writer, test, refunded, refunded_at
FROM orders
UNION ALL
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, redeemed, written_off, xmin, test, refunded, refunded_at
FROM former_orders;

CREATE OR REPLACE VIEW order_states AS
SELECT r.order_id AS id, r.voucher_id, r.user_id,
       coalesce(o.status, 'reserved') AS status, coalesce(o.version, 1) AS version,
       r.created_at, coalesce(o.updated_at, r.created_at) AS updated_at,
       o.confirmed_at, o.pay_by, o.paid_at, o.payment_reference,
       r.quantity, r.price_amount, r.price_currency, r.source,
       coalesce(o.redeemed, 0) AS redeemed, coalesce(o.written_off, 0) AS written_off, r.seq,
       coalesce(o.writer, r.xmin)::text::bigint AS written_by, r.test, coalesce(o.refunded, 0) AS refunded, o.refunded_at
FROM reservations r
LEFT JOIN LATERAL (
    SELECT status, version, updated_at, confirmed_at, pay_by, paid_at, payment_reference, redeemed, written_off, writer,
           refunded, refunded_at
    FROM all_orders
    WHERE id = r.order_id
    LIMIT 1
) o ON true;

SELECT convert_vouchers(true);
DROP FUNCTION book, convert_vouchers, store_status_change, check_writer CASCADE;
DROP VIEW status_changes, order_details, voucher_details;

ALTER TABLE vouchers
    DROP COLUMN converted_revision,
    DROP COLUMN pay_within_seconds,
    DROP COLUMN price_amount,
    DROP COLUMN price_currency,
    DROP COLUMN metadata,
    DROP COLUMN redeem_until;

ALTER TABLE quota RENAME COLUMN new_redeem_until TO redeem_until;

ALTER TABLE quota
    DROP COLUMN max_quantity,
    DROP COLUMN max_rebuys,
    DROP COLUMN members_scope,
    DROP COLUMN members_until;

DROP INDEX orders_by_status, former_orders_by_status, orders_by_payment, former_orders_by_payment, blocks_for_good,
    vouchers_by_age;

-- Each voucher's state while the shop is not halted, and when time alone will next change it. A voucher
-- that is `drawing` has started and awaits its draw.
CREATE VIEW voucher_phases AS
SELECT voucher_id, unchecked, rest_until,
       CASE WHEN cancelled_at IS NOT NULL THEN 'cancelled'
            WHEN least(ends_at, redeem_until) <= now() THEN 'ended'
            WHEN starts_at > now() THEN 'scheduled'
            WHEN paused THEN 'paused'
            WHEN line = 'draw' AND draw_stage <> 'drawn' THEN 'drawing'
            WHEN free = 0 OR line <> 'off' AND 0 < ANY (waiting[:free]) THEN 'sold_out'
            ELSE 'open'
       END AS phase,
       CASE WHEN least(ends_at, redeem_until) <= now() THEN 'infinity'
            ELSE least(CASE WHEN starts_at > now() THEN starts_at END, ends_at, redeem_until, 'infinity')
       END AS until
FROM quota;

-- So that a change by hand reaches the lists by state too.
CREATE OR REPLACE TRIGGER wake_quota AFTER UPDATE OF total, listed, created_at ON vouchers FOR EACH ROW
WHEN (coalesce(current_setting('seckill.version', true), '') = '')
EXECUTE FUNCTION wake_quota('id');

-- The lines that are to be served now. Draws of one group that start together take turns in the order of
-- their ids, so each waits while an earlier one has yet to be drawn or served. A pause does not cost a draw
-- its turn, or an admin could read the ranks and then choose the order.
CREATE VIEW due_lines AS
SELECT voucher_id, line_due_at, tickets + arrivals AS entries
FROM quota q
WHERE line_due_at <= now() AND (line <> 'draw' OR draw_stage = 'drawn')
  AND (group_id IS NULL OR line <> 'draw' OR voucher_id = (
      SELECT voucher_id FROM quota
      WHERE group_id = q.group_id AND starts_at = q.starts_at AND line = 'draw' AND (line_due_at IS NOT NULL OR paused)
        AND (line_due_at IS NOT NULL
             OR 0 < ANY (waiting[:free]) AND least(ends_at, redeem_until, cancelled_at, 'infinity') > now())
      ORDER BY voucher_id
      LIMIT 1));

-- Every outbox row now has its events in the arrays. `shard` is that of the first.
UPDATE outbox
SET event_ids = ARRAY[event_id], types = ARRAY[type], keys = ARRAY[key], payloads = ARRAY[payload],
    times = ARRAY[occurred_at], traceparents = ARRAY[traceparent], tracestates = ARRAY[tracestate]
WHERE events = 1;

ALTER TABLE outbox
    DROP COLUMN event_id,
    DROP COLUMN type,
    DROP COLUMN key,
    DROP COLUMN payload,
    DROP COLUMN occurred_at,
    DROP COLUMN traceparent,
    DROP COLUMN tracestate;

CREATE INDEX outbox_parked ON outbox ((keys[1]), id) WHERE parked_reason IS NOT NULL;

-- Release 0.1 does not name its version, so no trigger can refuse it. Its writes fail because they append
-- an event in the old form, or else name this table.
ALTER TABLE blocked_users RENAME TO blocks;

-- All that a block stops. Null means both.
ALTER TABLE blocks ADD COLUMN stops text;
