-- pg_dump of a shop that ran 0.2.0, in the namespace that the test replaces with its own.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA released;
CREATE FUNCTION released.check_writer() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF coalesce(
        nullif(current_setting('seckill.version', true), '')::integer < 2,
        current_setting('lock_timeout') = '2500ms'
            AND current_setting('idle_in_transaction_session_timeout') IN ('2s', '7s')
            AND current_setting('jit') = 'off'
    ) THEN
        RAISE object_not_in_prerequisite_state
            USING MESSAGE = 'the upgrade to schema version 2 is finished, so this release may not write; upgrade seckill';
    END IF;
    RETURN NULL;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE released.quota (
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    version bigint DEFAULT 1 NOT NULL,
    free bigint NOT NULL,
    taken bigint DEFAULT 0 NOT NULL,
    starts_at timestamp with time zone,
    ends_at timestamp with time zone,
    paused boolean NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    awake_until timestamp with time zone DEFAULT (now() + '00:00:15'::interval) NOT NULL,
    unchecked boolean DEFAULT true NOT NULL,
    max_quantity integer DEFAULT 1 NOT NULL,
    max_rebuys integer DEFAULT 0 NOT NULL,
    members_scope text,
    members_until timestamp with time zone,
    extra_units bigint DEFAULT 0 NOT NULL,
    written_off bigint DEFAULT 0 NOT NULL,
    erasures bigint DEFAULT 0 NOT NULL,
    owes_back_in_stock boolean DEFAULT false NOT NULL,
    line text DEFAULT 'off'::text NOT NULL COLLATE pg_catalog."C",
    seed_source text,
    draw_stage text DEFAULT 'open'::text NOT NULL COLLATE pg_catalog."C",
    waiting bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    tickets bigint DEFAULT 0 NOT NULL,
    arrivals bigint DEFAULT 0 NOT NULL,
    placed bigint DEFAULT 0 NOT NULL,
    line_due_at timestamp with time zone,
    CONSTRAINT free_never_negative CHECK ((free >= 0)),
    CONSTRAINT starts_before_it_ends CHECK ((starts_at < ends_at))
)
WITH (fillfactor='70');
CREATE FUNCTION released.history_id() RETURNS bigint
    LANGUAGE sql STABLE
    RETURN hashint8extended(((EXTRACT(epoch FROM pg_postmaster_start_time()) * (1000000)::numeric))::bigint, (pg_relation_filenode('released.quota'::regclass))::bigint);
CREATE FUNCTION released.wake() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.awake_until := clock_timestamp() + interval '15 s';
    NEW.unchecked := true;
    RETURN NEW;
END $$;
CREATE FUNCTION released.wake_quota() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$
BEGIN
    EXECUTE format('UPDATE %I.quota SET version = version WHERE voucher_id = $1 AND NOT unchecked', TG_TABLE_SCHEMA)
    USING to_jsonb(NEW) ->> TG_ARGV[0];
    RETURN NULL;
END $_$;
CREATE TABLE released.former_orders (
    id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    confirmed_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    pay_by timestamp with time zone,
    paid_at timestamp with time zone,
    version integer NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    payment_reference text,
    quantity integer NOT NULL,
    redeemed integer NOT NULL,
    written_off integer NOT NULL,
    source text NOT NULL COLLATE pg_catalog."C",
    price_amount bigint,
    price_currency text COLLATE pg_catalog."C"
);
CREATE TABLE released.orders (
    id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    confirmed_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    pay_by timestamp with time zone,
    paid_at timestamp with time zone,
    version integer NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    payment_reference text,
    quantity integer DEFAULT 1 NOT NULL,
    redeemed integer DEFAULT 0 NOT NULL,
    written_off integer DEFAULT 0 NOT NULL,
    source text DEFAULT 'purchase'::text NOT NULL COLLATE pg_catalog."C",
    price_amount bigint,
    price_currency text COLLATE pg_catalog."C",
    CONSTRAINT known_status CHECK ((status = ANY (ARRAY['confirmed'::text, 'paid'::text, 'cancelled'::text, 'expired'::text, 'refunded'::text])))
);
CREATE VIEW released.all_orders AS
 SELECT orders.id,
    orders.voucher_id,
    orders.user_id,
    orders.status,
    orders.version,
    orders.created_at,
    orders.updated_at,
    orders.confirmed_at,
    orders.pay_by,
    orders.paid_at,
    orders.payment_reference,
    orders.quantity,
    orders.price_amount,
    orders.price_currency,
    orders.source,
    orders.redeemed,
    orders.written_off,
    orders.xmin AS writer
   FROM released.orders
UNION ALL
 SELECT former_orders.id,
    former_orders.voucher_id,
    former_orders.user_id,
    former_orders.status,
    former_orders.version,
    former_orders.created_at,
    former_orders.updated_at,
    former_orders.confirmed_at,
    former_orders.pay_by,
    former_orders.paid_at,
    former_orders.payment_reference,
    former_orders.quantity,
    former_orders.price_amount,
    former_orders.price_currency,
    former_orders.source,
    former_orders.redeemed,
    former_orders.written_off,
    former_orders.xmin AS writer
   FROM released.former_orders;
