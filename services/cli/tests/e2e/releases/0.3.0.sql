-- pg_dump of a shop that ran 0.3.0, in the namespace that the test replaces with its own.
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
    redeem_until timestamp with time zone,
    rest_phase text COLLATE pg_catalog."C",
    rest_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    rest_listed boolean,
    rest_created_at timestamp with time zone,
    group_id text COLLATE pg_catalog."C",
    cancelled_at timestamp with time zone,
    has_stale_orders boolean DEFAULT false NOT NULL,
    CONSTRAINT free_never_negative CHECK ((free >= 0)),
    CONSTRAINT starts_before_it_ends CHECK ((starts_at < ends_at))
)
WITH (fillfactor='70');
CREATE FUNCTION released.history_id() RETURNS bigint
    LANGUAGE sql STABLE
    RETURN hashint8extended(((EXTRACT(epoch FROM pg_postmaster_start_time()) * (1000000)::numeric))::bigint, (pg_relation_filenode('released.quota'::regclass))::bigint);
CREATE FUNCTION released.refuse_earlier_release() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE object_not_in_prerequisite_state
        USING MESSAGE = 'the schema has been upgraded, so this release may not write; upgrade seckill';
END $$;
CREATE FUNCTION released.reservations_before(voucher text, low bigint, high bigint, at timestamp with time zone, id uuid) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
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
    price_currency text COLLATE pg_catalog."C",
    test boolean DEFAULT false NOT NULL,
    refunded integer DEFAULT 0 NOT NULL,
    refunded_at timestamp with time zone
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
    test boolean DEFAULT false NOT NULL,
    refunded integer DEFAULT 0 NOT NULL,
    refunded_at timestamp with time zone,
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
    orders.xmin AS writer,
    orders.test,
    orders.refunded,
    orders.refunded_at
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
    former_orders.xmin AS writer,
    former_orders.test,
    former_orders.refunded,
    former_orders.refunded_at
   FROM released.former_orders;
CREATE TABLE released.barrier (
    only_row boolean DEFAULT true NOT NULL,
    CONSTRAINT barrier_only_row_check CHECK (only_row)
);
CREATE TABLE released.blocks (
    user_id text NOT NULL COLLATE pg_catalog."C",
    until timestamp with time zone,
    reason text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    stops text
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
    drawn_at timestamp with time zone,
    signature text
);
CREATE VIEW released.due_lines AS
 SELECT q.voucher_id,
    q.line_due_at,
    (q.tickets + q.arrivals) AS entries
   FROM released.quota q
  WHERE ((q.line_due_at <= now()) AND ((q.line <> 'draw'::text) OR (q.draw_stage = 'drawn'::text)) AND ((q.group_id IS NULL) OR (q.line <> 'draw'::text) OR (q.voucher_id = ( SELECT quota.voucher_id
           FROM released.quota
          WHERE ((quota.group_id = q.group_id) AND (quota.starts_at = q.starts_at) AND (quota.line = 'draw'::text) AND ((quota.line_due_at IS NOT NULL) OR quota.paused) AND ((quota.line_due_at IS NOT NULL) OR ((0 < ANY (quota.waiting[:quota.free])) AND (LEAST(quota.ends_at, quota.redeem_until, quota.cancelled_at, 'infinity'::timestamp with time zone) > now()))))
          ORDER BY quota.voucher_id
         LIMIT 1))));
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
CREATE TABLE released.group_claims (
    order_id uuid NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    group_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.groups (
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.halts (
    since timestamp with time zone NOT NULL,
    until timestamp with time zone DEFAULT 'infinity'::timestamp with time zone NOT NULL,
    reason text NOT NULL,
    tills boolean NOT NULL,
    actor text COLLATE pg_catalog."C"
);
CREATE TABLE released.heartbeat (
    only_row boolean DEFAULT true NOT NULL,
    beat_at timestamp with time zone,
    expiry_resumes timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    expire_up_to timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    CONSTRAINT heartbeat_only_row_check CHECK (only_row)
);
CREATE TABLE released.loss_check (
    only_row boolean DEFAULT true NOT NULL,
    seal_key text DEFAULT ((gen_random_uuid())::text || gen_random_uuid()) NOT NULL,
    checked bigint DEFAULT 0 NOT NULL,
    unchecked bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    wait_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    reported_up_to timestamp with time zone,
    earlier_losses_until timestamp with time zone,
    sealed_since timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    CONSTRAINT loss_check_only_row_check CHECK (only_row)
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
CREATE TABLE released.order_history (
    order_id uuid NOT NULL,
    version bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    type text NOT NULL,
    actor text COLLATE pg_catalog."C",
    changes jsonb NOT NULL,
    note integer DEFAULT 0 NOT NULL,
    movement text COLLATE pg_catalog."C",
    voucher_id text COLLATE pg_catalog."C",
    quantity integer,
    amount bigint,
    currency text COLLATE pg_catalog."C",
    reference text COLLATE pg_catalog."C",
    store text COLLATE pg_catalog."C",
    restocked integer,
    undoes integer,
    test boolean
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
    price_currency text COLLATE pg_catalog."C",
    test boolean DEFAULT false NOT NULL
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
    ((COALESCE(o.writer, r.xmin))::text)::bigint AS written_by,
    r.test,
    COALESCE(o.refunded, 0) AS refunded,
    o.refunded_at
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
            all_orders.writer,
            all_orders.refunded,
            all_orders.refunded_at
           FROM released.all_orders
          WHERE (all_orders.id = r.order_id)
         LIMIT 1) o ON (true));
CREATE TABLE released.outbox (
    id bigint NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL,
    shard integer NOT NULL,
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
CREATE TABLE released.person_key (
    only_row boolean DEFAULT true NOT NULL,
    key text DEFAULT ((gen_random_uuid())::text || gen_random_uuid()) NOT NULL,
    CONSTRAINT person_key_only_row_check CHECK (only_row)
);
CREATE TABLE released.persons (
    hash uuid NOT NULL,
    is_erased boolean DEFAULT false NOT NULL,
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE released.replaced_codes (
    code text NOT NULL COLLATE pg_catalog."C",
    order_id uuid NOT NULL
);
CREATE TABLE released.roles_seen (
    role text NOT NULL,
    seen_at timestamp with time zone NOT NULL
);
CREATE VIEW released.shop_state AS
 SELECT (h.tills IS NOT NULL) AS is_halted,
    (h.tills IS TRUE) AS halts_tills,
    ((c.checked <> released.history_id()) AND ((released.history_id() <> ALL (c.unchecked)) OR (now() < c.wait_until))) AS awaits_check
   FROM (released.loss_check c
     LEFT JOIN released.halts h ON ((h.until = 'infinity'::timestamp with time zone)))
  WHERE c.only_row;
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
CREATE TABLE released.tills (
    id uuid NOT NULL,
    name text NOT NULL,
    store text NOT NULL COLLATE pg_catalog."C",
    pairing_hash bytea,
    key_hash bytea,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    paired_at timestamp with time zone,
    last_used_at timestamp with time zone,
    revoked_at timestamp with time zone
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
    revision bigint DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    listed boolean DEFAULT true NOT NULL,
    terms jsonb DEFAULT '{}'::jsonb NOT NULL,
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
CREATE TABLE released.voucher_history (
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    revision bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    type text NOT NULL,
    actor text COLLATE pg_catalog."C",
    changes jsonb NOT NULL
);
CREATE VIEW released.voucher_phases AS
 SELECT quota.voucher_id,
    quota.unchecked,
    quota.rest_until,
        CASE
            WHEN (quota.cancelled_at IS NOT NULL) THEN 'cancelled'::text
            WHEN (LEAST(quota.ends_at, quota.redeem_until) <= now()) THEN 'ended'::text
            WHEN (quota.starts_at > now()) THEN 'scheduled'::text
            WHEN quota.paused THEN 'paused'::text
            WHEN ((quota.line = 'draw'::text) AND (quota.draw_stage <> 'drawn'::text)) THEN 'drawing'::text
            WHEN ((quota.free = 0) OR ((quota.line <> 'off'::text) AND (0 < ANY (quota.waiting[:quota.free])))) THEN 'sold_out'::text
            ELSE 'open'::text
        END AS phase,
        CASE
            WHEN (LEAST(quota.ends_at, quota.redeem_until) <= now()) THEN 'infinity'::timestamp with time zone
            ELSE LEAST(
            CASE
                WHEN (quota.starts_at > now()) THEN quota.starts_at
                ELSE NULL::timestamp with time zone
            END, quota.ends_at, quota.redeem_until, 'infinity'::timestamp with time zone)
        END AS until
   FROM released.quota;
CREATE TABLE released.webhook_failures (
    webhook_id uuid NOT NULL,
    event_id uuid NOT NULL,
    type text NOT NULL,
    occurred_at timestamp with time zone NOT NULL,
    fields text NOT NULL,
    user_id text COLLATE pg_catalog."C",
    traceparent text NOT NULL,
    tracestate text,
    failed_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 1 NOT NULL,
    last_error text NOT NULL,
    retries integer NOT NULL,
    next_at timestamp with time zone,
    not_before timestamp with time zone
);
CREATE TABLE released.webhooks (
    id uuid NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    url text NOT NULL,
    types text[],
    secret text NOT NULL,
    old_secrets jsonb DEFAULT '{}'::jsonb NOT NULL,
    stopped text,
    revision bigint DEFAULT 1 NOT NULL,
    sample uuid,
    holder uuid,
    settled_at timestamp with time zone DEFAULT now() NOT NULL,
    positions jsonb DEFAULT '[]'::jsonb NOT NULL,
    behind_since timestamp with time zone,
    strikes integer DEFAULT 0 NOT NULL,
    failing_since timestamp with time zone,
    held_until timestamp with time zone,
    retrying bigint DEFAULT 0 NOT NULL,
    given_up bigint DEFAULT 0 NOT NULL,
    missed bigint DEFAULT 0 NOT NULL,
    last_success_at timestamp with time zone,
    last_error text,
    last_error_at timestamp with time zone,
    CONSTRAINT webhooks_stopped_check CHECK ((stopped = ANY (ARRAY['paused'::text, 'gone'::text])))
);
INSERT INTO released.barrier VALUES (true);
INSERT INTO released.blocks VALUES ('bot', NULL, NULL, '2026-12-31 03:32:28.801821+00', 'buying');
INSERT INTO released.blocks VALUES ('lost-laptop', NULL, NULL, '2026-12-31 03:32:28.81374+00', 'powers');
INSERT INTO released.codes VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', '4MEMM4FAM3WDTYXK');
INSERT INTO released.codes VALUES ('01a2ca27-e260-73ef-a5a2-96ddf2d37977', 'A3FVPHYTJ6E3EDEV');
INSERT INTO released.codes VALUES ('01a2ca27-fcfd-757a-8841-2717d1b40b1f', 'YCKRKXPCKEPDY9CM');
INSERT INTO released.codes VALUES ('01a2ca27-fda1-7182-a388-6c1d91f46a8f', '6T76NNNAM6TEACF9');
INSERT INTO released.draw_pages VALUES ('gala', 0, '{1,2,3}', '{1,2,3}');
INSERT INTO released.draws VALUES ('gala', '5721fc0c0b5a5201cc61762d7d3552176900d199ae4bad52dca177357db13d0f', '2fa3f0275ddc594685bd8b96372eda682cb531ea706d7a4b61c25f9e2768c6d9', '8185c00a5410b173f4fc55f25a17eac9a9618cbe26b914aca56bfa2293888ec0', '2026-12-31 03:32:27.767459+00', 'a23ff94b82f0393d1d2fd12494335c4cec0e9df782a6aa4ddc15c0f065d7a294756842a6b2382d38af4dd4acd4691168');
INSERT INTO released.entries VALUES ('2026-12-31 03:32:22.900309+00', 2, 2, 1, 1, NULL, NULL, 'waiting', 'gala', 'eve');
INSERT INTO released.entries VALUES ('2026-12-31 03:32:22.9757+00', 3, 3, 1, 1, NULL, NULL, 'waiting', 'gala', '王五');
INSERT INTO released.entries VALUES ('2026-12-31 03:32:22.800024+00', 1, 1, 1, 2, NULL, '01a2ca27-fc42-769c-9078-45d879f7bd28', 'served', 'gala', 'dan');
INSERT INTO released.former_orders VALUES ('01a2ca27-e260-73ef-a5a2-96ddf2d37977', '2026-12-31 03:32:21.210879+00', '2026-12-31 03:32:21.266632+00', '2026-12-31 03:32:21.486114+00', NULL, '2026-12-31 03:32:21.307492+00', 4, 'refunded', 'tea', 'bob', 'charge', 1, 0, 0, 'purchase', 100, 'CNY', false, 1, '2026-12-31 03:32:21.486114+00');
INSERT INTO released.group_claims VALUES ('01a2ca27-e632-7433-a569-5bf55ba05bb1', 'cat', 'shoe');
INSERT INTO released.group_claims VALUES ('01a2ca27-e6fd-71b7-8617-a996720b01de', 'erased:8215bd3b024c87b90a6603ef34bd30f9', 'shoe');
INSERT INTO released.groups VALUES ('shoe');
INSERT INTO released.halts VALUES ('2026-12-31 03:32:28.820718+00', '2026-12-31 03:32:28.849626+00', 'A drill', false, 'the-admin');
INSERT INTO released.halts VALUES ('2026-12-31 03:32:29.896066+00', 'infinity', 'A move to another server', true, 'the-admin');
INSERT INTO released.heartbeat VALUES (true, '2026-12-31 03:32:30.073293+00', '-infinity', '2026-12-31 03:32:30.073293+00');
INSERT INTO released.loss_check VALUES (true, '7b23bfba-0c1f-4d78-b47e-ed014cd38997b2d5898a-b495-4185-ad15-383209c81a78', 5330473795330005745, '{}', '-infinity', NULL, NULL, '2026-12-31 03:32:16.616547+00');
INSERT INTO released.migration_steps VALUES (2, 'writer_check', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'writer_check_on_blocks', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'failover', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'heartbeat', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'outbox_floor', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'outbox_bundles', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'sleeping_vouchers', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'limits', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'lines', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'offers', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'waking_by_total', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'reservation_terms', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'order_terms', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'redemptions', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'histories', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'overdue_reservations', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'unchecked_vouchers', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'quota_awake', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'quota_unchecked', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'quota_line_due', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'orders_by_status', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'orders_by_voucher', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'orders_by_payment', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'one_reservation_per_attempt', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'vouchers_by_age', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'blocks_for_good', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (2, 'blocks_by_end', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'status_changes', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'stored_histories', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'voucher_columns', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_columns', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'reservation_columns', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'order_columns', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'draw_columns', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'new_tables', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'reservations_before', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'converted_vouchers', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'last_awake', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'journal', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'booked_history', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'all_by_age', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'listed_by_age', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'listed_by_id', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'resting_by_id', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'resting_by_age', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'resting_by_end', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_owing_news', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_by_start', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_by_group', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_group_draws', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_with_stale_orders', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'outbox_by_staff', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'orders_of_payment', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'real_orders_by_status', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'former_orders_of_payment', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'real_former_orders_by_status', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'order_history_by_place', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_time', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_voucher', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_reference', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_store', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_store_and_voucher', '2026-12-31 03:32:16.074115+00');
INSERT INTO released.migrations VALUES (1, 'V1__sale', '2026-12-31 03:32:16.074115+00', NULL);
INSERT INTO released.migrations VALUES (2, 'V2__finish', '2026-12-31 03:32:16.074115+00', NULL);
INSERT INTO released.migrations VALUES (3, 'V3__hand_over', '2026-12-31 03:32:16.074115+00', NULL);
INSERT INTO released.order_history VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', 3, '2026-12-31 03:32:19.888807+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-31T03:32:19.888807Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}', 0, 'payment', 'tea', 3, 300, 'CNY', 'charge', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', 3, '2026-12-31 03:32:20.338387+00', 'code_read', 'the-admin', '{}', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', 3, '2026-12-31 03:32:20.565252+00', 'payment_refused', 'the-cashier', '{"reference": {"to": "second-charge", "from": null}}', 2, 'refused_payment', 'tea', 3, 300, 'CNY', 'second-charge', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', 4, '2026-12-31 03:32:20.674872+00', 'redeemed', 'till:01a2ca27-da98-7258-9791-08cf63ed5fd1', '{"redeemed": {"to": 1, "from": 0}, "reference": {"to": "mistake", "from": null}}', 0, 'redemption', 'tea', 1, 100, 'CNY', 'mistake', 'bund', 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', 5, '2026-12-31 03:32:20.739386+00', 'redemption_undone', 'till:01a2ca27-da98-7258-9791-08cf63ed5fd1', '{"redeemed": {"to": 0, "from": 1}}', 0, 'undo', 'tea', 1, 100, 'CNY', 'mistake', 'bund', 0, 4, false);
INSERT INTO released.order_history VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', 6, '2026-12-31 03:32:20.752277+00', 'redeemed', 'till:01a2ca27-da98-7258-9791-08cf63ed5fd1', '{"redeemed": {"to": 1, "from": 0}, "reference": {"to": "receipt-1", "from": null}}', 0, 'redemption', 'tea', 1, 100, 'CNY', 'receipt-1', 'bund', 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', 7, '2026-12-31 03:32:20.805421+00', 'partly_refunded', 'the-cashier', '{"reason": {"to": "Spilt", "from": null}, "refunded": {"to": 1, "from": 0}, "reference": {"to": "return-1", "from": null}, "refunded_at": {"to": "2026-12-31T03:32:20.805421Z", "from": null}}', 0, 'refund', 'tea', 1, 100, 'CNY', 'return-1', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', 8, '2026-12-31 03:32:21.08111+00', 'code_replaced', 'ann', '{}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2ca27-e260-73ef-a5a2-96ddf2d37977', 3, '2026-12-31 03:32:21.307492+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-31T03:32:21.307492Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}', 0, 'payment', 'tea', 1, 100, 'CNY', 'charge', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2ca27-e260-73ef-a5a2-96ddf2d37977', 3, '2026-12-31 03:32:21.417051+00', 'code_read', 'the-admin', '{}', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2ca27-e260-73ef-a5a2-96ddf2d37977', 4, '2026-12-31 03:32:21.486114+00', 'refunded', 'the-cashier', '{"status": {"to": "refunded", "from": "paid"}, "refunded": {"to": 1, "from": 0}, "refunded_at": {"to": "2026-12-31T03:32:21.486114Z", "from": null}}', 0, 'refund', 'tea', 1, 100, 'CNY', 'charge', NULL, 1, NULL, false);
INSERT INTO released.order_history VALUES ('01a2ca27-e6fd-71b7-8617-a996720b01de', 3, '2026-12-31 03:32:22.556919+00', 'cancelled', 'the-admin', '{"status": {"to": "cancelled", "from": "confirmed"}}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2ca27-e6fd-71b7-8617-a996720b01de', 4, '2026-12-31 03:32:22.556919+00', 'updated', 'the-admin', '{}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2ca27-fcfd-757a-8841-2717d1b40b1f', 3, '2026-12-31 03:32:28.099686+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-31T03:32:28.099686Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}', 0, 'payment', 'flood', 1, 500, 'CNY', 'charge', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2ca27-fcfd-757a-8841-2717d1b40b1f', 3, '2026-12-31 03:32:28.128407+00', 'code_read', 'the-admin', '{}', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2ca27-fda1-7182-a388-6c1d91f46a8f', 3, '2026-12-31 03:32:28.271811+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-31T03:32:28.271811Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}', 0, 'payment', 'rehearsal', 1, 500, 'CNY', 'charge', NULL, 0, NULL, true);
INSERT INTO released.order_history VALUES ('01a2ca27-fda1-7182-a388-6c1d91f46a8f', 3, '2026-12-31 03:32:28.294568+00', 'code_read', 'the-admin', '{}', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2ca27-fe1a-713c-8ecf-b45b819a6516', 3, '2026-12-31 03:32:28.720675+00', 'cancelled', NULL, '{"reason": {"to": "The voucher was cancelled", "from": null}, "status": {"to": "cancelled", "from": "confirmed"}}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.orders VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', '2026-12-31 03:32:19.450676+00', '2026-12-31 03:32:19.62505+00', '2026-12-31 03:32:21.08111+00', NULL, '2026-12-31 03:32:19.888807+00', 8, 'paid', 'tea', 'ann', 'charge', 3, 1, 1, 'purchase', 100, 'CNY', false, 1, '2026-12-31 03:32:20.805421+00');
INSERT INTO released.orders VALUES ('01a2ca27-e43e-715e-b60d-85f0fb8ef12a', '2026-12-31 03:32:21.68979+00', '2026-12-31 03:32:21.804699+00', '2026-12-31 03:32:21.804699+00', NULL, NULL, 2, 'confirmed', 'tea', 'bob', NULL, 1, 0, 0, 'purchase', 100, 'CNY', false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2ca27-e632-7433-a569-5bf55ba05bb1', '2026-12-31 03:32:22.18434+00', '2026-12-31 03:32:22.292687+00', '2026-12-31 03:32:22.292687+00', NULL, NULL, 2, 'confirmed', 'small', 'cat', NULL, 1, 0, 0, 'purchase', NULL, NULL, false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2ca27-e6fd-71b7-8617-a996720b01de', '2026-12-31 03:32:22.39766+00', '2026-12-31 03:32:22.4568+00', '2026-12-31 03:32:22.556919+00', NULL, NULL, 4, 'cancelled', 'small', 'erased:8215bd3b024c87b90a6603ef34bd30f9', NULL, 1, 0, 0, 'purchase', NULL, NULL, false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2ca27-fc42-769c-9078-45d879f7bd28', '2026-12-31 03:32:27.827948+00', '2026-12-31 03:32:27.960107+00', '2026-12-31 03:32:27.960107+00', NULL, NULL, 2, 'confirmed', 'gala', 'dan', NULL, 1, 0, 0, 'line', NULL, NULL, false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2ca27-fcfd-757a-8841-2717d1b40b1f', '2026-12-31 03:32:28.024154+00', '2026-12-31 03:32:28.074448+00', '2026-12-31 03:32:28.099686+00', '2026-12-31 04:02:28.074448+00', '2026-12-31 03:32:28.099686+00', 3, 'paid', 'flood', 'fay', 'charge', 1, 0, 0, 'purchase', 500, 'CNY', false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2ca27-fda1-7182-a388-6c1d91f46a8f', '2026-12-31 03:32:28.188776+00', '2026-12-31 03:32:28.258988+00', '2026-12-31 03:32:28.271811+00', '2026-12-31 04:02:28.258988+00', '2026-12-31 03:32:28.271811+00', 3, 'paid', 'rehearsal', 'fay', 'charge', 1, 0, 0, 'purchase', 500, 'CNY', true, 0, NULL);
INSERT INTO released.orders VALUES ('01a2ca27-fe1a-713c-8ecf-b45b819a6516', '2026-12-31 03:32:28.311824+00', '2026-12-31 03:32:28.345821+00', '2026-12-31 03:32:28.720675+00', '2026-12-31 04:02:28.345821+00', NULL, 3, 'cancelled', 'flood', 'gus', NULL, 1, 0, 0, 'purchase', 500, 'CNY', false, 0, NULL);
INSERT INTO released.outbox OVERRIDING SYSTEM VALUE VALUES (43009, '2026-12-31 03:32:29.870054+00', 6, NULL, NULL, 1, '{01a2ca28-042f-74cb-8dac-2c72529e8551}', '{seckill.order.reserved}', '{01a2ca28-042f-74cb-8dac-2c72529e8551}', '{"{\"id\":\"01a2ca28-042f-74cb-8dac-2c72529e8551\",\"voucher_id\":\"tea\",\"user_id\":\"reserved\",\"status\":\"reserved\",\"version\":1,\"created_at\":\"2026-12-31T03:32:29.870466Z\",\"updated_at\":\"2026-12-31T03:32:29.870466Z\",\"quantity\":1,\"price\":{\"amount\":100,\"currency\":\"CNY\"},\"total_price\":{\"amount\":100,\"currency\":\"CNY\"},\"redeemed\":0,\"refunded\":0,\"written_off\":0,\"source\":\"purchase\",\"test\":false}"}', '{"2026-12-31 03:32:29.870466+00"}', '{00-6dc48086b698d22d577752d78162f812-4ea43c3b16de037d-00}', '{NULL}');
INSERT INTO released.outbox OVERRIDING SYSTEM VALUE VALUES (44033, '2026-12-31 03:32:29.881555+00', 3, NULL, 'the-admin', 1, '{01a2ca28-043d-7287-984f-7e2ea4b3f9ba}', '{seckill.voucher.updated}', '{tea}', '{"{\"id\":\"tea\",\"name\":\"Green tea\",\"total\":10,\"paused\":false,\"line_pay_within_seconds\":3600,\"price\":{\"amount\":100,\"currency\":\"CNY\"},\"metadata\":{},\"max_quantity\":3,\"max_rebuys\":1,\"listed\":true,\"stores\":[\"airport\",\"bund\"],\"redeem_from\":\"2001-01-01T00:00:00Z\",\"line\":\"off\",\"one_per\":[],\"test\":false,\"available\":5,\"written_off\":1,\"state\":\"open\",\"version\":8,\"created_at\":\"2026-12-31T03:32:19.117477Z\",\"server_time\":\"2026-12-31T03:32:29.884921Z\"}"}', '{"2026-12-31 03:32:29.884921+00"}', '{00-52337a246108128391e9816de81504e5-a34e219ac175d4f0-00}', '{NULL}');
INSERT INTO released.outbox_floor VALUES (true, 5330473795330005745, 41985, '{}');
INSERT INTO released.person_key VALUES (true, '8cd69847-38df-4ac9-89c1-af14653e42d680dbb5e5-2092-40dc-8598-b5644bba2f3c');
INSERT INTO released.persons VALUES ('cfbbf17d-0bf2-dd72-5805-9b68fddd5d6e', false, 'small', 'cat');
INSERT INTO released.persons VALUES ('cd1557cf-d2c0-fe68-ba27-db9771ab30a1', true, 'small', 'erased:8215bd3b024c87b90a6603ef34bd30f9');
INSERT INTO released.quota VALUES ('gala', 7, 0, 1, '2026-12-31 03:32:27.651392+00', NULL, false, '2026-12-31 03:32:27.850858+00', '2026-12-31 03:32:42.777402+00', true, 0, 0, 0, false, 'draw', 'drand:7e577e577e577e577e577e577e577e577e577e577e577e577e577e577e577e57:49344005', 'drawn', '{2}', 3, 0, 3, NULL, NULL, NULL, '-infinity', NULL, NULL, NULL, NULL, false);
INSERT INTO released.quota VALUES ('large', 1, 5, 0, NULL, NULL, false, '2026-12-31 03:32:22.066345+00', '2026-12-31 03:32:37.05129+00', true, 0, 0, 0, false, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, 'shoe', NULL, false);
INSERT INTO released.quota VALUES ('small', 5, 4, 2, NULL, NULL, false, '2026-12-31 03:32:22.603666+00', '2026-12-31 03:32:36.943162+00', true, 0, 0, 1, false, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, 'shoe', NULL, false);
INSERT INTO released.quota VALUES ('rehearsal', 2, 1, 1, NULL, NULL, false, '2026-12-31 03:32:28.199646+00', '2026-12-31 03:32:43.154522+00', true, 0, 0, 0, false, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, NULL, NULL, false);
INSERT INTO released.quota VALUES ('flood', 5, 1, 2, NULL, NULL, false, '2026-12-31 03:32:28.733024+00', '2026-12-31 03:32:42.979106+00', true, 0, 0, 0, true, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, NULL, '2026-12-31 03:32:28.372687+00', false);
INSERT INTO released.quota VALUES ('tea', 8, 5, 4, NULL, NULL, false, '2026-12-31 03:32:29.887094+00', '2026-12-31 03:32:44.874526+00', true, 2, 1, 0, false, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, NULL, NULL, false);
INSERT INTO released.replaced_codes VALUES ('79CX9Y3A4V4X9FYC', '01a2ca27-db7c-75af-a1b1-143da827dc02');
INSERT INTO released.reservations VALUES ('01a2ca27-db7c-75af-a1b1-143da827dc02', 1, '2026-12-31 03:32:19.450676+00', 'tea', 'ann', NULL, NULL, NULL, 3, 0, 0, 'purchase', NULL, 100, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2ca27-e260-73ef-a5a2-96ddf2d37977', 2, '2026-12-31 03:32:21.210879+00', 'tea', 'bob', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 100, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2ca27-e43e-715e-b60d-85f0fb8ef12a', 3, '2026-12-31 03:32:21.68979+00', 'tea', 'bob', NULL, NULL, NULL, 1, 1, 1, 'purchase', '01a2ca27-e260-73ef-a5a2-96ddf2d37977', 100, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2ca27-e632-7433-a569-5bf55ba05bb1', 1, '2026-12-31 03:32:22.18434+00', 'small', 'cat', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, NULL, NULL, false);
INSERT INTO released.reservations VALUES ('01a2ca27-e6fd-71b7-8617-a996720b01de', 2, '2026-12-31 03:32:22.39766+00', 'small', 'erased:8215bd3b024c87b90a6603ef34bd30f9', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, NULL, NULL, false);
INSERT INTO released.reservations VALUES ('01a2ca27-fc42-769c-9078-45d879f7bd28', 1, '2026-12-31 03:32:27.827948+00', 'gala', 'dan', NULL, NULL, NULL, 1, 0, 0, 'line', NULL, NULL, NULL, false);
INSERT INTO released.reservations VALUES ('01a2ca27-fcfd-757a-8841-2717d1b40b1f', 1, '2026-12-31 03:32:28.024154+00', 'flood', 'fay', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 500, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2ca27-fda1-7182-a388-6c1d91f46a8f', 1, '2026-12-31 03:32:28.188776+00', 'rehearsal', 'fay', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 500, 'CNY', true);
INSERT INTO released.reservations VALUES ('01a2ca27-fe1a-713c-8ecf-b45b819a6516', 2, '2026-12-31 03:32:28.311824+00', 'flood', 'gus', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 500, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2ca28-042f-74cb-8dac-2c72529e8551', 4, '2026-12-31 03:32:29.870466+00', 'tea', 'reserved', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 100, 'CNY', false);
INSERT INTO released.roles_seen VALUES ('relay', '2026-12-31 03:32:28.181236+00');
INSERT INTO released.roles_seen VALUES ('reconciler', '2026-12-31 03:32:28.245323+00');
INSERT INTO released.roles_seen VALUES ('consumer', '2026-12-31 03:32:28.37866+00');
INSERT INTO released.tills VALUES ('01a2ca27-da63-71bf-afde-c4bdc589981d', 'Never paired', 'airport', '\xacb59d2d06f89ea7431aaa5b4ee786cb3551cf6d1df50e40b9d9f5662f140042', NULL, '2026-12-31 03:32:19.176892+00', NULL, NULL, NULL);
INSERT INTO released.tills VALUES ('01a2ca27-da77-75b5-be20-a20bdce71768', 'Revoked', 'bund', NULL, NULL, '2026-12-31 03:32:19.197101+00', NULL, NULL, '2026-12-31 03:32:19.214848+00');
INSERT INTO released.tills VALUES ('01a2ca27-da98-7258-9791-08cf63ed5fd1', 'Front desk', 'bund', NULL, '\x7268614ec5d74e9d0fbe619efa6c93408dc15af38996042e040226957231410c', '2026-12-31 03:32:19.224339+00', '2026-12-31 03:32:19.301002+00', '2026-12-31 03:32:20.580507+00', NULL);
INSERT INTO released.voucher_history VALUES ('tea', 1, 1, '2026-12-31 03:32:19.137369+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Tea", "from": null}, "test": {"to": false, "from": null}, "price": {"to": {"amount": 100, "currency": "CNY"}, "from": null}, "total": {"to": 10, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "stores": {"to": ["airport", "bund"], "from": null}, "one_per": {"to": [], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 1, "from": null}, "redeem_from": {"to": "2001-01-01T00:00:00Z", "from": null}, "max_quantity": {"to": 3, "from": null}, "line_pay_within_seconds": {"to": 3600, "from": null}}');
INSERT INTO released.voucher_history VALUES ('small', 1, 1, '2026-12-31 03:32:21.978156+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": false, "from": null}, "group": {"to": "shoe", "from": null}, "total": {"to": 5, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": ["phone_number"], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 0, "from": null}, "max_quantity": {"to": 1, "from": null}}');
INSERT INTO released.voucher_history VALUES ('large', 1, 1, '2026-12-31 03:32:22.067912+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": false, "from": null}, "group": {"to": "shoe", "from": null}, "total": {"to": 5, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": ["phone_number"], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 0, "from": null}, "max_quantity": {"to": 1, "from": null}}');
INSERT INTO released.voucher_history VALUES ('gala', 1, 1, '2026-12-31 03:32:22.680537+00', 'created', 'the-admin', '{"line": {"to": "draw", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": false, "from": null}, "total": {"to": 1, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": [], "from": null}, "metadata": {"to": {}, "from": null}, "starts_at": {"to": "2026-12-31T03:32:27.651392Z", "from": null}, "max_rebuys": {"to": 0, "from": null}, "seed_source": {"to": "drand:7e577e577e577e577e577e577e577e577e577e577e577e577e577e577e577e57:49344005", "from": null}, "max_quantity": {"to": 1, "from": null}}');
INSERT INTO released.voucher_history VALUES ('gala', 5, 1, '2026-12-31 03:32:27.767459+00', 'drawn', 'the-admin', '{"seed": {"to": "8185c00a5410b173f4fc55f25a17eac9a9618cbe26b914aca56bfa2293888ec0", "from": null}}');
INSERT INTO released.voucher_history VALUES ('flood', 1, 1, '2026-12-31 03:32:27.997323+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": false, "from": null}, "price": {"to": {"amount": 500, "currency": "CNY"}, "from": null}, "total": {"to": 2, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": [], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 0, "from": null}, "max_quantity": {"to": 1, "from": null}, "pay_within_seconds": {"to": 1800, "from": null}, "line_pay_within_seconds": {"to": 86400, "from": null}}');
INSERT INTO released.voucher_history VALUES ('rehearsal', 1, 1, '2026-12-31 03:32:28.156627+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": true, "from": null}, "price": {"to": {"amount": 500, "currency": "CNY"}, "from": null}, "total": {"to": 2, "from": null}, "listed": {"to": false, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": [], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 0, "from": null}, "max_quantity": {"to": 1, "from": null}, "pay_within_seconds": {"to": 1800, "from": null}, "line_pay_within_seconds": {"to": 86400, "from": null}}');
INSERT INTO released.voucher_history VALUES ('flood', 4, 1, '2026-12-31 03:32:28.372687+00', 'cancelled', 'the-admin', '{"reason": {"to": "No supplier", "from": null}, "cancelled_at": {"to": "2026-12-31T03:32:28.372687Z", "from": null}}');
INSERT INTO released.voucher_history VALUES ('tea', 8, 2, '2026-12-31 03:32:29.884921+00', 'updated', 'the-admin', '{"name": {"to": "Green tea", "from": "Tea"}}');
INSERT INTO released.voucher_stock VALUES ('large', 5, 0, 0, 0, 0, 0);
INSERT INTO released.voucher_stock VALUES ('small', 4, 2, 2, 2, 0, 0);
INSERT INTO released.voucher_stock VALUES ('gala', 0, 1, 1, 1, 0, 0);
INSERT INTO released.voucher_stock VALUES ('rehearsal', 1, 1, 1, 1, 0, 0);
INSERT INTO released.voucher_stock VALUES ('flood', 1, 2, 2, 2, 0, 0);
INSERT INTO released.voucher_stock VALUES ('tea', 6, 3, 3, 3, 0, 2);
INSERT INTO released.vouchers VALUES ('small', 'Half price', 5, 1, '2026-12-31 03:32:21.943162+00', true, '{"test": false, "one_per": ["phone_number"], "metadata": {}, "max_rebuys": 0, "max_quantity": 1}');
INSERT INTO released.vouchers VALUES ('large', 'Half price', 5, 1, '2026-12-31 03:32:22.05129+00', true, '{"test": false, "one_per": ["phone_number"], "metadata": {}, "max_rebuys": 0, "max_quantity": 1}');
INSERT INTO released.vouchers VALUES ('gala', 'Half price', 1, 1, '2026-12-31 03:32:22.674819+00', true, '{"test": false, "one_per": [], "metadata": {}, "max_rebuys": 0, "max_quantity": 1}');
INSERT INTO released.vouchers VALUES ('flood', 'Half price', 2, 1, '2026-12-31 03:32:27.979106+00', true, '{"test": false, "price": {"amount": 500, "currency": "CNY"}, "one_per": [], "metadata": {}, "max_rebuys": 0, "max_quantity": 1, "pay_within_seconds": 1800, "line_pay_within_seconds": 86400}');
INSERT INTO released.vouchers VALUES ('rehearsal', 'Half price', 2, 1, '2026-12-31 03:32:28.154522+00', false, '{"test": true, "price": {"amount": 500, "currency": "CNY"}, "one_per": [], "metadata": {}, "max_rebuys": 0, "max_quantity": 1, "pay_within_seconds": 1800, "line_pay_within_seconds": 86400}');
INSERT INTO released.vouchers VALUES ('tea', 'Green tea', 10, 2, '2026-12-31 03:32:19.117477+00', true, '{"test": false, "price": {"amount": 100, "currency": "CNY"}, "stores": ["airport", "bund"], "one_per": [], "metadata": {}, "max_rebuys": 1, "redeem_from": "2001-01-01T00:00:00Z", "max_quantity": 3, "line_pay_within_seconds": 3600}');
INSERT INTO released.webhook_failures VALUES ('01a2ca27-d9e1-7695-bf32-3520fb2edd79', '01a2ca27-e0c7-7680-a56c-5f75e9c372c5', 'seckill.order.partly_refunded', '2026-12-31 03:32:20.805421+00', '{"confirmed_at":"2026-12-31T03:32:19.62505Z","created_at":"2026-12-31T03:32:19.450676Z","id":"01a2ca27-db7c-75af-a1b1-143da827dc02","paid_at":"2026-12-31T03:32:19.888807Z","payment_reference":"charge","price":{"amount":100,"currency":"CNY"},"quantity":3,"redeemed":1,"refunded":1,"refunded_at":"2026-12-31T03:32:20.805421Z","source":"purchase","status":"paid","test":false,"total_price":{"amount":300,"currency":"CNY"},"updated_at":"2026-12-31T03:32:20.805421Z","version":7,"voucher_id":"tea","written_off":1}', 'ann', '00-dd332884f3145cb4decfb27764700d54-0e2b387cc646c72f-00', NULL, '2026-12-31 03:32:21.052514+00', 7, 'the endpoint answered 500 Internal Server Error', 7, '2026-12-31 03:32:32.783459+00', NULL);
INSERT INTO released.webhooks VALUES ('01a2ca27-d9e1-7695-bf32-3520fb2edd79', '2026-12-31 03:32:19.081431+00', 'http://127.0.0.1:37889/hook', '{seckill.order.partly_refunded}', 'whsec_lTElX+Llw6EDUtjhdDriDbZ9ihNITq8djfxlZifwbqk=', '{"whsec_wo/FZ6VZUgDmUzaJ0Osr2mBoY1I5/MBHTtHXOcCCWKk=": "2027-01-01T03:32:19.097677+00:00"}', 'paused', 2, NULL, NULL, '2026-12-31 03:32:29.434101+00', '[{"end": 6, "next": 6, "topic": "released.orders.v1", "newest_ms": 1798687942641, "partition": 0}, {"end": 10, "next": 10, "topic": "released.orders.v1", "newest_ms": 1798687941920, "partition": 1}, {"end": 15, "next": 15, "topic": "released.orders.v1", "newest_ms": 1798687948781, "partition": 2}, {"end": 0, "next": 0, "topic": "released.vouchers.v1", "newest_ms": 1798687339081, "partition": 0}, {"end": 5, "next": 5, "topic": "released.vouchers.v1", "newest_ms": 1798687948187, "partition": 1}, {"end": 5, "next": 5, "topic": "released.vouchers.v1", "newest_ms": 1798687948381, "partition": 2}, {"end": 0, "next": 0, "topic": "released.entries.v1", "newest_ms": 1798687339081, "partition": 0}, {"end": 2, "next": 2, "topic": "released.entries.v1", "newest_ms": 1798687943011, "partition": 1}, {"end": 1, "next": 1, "topic": "released.entries.v1", "newest_ms": 1798687942879, "partition": 2}]', NULL, 1, '2026-12-31 03:32:20.98714+00', NULL, 1, 0, 0, NULL, 'the endpoint answered 500 Internal Server Error', '2026-12-31 03:32:29.413678+00');
SELECT pg_catalog.setval('released.outbox_id_seq', 44033, true);
SELECT pg_catalog.setval('released.stale_copies_id_seq', 1, true);
ALTER TABLE ONLY released.barrier
    ADD CONSTRAINT barrier_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY released.blocks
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
ALTER TABLE ONLY released.group_claims
    ADD CONSTRAINT group_claims_pkey PRIMARY KEY (user_id, group_id);
ALTER TABLE ONLY released.groups
    ADD CONSTRAINT groups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.halts
    ADD CONSTRAINT halts_pkey PRIMARY KEY (until);
ALTER TABLE ONLY released.heartbeat
    ADD CONSTRAINT heartbeat_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY released.loss_check
    ADD CONSTRAINT loss_check_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY released.migration_steps
    ADD CONSTRAINT migration_steps_pkey PRIMARY KEY (version, name);
ALTER TABLE ONLY released.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY released.orders
    ADD CONSTRAINT one_order_per_buyer UNIQUE (user_id, voucher_id);
ALTER TABLE ONLY released.reservations
    ADD CONSTRAINT one_reservation_per_seq UNIQUE (voucher_id, seq);
ALTER TABLE ONLY released.order_history
    ADD CONSTRAINT order_history_by_place PRIMARY KEY (order_id, version, note);
ALTER TABLE ONLY released.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.outbox_floor
    ADD CONSTRAINT outbox_floor_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY released.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.overdue_reservations
    ADD CONSTRAINT overdue_reservations_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY released.person_key
    ADD CONSTRAINT person_key_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY released.persons
    ADD CONSTRAINT persons_pkey PRIMARY KEY (hash, voucher_id);
ALTER TABLE ONLY released.quota
    ADD CONSTRAINT quota_pkey PRIMARY KEY (voucher_id);
ALTER TABLE released.orders
    ADD CONSTRAINT redeemed_at_most_once CHECK (((redeemed >= 0) AND ((redeemed + refunded) <= quantity))) NOT VALID;
ALTER TABLE ONLY released.replaced_codes
    ADD CONSTRAINT replaced_codes_pkey PRIMARY KEY (code);
ALTER TABLE ONLY released.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY released.roles_seen
    ADD CONSTRAINT roles_seen_pkey PRIMARY KEY (role);
ALTER TABLE ONLY released.stale_copies
    ADD CONSTRAINT stale_copies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.tills
    ADD CONSTRAINT tills_key_hash_key UNIQUE (key_hash);
ALTER TABLE ONLY released.tills
    ADD CONSTRAINT tills_pairing_hash_key UNIQUE (pairing_hash);
ALTER TABLE ONLY released.tills
    ADD CONSTRAINT tills_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.voucher_history
    ADD CONSTRAINT voucher_history_pkey PRIMARY KEY (voucher_id, version);
ALTER TABLE ONLY released.voucher_stock
    ADD CONSTRAINT voucher_stock_pkey PRIMARY KEY (voucher_id);
ALTER TABLE ONLY released.vouchers
    ADD CONSTRAINT vouchers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.webhook_failures
    ADD CONSTRAINT webhook_failures_pkey PRIMARY KEY (webhook_id, event_id);
ALTER TABLE ONLY released.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX all_by_age ON released.vouchers USING btree (created_at, id) WHERE (total >= 0);
CREATE INDEX blocks_by_end ON released.blocks USING btree (until) WHERE (until IS NOT NULL);
CREATE UNIQUE INDEX entries_by_place ON released.entries USING btree (voucher_id, place) WHERE (place > 0);
CREATE UNIQUE INDEX entries_by_ticket ON released.entries USING btree (voucher_id, ticket) WHERE (ticket IS NOT NULL);
CREATE INDEX entries_waiting ON released.entries USING btree (voucher_id, quantity, place) WHERE ((status = 'waiting'::text) AND (place IS NOT NULL));
CREATE INDEX former_orders_by_voucher ON released.former_orders USING btree (voucher_id, status, created_at, id) WHERE (version > 1);
CREATE INDEX former_orders_of_payment ON released.former_orders USING btree (payment_reference, status, created_at, id) WHERE (payment_reference IS NOT NULL);
CREATE INDEX journal_by_reference ON released.order_history USING btree (reference, movement, at, order_id, version, note) WHERE (reference IS NOT NULL);
CREATE INDEX journal_by_store ON released.order_history USING btree (store, movement, at, order_id, version, note) WHERE (store IS NOT NULL);
CREATE INDEX journal_by_store_and_voucher ON released.order_history USING btree ((((store || ' '::text) || voucher_id)), movement, at, order_id, version, note) WHERE (((store || ' '::text) || voucher_id) IS NOT NULL);
CREATE INDEX journal_by_time ON released.order_history USING btree (movement, at, order_id, version, note) WHERE (NOT test);
CREATE INDEX journal_by_voucher ON released.order_history USING btree (voucher_id, movement, at, order_id, version, note) WHERE (voucher_id IS NOT NULL);
CREATE INDEX listed_by_age ON released.vouchers USING btree (created_at, id) WHERE ((total >= 0) AND listed);
CREATE INDEX listed_by_id ON released.vouchers USING btree (id) WHERE ((total >= 0) AND listed);
CREATE UNIQUE INDEX one_reservation_per_attempt ON released.reservations USING btree (user_id, voucher_id, attempt);
CREATE INDEX order_history_by_actor ON released.order_history USING btree (actor) WHERE (actor IS NOT NULL);
CREATE INDEX orders_by_deadline ON released.orders USING btree (pay_by) WHERE ((status = 'confirmed'::text) AND (pay_by IS NOT NULL));
CREATE INDEX orders_by_voucher ON released.orders USING btree (voucher_id, status, created_at, id) WHERE (version > 1);
CREATE INDEX orders_of_payment ON released.orders USING btree (payment_reference, status, created_at, id) WHERE (payment_reference IS NOT NULL);
CREATE INDEX outbox_by_staff ON released.outbox USING btree (staff) WHERE (staff IS NOT NULL);
CREATE INDEX outbox_parked ON released.outbox USING btree ((keys[1]), id) WHERE (parked_reason IS NOT NULL);
CREATE INDEX overdue_by_time ON released.overdue_reservations USING btree (due_at);
CREATE INDEX overdue_by_voucher ON released.overdue_reservations USING btree (voucher_id, seq);
CREATE INDEX persons_by_user ON released.persons USING btree (user_id, voucher_id);
CREATE INDEX persons_erased ON released.persons USING btree (voucher_id) WHERE is_erased;
CREATE INDEX quota_awake ON released.quota USING btree (awake_until);
CREATE INDEX quota_by_end ON released.quota USING btree (COALESCE(ends_at, 'infinity'::timestamp with time zone));
CREATE INDEX quota_by_group ON released.quota USING btree (group_id) WHERE (group_id IS NOT NULL);
CREATE INDEX quota_by_start ON released.quota USING btree (starts_at) WHERE (starts_at IS NOT NULL);
CREATE INDEX quota_group_draws ON released.quota USING btree (group_id, starts_at, voucher_id) WHERE ((group_id IS NOT NULL) AND (line = 'draw'::text) AND ((line_due_at IS NOT NULL) OR paused));
CREATE INDEX quota_line_due ON released.quota USING btree (line_due_at) WHERE (line_due_at IS NOT NULL);
CREATE INDEX quota_owing_news ON released.quota USING btree (voucher_id) WHERE owes_back_in_stock;
CREATE INDEX quota_unchecked ON released.quota USING btree (voucher_id) WHERE unchecked;
CREATE INDEX quota_with_stale_orders ON released.quota USING btree (cancelled_at) WHERE has_stale_orders;
CREATE INDEX real_former_orders_by_status ON released.former_orders USING btree (status, created_at, id) WHERE ((version > 1) AND (NOT test));
CREATE INDEX real_orders_by_status ON released.orders USING btree (status, created_at, id) WHERE ((version > 1) AND (NOT test));
CREATE INDEX resting_by_age ON released.quota USING btree (rest_phase, rest_listed, rest_created_at, ((voucher_id || ''::text))) WHERE ((NOT unchecked) AND (rest_phase IS NOT NULL));
CREATE INDEX resting_by_end ON released.quota USING btree (rest_until) WHERE ((NOT unchecked) AND (rest_until < 'infinity'::timestamp with time zone));
CREATE INDEX resting_by_id ON released.quota USING btree (rest_phase, rest_listed, ((voucher_id || ''::text))) WHERE ((NOT unchecked) AND (rest_phase IS NOT NULL));
CREATE INDEX voucher_history_by_actor ON released.voucher_history USING btree (actor) WHERE (actor IS NOT NULL);
CREATE INDEX webhook_failures_by_user ON released.webhook_failures USING btree (user_id);
CREATE INDEX webhook_failures_due ON released.webhook_failures USING btree (webhook_id, next_at) WHERE (next_at IS NOT NULL);
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.barrier FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.blocks FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.codes FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.draw_pages FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.draws FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.entries FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.former_orders FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.group_claims FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.groups FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.halts FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.heartbeat FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.loss_check FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.migration_steps FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.migrations FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.order_history FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.orders FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.outbox FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.outbox_floor FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.overdue_reservations FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.person_key FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.persons FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.quota FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.replaced_codes FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.reservations FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.roles_seen FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.stale_copies FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.tills FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.voucher_history FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.voucher_stock FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.vouchers FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.webhook_failures FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER refuse_earlier_release BEFORE INSERT OR DELETE OR UPDATE ON released.webhooks FOR EACH STATEMENT WHEN (((NULLIF(current_setting('seckill.version'::text, true), ''::text))::integer < 3)) EXECUTE FUNCTION released.refuse_earlier_release();
CREATE TRIGGER wake BEFORE UPDATE OF version, free, taken, starts_at, ends_at, paused ON released.quota FOR EACH ROW WHEN (((new.awake_until < (clock_timestamp() + '00:00:10'::interval)) OR (NOT new.unchecked))) EXECUTE FUNCTION released.wake();
CREATE TRIGGER wake_quota AFTER UPDATE OF stock, confirmed ON released.voucher_stock FOR EACH ROW WHEN ((COALESCE(current_setting('seckill.version'::text, true), ''::text) = ''::text)) EXECUTE FUNCTION released.wake_quota('voucher_id');
CREATE TRIGGER wake_quota AFTER UPDATE OF total, listed, created_at ON released.vouchers FOR EACH ROW WHEN ((COALESCE(current_setting('seckill.version'::text, true), ''::text) = ''::text)) EXECUTE FUNCTION released.wake_quota('id');
ALTER TABLE ONLY released.quota
    ADD CONSTRAINT quota_voucher_id_fkey FOREIGN KEY (voucher_id) REFERENCES released.vouchers(id);
ALTER TABLE ONLY released.voucher_stock
    ADD CONSTRAINT voucher_stock_voucher_id_fkey FOREIGN KEY (voucher_id) REFERENCES released.vouchers(id);
ALTER TABLE ONLY released.webhook_failures
    ADD CONSTRAINT webhook_failures_webhook_id_fkey FOREIGN KEY (webhook_id) REFERENCES released.webhooks(id) ON DELETE CASCADE;