CREATE TABLE released.barrier (
    only_row boolean DEFAULT true NOT NULL,
    CONSTRAINT barrier_only_row_check CHECK (only_row)
);
CREATE TABLE released.blocked_users (
    user_id text NOT NULL COLLATE pg_catalog."C",
    until timestamp with time zone,
    reason text,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE released.codes (
    order_id uuid NOT NULL,
    code text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.draw_pages (
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    page bigint NOT NULL,
    tickets integer[] NOT NULL,
    ranks integer[] NOT NULL
);
CREATE TABLE released.draws (
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    secret text NOT NULL,
    commitment text NOT NULL,
    seed text,
    drawn_at timestamp with time zone
);
CREATE TABLE released.entries (
    created_at timestamp with time zone NOT NULL,
    ticket bigint,
    place bigint,
    quantity integer NOT NULL,
    version integer NOT NULL,
    replaces uuid,
    order_id uuid,
    status text NOT NULL COLLATE pg_catalog."C",
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT entries_status_check CHECK ((status = ANY (ARRAY['waiting'::text, 'served'::text, 'left'::text, 'closed'::text])))
);
CREATE VIEW released.entry_states AS
 SELECT e.voucher_id,
    e.user_id,
    e.quantity,
    e.replaces,
    e.status,
    e.ticket,
    e.place,
    e.order_id,
    e.created_at,
    e.version,
    ( SELECT (p.ranks[(((e.ticket - 1) % (1000)::bigint) + 1)])::bigint AS ranks
           FROM released.draw_pages p
          WHERE ((p.voucher_id = e.voucher_id) AND (p.page = ((e.ticket - 1) / 1000)))) AS rank,
    ((e.xmin)::text)::bigint AS written_by
   FROM released.entries e;
CREATE TABLE released.heartbeat (
    only_row boolean DEFAULT true NOT NULL,
    beat_at timestamp with time zone,
    expiry_resumes timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    expire_up_to timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    CONSTRAINT heartbeat_only_row_check CHECK (only_row)
);
CREATE TABLE released.migration_steps (
    version integer NOT NULL,
    name text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE released.migrations (
    version integer NOT NULL,
    name character varying(255),
    applied_on character varying(255),
    checksum character varying(255)
);
CREATE TABLE released.reservations (
    order_id uuid NOT NULL,
    seq bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    traceparent text,
    resends integer,
    resent_at timestamp with time zone,
    quantity integer DEFAULT 1 NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    rebuys integer DEFAULT 0 NOT NULL,
    source text DEFAULT 'purchase'::text NOT NULL COLLATE pg_catalog."C",
    replaces uuid,
    price_amount bigint,
    price_currency text COLLATE pg_catalog."C"
);
CREATE VIEW released.order_states AS
 SELECT r.order_id AS id,
    r.voucher_id,
    r.user_id,
    COALESCE(o.status, 'reserved'::text) AS status,
    COALESCE(o.version, 1) AS version,
    r.created_at,
    COALESCE(o.updated_at, r.created_at) AS updated_at,
    o.confirmed_at,
    o.pay_by,
    o.paid_at,
    o.payment_reference,
    r.quantity,
    r.price_amount,
    r.price_currency,
    r.source,
    COALESCE(o.redeemed, 0) AS redeemed,
    COALESCE(o.written_off, 0) AS written_off,
    r.seq,
    ((COALESCE(o.writer, r.xmin))::text)::bigint AS written_by
   FROM (released.reservations r
     LEFT JOIN LATERAL ( SELECT all_orders.status,
            all_orders.version,
            all_orders.updated_at,
            all_orders.confirmed_at,
            all_orders.pay_by,
            all_orders.paid_at,
            all_orders.payment_reference,
            all_orders.redeemed,
            all_orders.written_off,
            all_orders.writer
           FROM released.all_orders
          WHERE (all_orders.id = r.order_id)
         LIMIT 1) o ON (true));
CREATE VIEW released.order_details AS
 SELECT order_states.id,
    order_states.voucher_id,
    order_states.user_id,
    order_states.status,
    order_states.version,
    order_states.created_at,
    order_states.updated_at,
    order_states.confirmed_at,
    order_states.pay_by,
    order_states.paid_at,
    order_states.payment_reference,
    order_states.seq
   FROM released.order_states;
CREATE TABLE released.order_history (
    order_id uuid NOT NULL,
    version bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    type text NOT NULL,
    actor text COLLATE pg_catalog."C",
    changes jsonb NOT NULL
);
CREATE TABLE released.outbox (
    id bigint NOT NULL,
    event_id uuid NOT NULL,
    occurred_at timestamp with time zone NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL,
    shard integer NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    payload text NOT NULL,
    traceparent text NOT NULL,
    tracestate text,
    parked_reason text,
    staff text COLLATE pg_catalog."C",
    events integer DEFAULT 1 NOT NULL,
    event_ids uuid[],
    types text[] COLLATE pg_catalog."C",
    keys text[] COLLATE pg_catalog."C",
    payloads text[],
    times timestamp with time zone[],
    traceparents text[],
    tracestates text[]
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', toast_tuple_target='8160');
ALTER TABLE ONLY released.outbox ALTER COLUMN event_ids SET STORAGE EXTERNAL;
ALTER TABLE ONLY released.outbox ALTER COLUMN types SET STORAGE EXTERNAL;
ALTER TABLE ONLY released.outbox ALTER COLUMN keys SET STORAGE EXTERNAL;
ALTER TABLE ONLY released.outbox ALTER COLUMN payloads SET STORAGE EXTERNAL;
ALTER TABLE ONLY released.outbox ALTER COLUMN times SET STORAGE EXTERNAL;
ALTER TABLE ONLY released.outbox ALTER COLUMN traceparents SET STORAGE EXTERNAL;
ALTER TABLE ONLY released.outbox ALTER COLUMN tracestates SET STORAGE EXTERNAL;
ALTER TABLE released.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME released.outbox_id_seq
    START WITH 1
    INCREMENT BY 1024
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW released.outbox_drawn AS
 SELECT
        CASE
            WHEN outbox_id_seq.is_called THEN outbox_id_seq.last_value
            ELSE (outbox_id_seq.last_value - 1)
        END AS id
   FROM released.outbox_id_seq;
CREATE TABLE released.outbox_floor (
    only_row boolean DEFAULT true NOT NULL,
    history bigint,
    floor bigint DEFAULT 0 NOT NULL,
    leftovers bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    CONSTRAINT outbox_floor_only_row_check CHECK (only_row)
);
CREATE VIEW released.outbox_window AS
 SELECT COALESCE(f.floor, (0)::bigint) AS floor,
    COALESCE(f.leftovers, '{}'::bigint[]) AS leftovers
   FROM (( VALUES (true)) one(only_row)
     LEFT JOIN released.outbox_floor f ON ((f.only_row AND (f.history = released.history_id()))));
CREATE TABLE released.overdue_reservations (
    order_id uuid NOT NULL,
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    due_at timestamp with time zone NOT NULL
);
CREATE TABLE released.redemptions (
    order_id uuid NOT NULL,
    reference text NOT NULL COLLATE pg_catalog."C",
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    quantity integer NOT NULL,
    redeemed_at timestamp with time zone NOT NULL,
    order_version integer NOT NULL,
    order_redeemed integer NOT NULL,
    CONSTRAINT redemptions_quantity_check CHECK ((quantity > 0))
);
CREATE TABLE released.stale_copies (
    id bigint NOT NULL,
    voucher_id text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE released.stale_copies ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME released.stale_copies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE released.voucher_stock (
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    stock bigint NOT NULL,
    confirmed bigint DEFAULT 0 NOT NULL,
    highest_seq bigint DEFAULT 0 NOT NULL,
    settled_seq bigint DEFAULT 0 NOT NULL,
    searched_seq bigint DEFAULT 0 NOT NULL,
    extra_units bigint DEFAULT 0 NOT NULL,
    CONSTRAINT stock_never_negative CHECK ((stock >= 0))
)
WITH (fillfactor='70');
CREATE TABLE released.vouchers (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    total bigint NOT NULL,
    pay_within_seconds integer,
    revision bigint DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    price_amount bigint,
    price_currency text COLLATE pg_catalog."C",
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    listed boolean DEFAULT true NOT NULL,
    redeem_until timestamp with time zone,
    CONSTRAINT total_never_negative CHECK ((total >= 0))
);
CREATE VIEW released.unchecked_vouchers AS
 SELECT q.voucher_id,
    q.taken,
    ((q.awake_until < now()) IS TRUE) AS is_asleep,
    s.settled_seq,
    s.is_mismatched
   FROM released.quota q,
    LATERAL ( SELECT GREATEST(s_1.settled_seq, s_1.searched_seq) AS settled_seq,
            ((s_1.stock <> ((q.free + (q.taken + q.extra_units)) - (s_1.confirmed + s_1.extra_units))) OR ((s_1.stock + q.written_off) > v.total) OR (s_1.confirmed > q.taken)) AS is_mismatched
           FROM released.voucher_stock s_1,
            released.vouchers v
          WHERE ((s_1.voucher_id = q.voucher_id) AND (v.id = q.voucher_id))
         OFFSET 0) s
  WHERE q.unchecked;
CREATE VIEW released.voucher_details AS
 SELECT v.id,
    v.name,
    v.total,
    v.pay_within_seconds,
    v.revision,
    v.created_at,
    q.version,
    q.free,
    q.taken,
    q.starts_at,
    q.ends_at,
    q.paused
   FROM (released.vouchers v
     JOIN released.quota q ON ((q.voucher_id = v.id)));
CREATE TABLE released.voucher_history (
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    revision bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    type text NOT NULL,
    actor text COLLATE pg_catalog."C",
    changes jsonb NOT NULL
);
INSERT INTO released.barrier VALUES (true);
INSERT INTO released.blocked_users VALUES ('blocked', NULL, 'A bot', '2026-12-29 01:01:24.978089+00');
INSERT INTO released.codes VALUES ('01a2bf50-f2e1-76bd-931d-e4bfd4667195', 'CWWARE77YCH9TKTR');
INSERT INTO released.codes VALUES ('01a2bf50-f53c-77ab-b54c-da7508d63219', 'HPKFX4FHWWTEJN3T');
INSERT INTO released.draw_pages VALUES ('gala', 0, '{3,2,1}', '{3,2,1}');
INSERT INTO released.draws VALUES ('gala', '8fb9f4203681927bc68bf37e031e60436ea77f4f76034972766fbb084c432820', '56713632b3566e01c683baaa35acf7b20af6ad68bfaad9314d4405a759ccfa61', '7', '2026-12-29 01:01:25.105883+00');
INSERT INTO released.entries VALUES ('2026-12-29 01:01:25.048701+00', 3, 1, 1, 2, NULL, NULL, 'left', 'gala', 'cat');
INSERT INTO released.entries VALUES ('2026-12-29 01:01:25.022407+00', 1, 3, 1, 1, NULL, NULL, 'waiting', 'gala', 'ann');
INSERT INTO released.entries VALUES ('2026-12-29 01:01:25.037546+00', 2, 2, 1, 2, NULL, '01a2bf50-fb99-716f-8c55-ce4157c631ee', 'served', 'gala', 'bob');
INSERT INTO released.former_orders VALUES ('01a2bf50-f5b4-7276-baf6-1ca39d86f682', '2026-12-29 01:01:23.76407+00', '2026-12-29 01:01:23.841559+00', '2026-12-29 01:01:23.890561+00', NULL, NULL, 3, 'cancelled', 'coffee', 'rebought', NULL, 1, 0, 0, 'purchase', 1990, 'CNY');
INSERT INTO released.heartbeat VALUES (true, '2026-12-29 01:01:28.708204+00', '-infinity', '2026-12-29 01:01:28.708204+00');
INSERT INTO released.migration_steps VALUES (2, 'writer_check', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'writer_check_on_blocks', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'failover', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'heartbeat', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'outbox_floor', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'outbox_bundles', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'sleeping_vouchers', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'limits', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'lines', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'offers', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'waking_by_total', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'reservation_terms', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'order_terms', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'redemptions', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'histories', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'overdue_reservations', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'unchecked_vouchers', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'quota_awake', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'quota_unchecked', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'quota_line_due', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'orders_by_status', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'orders_by_voucher', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'orders_by_payment', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'one_reservation_per_attempt', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'vouchers_by_age', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'blocks_for_good', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migration_steps VALUES (2, 'blocks_by_end', '2026-12-29 01:01:21.093294+00');
INSERT INTO released.migrations VALUES (1, 'V1__sale', '2026-12-29 01:01:21.093294+00', NULL);
INSERT INTO released.migrations VALUES (2, 'V2__finish', '2026-12-29 01:01:21.093294+00', NULL);
INSERT INTO released.order_history VALUES ('01a2bf50-f2e1-76bd-931d-e4bfd4667195', 3, '2026-12-29 01:01:23.591845+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-29T01:01:23.591845Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}');
INSERT INTO released.order_history VALUES ('01a2bf50-f2e1-76bd-931d-e4bfd4667195', 4, '2026-12-29 01:01:23.621845+00', 'redeemed', 'the-till', '{"redeemed": {"to": 1, "from": 0}, "reference": {"to": "receipt-1", "from": null}}');
INSERT INTO released.order_history VALUES ('01a2bf50-f53c-77ab-b54c-da7508d63219', 3, '2026-12-29 01:01:23.721101+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-29T01:01:23.721101Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}');
INSERT INTO released.order_history VALUES ('01a2bf50-f53c-77ab-b54c-da7508d63219', 4, '2026-12-29 01:01:23.743051+00', 'refunded', 'the-cashier', '{"status": {"to": "refunded", "from": "paid"}}');
INSERT INTO released.order_history VALUES ('01a2bf50-f5b4-7276-baf6-1ca39d86f682', 3, '2026-12-29 01:01:23.890561+00', 'cancelled', 'the-admin', '{"status": {"to": "cancelled", "from": "confirmed"}}');
INSERT INTO released.order_history VALUES ('01a2bf50-f696-76d7-8f60-e1fbd493a723', 3, '2026-12-29 01:01:24.78476+00', 'expired', NULL, '{"status": {"to": "expired", "from": "confirmed"}}');
INSERT INTO released.order_history VALUES ('01a2bf50-f9f4-7436-82fa-ef8117103e6c', 3, '2026-12-29 01:01:24.923544+00', 'updated', 'the-admin', '{}');
INSERT INTO released.order_history VALUES ('01a2bf50-fa6a-7195-9ab2-6d01e19cc2a9', 1, '2026-12-29 01:01:24.968037+00', 'reserved', 'the-admin', '{"price": {"to": {"amount": 1990, "currency": "CNY"}, "from": null}, "reason": {"to": "A prize", "from": null}, "source": {"to": "grant", "from": null}, "status": {"to": "reserved", "from": null}, "quantity": {"to": 1, "from": null}, "redeemed": {"to": 0, "from": null}, "voucher_id": {"to": "coffee", "from": null}, "total_price": {"to": {"amount": 1990, "currency": "CNY"}, "from": null}}');
INSERT INTO released.orders VALUES ('01a2bf50-f2e1-76bd-931d-e4bfd4667195', '2026-12-29 01:01:23.040781+00', '2026-12-29 01:01:23.565482+00', '2026-12-29 01:01:23.621845+00', NULL, '2026-12-29 01:01:23.591845+00', 4, 'paid', 'coffee', 'redeemed', 'charge', 2, 1, 0, 'purchase', 1990, 'CNY');
INSERT INTO released.orders VALUES ('01a2bf50-f53c-77ab-b54c-da7508d63219', '2026-12-29 01:01:23.64388+00', '2026-12-29 01:01:23.690977+00', '2026-12-29 01:01:23.743051+00', NULL, '2026-12-29 01:01:23.721101+00', 4, 'refunded', 'coffee', 'written-off', 'charge', 3, 0, 3, 'purchase', 1990, 'CNY');
INSERT INTO released.orders VALUES ('01a2bf50-f64d-7391-bc0f-54a259894302', '2026-12-29 01:01:23.917499+00', '2026-12-29 01:01:23.938877+00', '2026-12-29 01:01:23.938877+00', NULL, NULL, 2, 'confirmed', 'coffee', 'rebought', NULL, 1, 0, 0, 'purchase', 1990, 'CNY');
INSERT INTO released.orders VALUES ('01a2bf50-f696-76d7-8f60-e1fbd493a723', '2026-12-29 01:01:23.989916+00', '2026-12-29 01:01:24.013572+00', '2026-12-29 01:01:24.78476+00', '2026-12-29 01:01:24.059331+00', NULL, 3, 'expired', 'coffee', 'expired', NULL, 1, 0, 0, 'purchase', 1990, 'CNY');
INSERT INTO released.orders VALUES ('01a2bf50-f9f4-7436-82fa-ef8117103e6c', '2026-12-29 01:01:24.851836+00', '2026-12-29 01:01:24.869536+00', '2026-12-29 01:01:24.923544+00', NULL, NULL, 3, 'confirmed', 'coffee', 'erased:c1545d25e21b8945f499514203d24e0d', NULL, 1, 0, 0, 'purchase', 1990, 'CNY');
INSERT INTO released.orders VALUES ('01a2bf50-fa6a-7195-9ab2-6d01e19cc2a9', '2026-12-29 01:01:24.968037+00', '2026-12-29 01:01:25.008614+00', '2026-12-29 01:01:25.008614+00', NULL, NULL, 2, 'confirmed', 'coffee', 'granted', NULL, 1, 0, 0, 'grant', 1990, 'CNY');
INSERT INTO released.orders VALUES ('01a2bf50-fb99-716f-8c55-ce4157c631ee', '2026-12-29 01:01:25.265177+00', '2026-12-29 01:01:25.301174+00', '2026-12-29 01:01:25.301174+00', NULL, NULL, 2, 'confirmed', 'gala', 'bob', NULL, 1, 0, 0, 'line', NULL, NULL);
INSERT INTO released.outbox OVERRIDING SYSTEM VALUE VALUES (33793, '01a2bf50-fd70-70c3-9ff4-7952f4d67fc5', '2026-12-29 01:01:25.741684+00', '2026-12-29 01:01:25.739289+00', 0, 'bundle', '', '', '', NULL, NULL, NULL, 4, '{01a2bf50-fd70-70c3-9ff4-7952f4d67fc5,01a2bf50-fd70-70c3-9ff4-7953bd6a3176,01a2bf50-fd70-70c3-9ff4-79542e33e077,01a2bf50-fd70-70c3-9ff4-79557ca885b9}', '{seckill.order.reserved,seckill.order.reserved,seckill.order.reserved,seckill.order.reserved}', '{01a2bf50-fd70-70c3-9ff4-7952f4d67fc5,01a2bf50-fd70-70c3-9ff4-7953bd6a3176,01a2bf50-fd70-70c3-9ff4-79542e33e077,01a2bf50-fd70-70c3-9ff4-79557ca885b9}', '{"{\"id\":\"01a2bf50-fd70-70c3-9ff4-7952f4d67fc5\",\"voucher_id\":\"coffee\",\"user_id\":\"buyer-0\",\"status\":\"reserved\",\"version\":1,\"created_at\":\"2026-12-29T01:01:25.741684Z\",\"updated_at\":\"2026-12-29T01:01:25.741684Z\",\"quantity\":1,\"price\":{\"amount\":1990,\"currency\":\"CNY\"},\"total_price\":{\"amount\":1990,\"currency\":\"CNY\"},\"redeemed\":0,\"source\":\"purchase\"}","{\"id\":\"01a2bf50-fd70-70c3-9ff4-7953bd6a3176\",\"voucher_id\":\"coffee\",\"user_id\":\"buyer-1\",\"status\":\"reserved\",\"version\":1,\"created_at\":\"2026-12-29T01:01:25.741684Z\",\"updated_at\":\"2026-12-29T01:01:25.741684Z\",\"quantity\":1,\"price\":{\"amount\":1990,\"currency\":\"CNY\"},\"total_price\":{\"amount\":1990,\"currency\":\"CNY\"},\"redeemed\":0,\"source\":\"purchase\"}","{\"id\":\"01a2bf50-fd70-70c3-9ff4-79542e33e077\",\"voucher_id\":\"coffee\",\"user_id\":\"buyer-2\",\"status\":\"reserved\",\"version\":1,\"created_at\":\"2026-12-29T01:01:25.741684Z\",\"updated_at\":\"2026-12-29T01:01:25.741684Z\",\"quantity\":1,\"price\":{\"amount\":1990,\"currency\":\"CNY\"},\"total_price\":{\"amount\":1990,\"currency\":\"CNY\"},\"redeemed\":0,\"source\":\"purchase\"}","{\"id\":\"01a2bf50-fd70-70c3-9ff4-79557ca885b9\",\"voucher_id\":\"coffee\",\"user_id\":\"buyer-3\",\"status\":\"reserved\",\"version\":1,\"created_at\":\"2026-12-29T01:01:25.741684Z\",\"updated_at\":\"2026-12-29T01:01:25.741684Z\",\"quantity\":1,\"price\":{\"amount\":1990,\"currency\":\"CNY\"},\"total_price\":{\"amount\":1990,\"currency\":\"CNY\"},\"redeemed\":0,\"source\":\"purchase\"}"}', '{"2026-12-29 01:01:25.741684+00","2026-12-29 01:01:25.741684+00","2026-12-29 01:01:25.741684+00","2026-12-29 01:01:25.741684+00"}', '{00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00,00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00,00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00,00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00}', '{shop=buyer-0,shop=buyer-1,shop=buyer-2,shop=buyer-3}');
INSERT INTO released.outbox OVERRIDING SYSTEM VALUE VALUES (34817, '01a2bf50-fd7e-76f3-a4a3-926146a4b864', '2026-12-29 01:01:25.758273+00', '2026-12-29 01:01:25.753181+00', 0, 'seckill.voucher.updated', 'coffee', '{"id":"coffee","name":"Coffee 咖啡","total":60,"available":48,"state":"open","paused":false,"version":14,"created_at":"2026-12-29T01:01:22.986039Z","server_time":"2026-12-29T01:01:25.758273Z","price":{"amount":1990,"currency":"CNY"},"metadata":{"sku":"C-100"},"max_quantity":3,"max_rebuys":1,"members":{"scope":"club:gold","until":"2001-01-01T00:00:00Z"},"listed":true,"redeem_until":"2101-01-01T00:00:00Z","written_off":3,"line":"off"}', '00-f6c887c0566b9d62bc8ad8498f8c0ed0-a5dee7254c450069-00', NULL, NULL, 'the-admin', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.outbox_floor VALUES (true, 3528753643660188622, 15361, '{}');
INSERT INTO released.quota VALUES ('gala', 9, 0, 1, '2026-12-29 01:01:25.095588+00', NULL, false, '2026-12-29 01:01:25.276423+00', '2026-12-29 01:01:40.004685+00', true, 1, 0, NULL, NULL, 0, 0, 0, false, 'draw', 'a beacon', 'drawn', '{1}', 3, 0, 3, NULL);
INSERT INTO released.quota VALUES ('coffee', 14, 48, 11, NULL, NULL, false, '2026-12-29 01:01:25.760384+00', '2026-12-29 01:01:37.986039+00', true, 3, 1, 'club:gold', '2001-01-01 00:00:00+00', 3, 3, 1, false, 'off', NULL, 'open', '{}', 0, 0, 0, NULL);
INSERT INTO released.redemptions VALUES ('01a2bf50-f2e1-76bd-931d-e4bfd4667195', 'receipt-1', 'coffee', 1, '2026-12-29 01:01:23.621845+00', 4, 1);
INSERT INTO released.reservations VALUES ('01a2bf50-f2e1-76bd-931d-e4bfd4667195', 1, '2026-12-29 01:01:23.040781+00', 'coffee', 'redeemed', NULL, NULL, NULL, 2, 0, 0, 'purchase', NULL, 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-f53c-77ab-b54c-da7508d63219', 2, '2026-12-29 01:01:23.64388+00', 'coffee', 'written-off', NULL, NULL, NULL, 3, 0, 0, 'purchase', NULL, 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-f5b4-7276-baf6-1ca39d86f682', 3, '2026-12-29 01:01:23.76407+00', 'coffee', 'rebought', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-f64d-7391-bc0f-54a259894302', 4, '2026-12-29 01:01:23.917499+00', 'coffee', 'rebought', NULL, NULL, NULL, 1, 1, 1, 'purchase', '01a2bf50-f5b4-7276-baf6-1ca39d86f682', 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-f696-76d7-8f60-e1fbd493a723', 5, '2026-12-29 01:01:23.989916+00', 'coffee', 'expired', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-f9f4-7436-82fa-ef8117103e6c', 6, '2026-12-29 01:01:24.851836+00', 'coffee', 'erased:c1545d25e21b8945f499514203d24e0d', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-fa6a-7195-9ab2-6d01e19cc2a9', 7, '2026-12-29 01:01:24.968037+00', 'coffee', 'granted', NULL, NULL, NULL, 1, 0, 0, 'grant', NULL, 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-fb99-716f-8c55-ce4157c631ee', 1, '2026-12-29 01:01:25.265177+00', 'gala', 'bob', NULL, NULL, NULL, 1, 0, 0, 'line', NULL, NULL, NULL);
INSERT INTO released.reservations VALUES ('01a2bf50-fd70-70c3-9ff4-7952f4d67fc5', 8, '2026-12-29 01:01:25.741684+00', 'coffee', 'buyer-0', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-fd70-70c3-9ff4-7953bd6a3176', 9, '2026-12-29 01:01:25.741684+00', 'coffee', 'buyer-1', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-fd70-70c3-9ff4-79542e33e077', 10, '2026-12-29 01:01:25.741684+00', 'coffee', 'buyer-2', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 1990, 'CNY');
INSERT INTO released.reservations VALUES ('01a2bf50-fd70-70c3-9ff4-79557ca885b9', 11, '2026-12-29 01:01:25.741684+00', 'coffee', 'buyer-3', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 1990, 'CNY');
INSERT INTO released.voucher_history VALUES ('coffee', 1, 1, '2026-12-29 01:01:22.995092+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Coffee 咖啡", "from": null}, "price": {"to": {"amount": 1990, "currency": "CNY"}, "from": null}, "total": {"to": 50, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "members": {"to": {"scope": "club:gold", "until": "2001-01-01T00:00:00Z"}, "from": null}, "metadata": {"to": {"sku": "C-100"}, "from": null}, "max_rebuys": {"to": 1, "from": null}, "max_quantity": {"to": 3, "from": null}, "redeem_until": {"to": "2101-01-01T00:00:00Z", "from": null}}');
INSERT INTO released.voucher_history VALUES ('draft', 1, 1, '2026-12-29 01:01:24.986838+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Half price", "from": null}, "total": {"to": 1, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 0, "from": null}, "max_quantity": {"to": 1, "from": null}}');
INSERT INTO released.voucher_history VALUES ('draft', 2, 2, '2026-12-29 01:01:24.995336+00', 'deleted', 'the-admin', '{}');
INSERT INTO released.voucher_history VALUES ('gala', 1, 1, '2026-12-29 01:01:25.005889+00', 'created', 'the-admin', '{"line": {"to": "draw", "from": null}, "name": {"to": "Half price", "from": null}, "total": {"to": 1, "from": null}, "listed": {"to": false, "from": null}, "paused": {"to": false, "from": null}, "metadata": {"to": {}, "from": null}, "starts_at": {"to": "2101-01-01T00:00:00Z", "from": null}, "max_rebuys": {"to": 0, "from": null}, "seed_source": {"to": "a beacon", "from": null}, "max_quantity": {"to": 1, "from": null}}');
INSERT INTO released.voucher_history VALUES ('gala', 7, 1, '2026-12-29 01:01:25.105883+00', 'drawn', 'the-admin', '{"seed": {"to": "7", "from": null}}');
INSERT INTO released.voucher_history VALUES ('coffee', 14, 2, '2026-12-29 01:01:25.758273+00', 'updated', 'the-admin', '{"total": {"to": 60, "from": 50}}');
INSERT INTO released.voucher_stock VALUES ('gala', 0, 1, 1, 1, 0, 0);
INSERT INTO released.voucher_stock VALUES ('coffee', 52, 7, 7, 7, 0, 3);
INSERT INTO released.vouchers VALUES ('gala', 'Half price', 1, NULL, 1, '2026-12-29 01:01:25.004685+00', NULL, NULL, '{}', false, NULL);
INSERT INTO released.vouchers VALUES ('coffee', 'Coffee 咖啡', 60, NULL, 2, '2026-12-29 01:01:22.986039+00', 1990, 'CNY', '{"sku": "C-100"}', true, '2101-01-01 00:00:00+00');
SELECT pg_catalog.setval('released.outbox_id_seq', 34817, true);
SELECT pg_catalog.setval('released.stale_copies_id_seq', 2, true);
ALTER TABLE ONLY released.barrier
    ADD CONSTRAINT barrier_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY released.blocked_users
    ADD CONSTRAINT blocked_users_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY released.codes
    ADD CONSTRAINT codes_code_key UNIQUE (code);
ALTER TABLE ONLY released.codes
    ADD CONSTRAINT codes_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY released.draw_pages
    ADD CONSTRAINT draw_pages_pkey PRIMARY KEY (voucher_id, page);
ALTER TABLE ONLY released.draws
    ADD CONSTRAINT draws_pkey PRIMARY KEY (voucher_id);
ALTER TABLE ONLY released.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (user_id, voucher_id);
ALTER TABLE ONLY released.former_orders
    ADD CONSTRAINT former_orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.heartbeat
    ADD CONSTRAINT heartbeat_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY released.migration_steps
    ADD CONSTRAINT migration_steps_pkey PRIMARY KEY (version, name);
ALTER TABLE ONLY released.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY released.orders
    ADD CONSTRAINT one_order_per_buyer UNIQUE (user_id, voucher_id);
ALTER TABLE ONLY released.reservations
    ADD CONSTRAINT one_reservation_per_seq UNIQUE (voucher_id, seq);
ALTER TABLE ONLY released.order_history
    ADD CONSTRAINT order_history_pkey PRIMARY KEY (order_id, version);
ALTER TABLE ONLY released.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.outbox_floor
    ADD CONSTRAINT outbox_floor_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY released.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.overdue_reservations
    ADD CONSTRAINT overdue_reservations_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY released.quota
    ADD CONSTRAINT quota_pkey PRIMARY KEY (voucher_id);
ALTER TABLE released.orders
    ADD CONSTRAINT redeemed_at_most_once CHECK ((redeemed <= quantity)) NOT VALID;
ALTER TABLE ONLY released.redemptions
    ADD CONSTRAINT redemptions_pkey PRIMARY KEY (order_id, reference);
ALTER TABLE ONLY released.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY released.stale_copies
    ADD CONSTRAINT stale_copies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.voucher_history
    ADD CONSTRAINT voucher_history_pkey PRIMARY KEY (voucher_id, version);
ALTER TABLE ONLY released.voucher_stock
    ADD CONSTRAINT voucher_stock_pkey PRIMARY KEY (voucher_id);
ALTER TABLE ONLY released.vouchers
    ADD CONSTRAINT vouchers_pkey PRIMARY KEY (id);
CREATE INDEX blocks_by_end ON released.blocked_users USING btree (until) WHERE (until IS NOT NULL);
CREATE INDEX blocks_for_good ON released.blocked_users USING btree (user_id) WHERE (until IS NULL);
CREATE UNIQUE INDEX entries_by_place ON released.entries USING btree (voucher_id, place) WHERE (place > 0);
CREATE UNIQUE INDEX entries_by_ticket ON released.entries USING btree (voucher_id, ticket) WHERE (ticket IS NOT NULL);
CREATE INDEX entries_waiting ON released.entries USING btree (voucher_id, quantity, place) WHERE ((status = 'waiting'::text) AND (place IS NOT NULL));
CREATE INDEX former_orders_by_payment ON released.former_orders USING btree (payment_reference, created_at, id) WHERE (payment_reference IS NOT NULL);
CREATE INDEX former_orders_by_status ON released.former_orders USING btree (status, created_at, id) WHERE (version > 1);
CREATE INDEX former_orders_by_voucher ON released.former_orders USING btree (voucher_id, status, created_at, id) WHERE (version > 1);
CREATE UNIQUE INDEX one_reservation_per_attempt ON released.reservations USING btree (user_id, voucher_id, attempt);
CREATE INDEX order_history_by_actor ON released.order_history USING btree (actor) WHERE (actor IS NOT NULL);
CREATE INDEX orders_by_deadline ON released.orders USING btree (pay_by) WHERE ((status = 'confirmed'::text) AND (pay_by IS NOT NULL));
CREATE INDEX orders_by_payment ON released.orders USING btree (payment_reference, created_at, id) WHERE (payment_reference IS NOT NULL);
CREATE INDEX orders_by_status ON released.orders USING btree (status, created_at, id) WHERE (version > 1);
CREATE INDEX orders_by_voucher ON released.orders USING btree (voucher_id, status, created_at, id) WHERE (version > 1);
CREATE INDEX outbox_parked ON released.outbox USING btree (key, id) WHERE (parked_reason IS NOT NULL);
CREATE INDEX overdue_by_time ON released.overdue_reservations USING btree (due_at);
CREATE INDEX overdue_by_voucher ON released.overdue_reservations USING btree (voucher_id, seq);
CREATE INDEX quota_awake ON released.quota USING btree (awake_until);
CREATE INDEX quota_by_end ON released.quota USING btree (COALESCE(ends_at, 'infinity'::timestamp with time zone));
CREATE INDEX quota_line_due ON released.quota USING btree (line_due_at) WHERE (line_due_at IS NOT NULL);
CREATE INDEX quota_unchecked ON released.quota USING btree (voucher_id) WHERE unchecked;
CREATE INDEX redemptions_by_voucher ON released.redemptions USING btree (voucher_id) INCLUDE (quantity);
CREATE INDEX voucher_history_by_actor ON released.voucher_history USING btree (actor) WHERE (actor IS NOT NULL);
CREATE INDEX vouchers_by_age ON released.vouchers USING btree (created_at, id);
CREATE TRIGGER check_writer BEFORE INSERT OR DELETE OR UPDATE ON released.blocked_users FOR EACH STATEMENT EXECUTE FUNCTION released.check_writer();
CREATE TRIGGER check_writer BEFORE INSERT OR DELETE OR UPDATE ON released.outbox FOR EACH STATEMENT EXECUTE FUNCTION released.check_writer();
CREATE TRIGGER wake BEFORE UPDATE OF version, free, taken, starts_at, ends_at, paused ON released.quota FOR EACH ROW WHEN (((new.awake_until < (clock_timestamp() + '00:00:10'::interval)) OR (NOT new.unchecked))) EXECUTE FUNCTION released.wake();
CREATE TRIGGER wake_quota AFTER UPDATE OF stock, confirmed ON released.voucher_stock FOR EACH ROW WHEN ((COALESCE(current_setting('seckill.version'::text, true), ''::text) = ''::text)) EXECUTE FUNCTION released.wake_quota('voucher_id');
CREATE TRIGGER wake_quota AFTER UPDATE OF total ON released.vouchers FOR EACH ROW WHEN ((COALESCE(current_setting('seckill.version'::text, true), ''::text) = ''::text)) EXECUTE FUNCTION released.wake_quota('id');
ALTER TABLE ONLY released.quota
    ADD CONSTRAINT quota_voucher_id_fkey FOREIGN KEY (voucher_id) REFERENCES released.vouchers(id);
ALTER TABLE ONLY released.voucher_stock
    ADD CONSTRAINT voucher_stock_voucher_id_fkey FOREIGN KEY (voucher_id) REFERENCES released.vouchers(id);
