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
    is_calling_off boolean DEFAULT false NOT NULL,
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
INSERT INTO released.blocks VALUES ('bot', NULL, NULL, '2026-12-30 09:06:12.744977+00', 'buying');
INSERT INTO released.blocks VALUES ('lost-laptop', NULL, NULL, '2026-12-30 09:06:12.756631+00', 'powers');
INSERT INTO released.codes VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', '9R7X4NYCJMHV9PE6');
INSERT INTO released.codes VALUES ('01a2c633-12fd-7710-ab8a-62fb7d3b7763', '3AWV9HDTTDAXMP3H');
INSERT INTO released.codes VALUES ('01a2c633-2af2-7796-8421-87abe158a327', 'FHXNERE7PHDCVJCF');
INSERT INTO released.codes VALUES ('01a2c633-2b8c-748c-a477-f9a4e6d7ceb4', 'WTXPHWXPDJEAXX9R');
INSERT INTO released.draw_pages VALUES ('gala', 0, '{2,3,1}', '{3,1,2}');
INSERT INTO released.draws VALUES ('gala', '7200af8ef0e7201ad16a80d1a2ab82f6c8444b532cea58870d4b8e3c8850e376', '622f3ec7ade4cf6f59eeb5951c58dbda4b5d5184eff8643dd620a1f7859e6d07', '8338eb1e8a953f942a8bb10e506bee9f54b25c5e811868826dda19d084325dfb', '2026-12-30 09:06:11.560611+00', 'a89c0aacbb6d75808f659aaa51dd2c8f51de8f2fb8971bdd7e625e3a7222715c0b2566399df2e9ebd6e044869ce1b924');
INSERT INTO released.entries VALUES ('2026-12-30 09:06:06.580158+00', 3, 2, 1, 1, NULL, NULL, 'waiting', 'gala', '王五');
INSERT INTO released.entries VALUES ('2026-12-30 09:06:06.524708+00', 1, 3, 1, 1, NULL, NULL, 'waiting', 'gala', 'dan');
INSERT INTO released.entries VALUES ('2026-12-30 09:06:06.560396+00', 2, 1, 1, 2, NULL, '01a2c633-2a63-7441-b3fc-d2f0deeb9bcb', 'served', 'gala', 'eve');
INSERT INTO released.former_orders VALUES ('01a2c633-12fd-7710-ab8a-62fb7d3b7763', '2026-12-30 09:06:05.69295+00', '2026-12-30 09:06:05.749389+00', '2026-12-30 09:06:05.880081+00', NULL, '2026-12-30 09:06:05.834685+00', 4, 'refunded', 'tea', 'bob', 'charge', 1, 0, 0, 'purchase', 100, 'CNY', false, 1, '2026-12-30 09:06:05.880081+00');
INSERT INTO released.group_claims VALUES ('01a2c633-148f-726d-9d41-cebd97ae5e76', 'cat', 'shoe');
INSERT INTO released.group_claims VALUES ('01a2c633-1546-721c-b545-b87e851cd384', 'erased:f073708bf0fd1711723b7c57e63eef97', 'shoe');
INSERT INTO released.groups VALUES ('shoe');
INSERT INTO released.halts VALUES ('2026-12-30 09:06:12.766578+00', '2026-12-30 09:06:12.823016+00', 'A drill', false, 'the-admin');
INSERT INTO released.halts VALUES ('2026-12-30 09:06:13.648489+00', 'infinity', 'A move to another server', true, 'the-admin');
INSERT INTO released.heartbeat VALUES (true, '2026-12-30 09:06:13.448818+00', '-infinity', '2026-12-30 09:06:13.448818+00');
INSERT INTO released.loss_check VALUES (true, '2061aa24-fb91-481e-b254-b86ad0e69f907a87451a-baa8-49b6-8c5c-2520a6870927', 237544455823831230, '{}', '-infinity', NULL, NULL, '2026-12-30 09:06:03.454028+00');
INSERT INTO released.migration_steps VALUES (2, 'writer_check', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'writer_check_on_blocks', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'failover', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'heartbeat', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'outbox_floor', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'outbox_bundles', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'sleeping_vouchers', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'limits', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'lines', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'offers', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'waking_by_total', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'reservation_terms', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'order_terms', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'redemptions', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'histories', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'overdue_reservations', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'unchecked_vouchers', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'quota_awake', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'quota_unchecked', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'quota_line_due', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'orders_by_status', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'orders_by_voucher', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'orders_by_payment', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'one_reservation_per_attempt', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'vouchers_by_age', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'blocks_for_good', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (2, 'blocks_by_end', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'status_changes', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'stored_histories', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'voucher_columns', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_columns', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'reservation_columns', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'order_columns', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'draw_columns', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'new_tables', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'reservations_before', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'converted_vouchers', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'last_awake', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'journal', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'booked_history', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'all_by_age', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'listed_by_age', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'listed_by_id', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'resting_by_id', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'resting_by_age', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'resting_by_end', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_owing_news', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_by_start', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_by_group', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_group_draws', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'quota_calling_off', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'outbox_by_staff', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'orders_of_payment', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'real_orders_by_status', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'former_orders_of_payment', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'real_former_orders_by_status', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'order_history_by_place', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_time', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_voucher', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_reference', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_store', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migration_steps VALUES (3, 'journal_by_store_and_voucher', '2026-12-30 09:06:03.200506+00');
INSERT INTO released.migrations VALUES (1, 'V1__sale', '2026-12-30 09:06:03.200506+00', NULL);
INSERT INTO released.migrations VALUES (2, 'V2__finish', '2026-12-30 09:06:03.200506+00', NULL);
INSERT INTO released.migrations VALUES (3, 'V3__hand_over', '2026-12-30 09:06:03.200506+00', NULL);
INSERT INTO released.order_history VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', 3, '2026-12-30 09:06:05.474013+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-30T09:06:05.474013Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}', 0, 'payment', 'tea', 3, 300, 'CNY', 'charge', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', 3, '2026-12-30 09:06:05.516961+00', 'code_read', 'the-admin', '{}', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', 3, '2026-12-30 09:06:05.532702+00', 'payment_refused', 'the-cashier', '{"reference": {"to": "second-charge", "from": null}}', 2, 'refused_payment', 'tea', 3, 300, 'CNY', 'second-charge', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', 4, '2026-12-30 09:06:05.564812+00', 'redeemed', 'till:01a2c633-1119-707d-b4b6-0cacf458d34a', '{"redeemed": {"to": 1, "from": 0}, "reference": {"to": "mistake", "from": null}}', 0, 'redemption', 'tea', 1, 100, 'CNY', 'mistake', 'bund', 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', 5, '2026-12-30 09:06:05.578277+00', 'redemption_undone', 'till:01a2c633-1119-707d-b4b6-0cacf458d34a', '{"redeemed": {"to": 0, "from": 1}}', 0, 'undo', 'tea', 1, 100, 'CNY', 'mistake', 'bund', 0, 4, false);
INSERT INTO released.order_history VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', 6, '2026-12-30 09:06:05.585025+00', 'redeemed', 'till:01a2c633-1119-707d-b4b6-0cacf458d34a', '{"redeemed": {"to": 1, "from": 0}, "reference": {"to": "receipt-1", "from": null}}', 0, 'redemption', 'tea', 1, 100, 'CNY', 'receipt-1', 'bund', 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', 7, '2026-12-30 09:06:05.599944+00', 'partly_refunded', 'the-cashier', '{"reason": {"to": "Spilt", "from": null}, "refunded": {"to": 1, "from": 0}, "reference": {"to": "return-1", "from": null}, "refunded_at": {"to": "2026-12-30T09:06:05.599944Z", "from": null}}', 0, 'refund', 'tea', 1, 100, 'CNY', 'return-1', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', 8, '2026-12-30 09:06:05.671622+00', 'code_replaced', 'ann', '{}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2c633-12fd-7710-ab8a-62fb7d3b7763', 3, '2026-12-30 09:06:05.834685+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-30T09:06:05.834685Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}', 0, 'payment', 'tea', 1, 100, 'CNY', 'charge', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2c633-12fd-7710-ab8a-62fb7d3b7763', 3, '2026-12-30 09:06:05.854579+00', 'code_read', 'the-admin', '{}', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2c633-12fd-7710-ab8a-62fb7d3b7763', 4, '2026-12-30 09:06:05.880081+00', 'refunded', 'the-cashier', '{"status": {"to": "refunded", "from": "paid"}, "refunded": {"to": 1, "from": 0}, "refunded_at": {"to": "2026-12-30T09:06:05.880081Z", "from": null}}', 0, 'refund', 'tea', 1, 100, 'CNY', 'charge', NULL, 1, NULL, false);
INSERT INTO released.order_history VALUES ('01a2c633-1546-721c-b545-b87e851cd384', 3, '2026-12-30 09:06:06.409904+00', 'cancelled', 'the-admin', '{"status": {"to": "cancelled", "from": "confirmed"}}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2c633-1546-721c-b545-b87e851cd384', 4, '2026-12-30 09:06:06.409904+00', 'updated', 'the-admin', '{}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2c633-2af2-7796-8421-87abe158a327', 3, '2026-12-30 09:06:11.901962+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-30T09:06:11.901962Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}', 0, 'payment', 'flood', 1, 500, 'CNY', 'charge', NULL, 0, NULL, false);
INSERT INTO released.order_history VALUES ('01a2c633-2af2-7796-8421-87abe158a327', 3, '2026-12-30 09:06:11.920729+00', 'code_read', 'the-admin', '{}', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2c633-2b8c-748c-a477-f9a4e6d7ceb4', 3, '2026-12-30 09:06:12.063611+00', 'paid', 'the-cashier', '{"status": {"to": "paid", "from": "confirmed"}, "paid_at": {"to": "2026-12-30T09:06:12.063611Z", "from": null}, "payment_reference": {"to": "charge", "from": null}}', 0, 'payment', 'rehearsal', 1, 500, 'CNY', 'charge', NULL, 0, NULL, true);
INSERT INTO released.order_history VALUES ('01a2c633-2b8c-748c-a477-f9a4e6d7ceb4', 3, '2026-12-30 09:06:12.10455+00', 'code_read', 'the-admin', '{}', 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.order_history VALUES ('01a2c633-2c26-73fc-acb6-ab5d5a86f069', 3, '2026-12-30 09:06:12.718992+00', 'cancelled', NULL, '{"reason": {"to": "The voucher was cancelled", "from": null}, "status": {"to": "cancelled", "from": "confirmed"}}', 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO released.orders VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', '2026-12-30 09:06:05.319743+00', '2026-12-30 09:06:05.392498+00', '2026-12-30 09:06:05.671622+00', NULL, '2026-12-30 09:06:05.474013+00', 8, 'paid', 'tea', 'ann', 'charge', 3, 1, 1, 'purchase', 100, 'CNY', false, 1, '2026-12-30 09:06:05.599944+00');
INSERT INTO released.orders VALUES ('01a2c633-13d1-71f6-9269-0231cfb2cd1d', '2026-12-30 09:06:05.904578+00', '2026-12-30 09:06:05.980635+00', '2026-12-30 09:06:05.980635+00', NULL, NULL, 2, 'confirmed', 'tea', 'bob', NULL, 1, 0, 0, 'purchase', 100, 'CNY', false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2c633-148f-726d-9d41-cebd97ae5e76', '2026-12-30 09:06:06.094356+00', '2026-12-30 09:06:06.202079+00', '2026-12-30 09:06:06.202079+00', NULL, NULL, 2, 'confirmed', 'small', 'cat', NULL, 1, 0, 0, 'purchase', NULL, NULL, false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2c633-1546-721c-b545-b87e851cd384', '2026-12-30 09:06:06.275656+00', '2026-12-30 09:06:06.354779+00', '2026-12-30 09:06:06.409904+00', NULL, NULL, 4, 'cancelled', 'small', 'erased:f073708bf0fd1711723b7c57e63eef97', NULL, 1, 0, 0, 'purchase', NULL, NULL, false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2c633-2a63-7441-b3fc-d2f0deeb9bcb', '2026-12-30 09:06:11.661117+00', '2026-12-30 09:06:11.751668+00', '2026-12-30 09:06:11.751668+00', NULL, NULL, 2, 'confirmed', 'gala', 'eve', NULL, 1, 0, 0, 'line', NULL, NULL, false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2c633-2af2-7796-8421-87abe158a327', '2026-12-30 09:06:11.824005+00', '2026-12-30 09:06:11.856211+00', '2026-12-30 09:06:11.901962+00', '2026-12-30 09:36:11.856211+00', '2026-12-30 09:06:11.901962+00', 3, 'paid', 'flood', 'fay', 'charge', 1, 0, 0, 'purchase', 500, 'CNY', false, 0, NULL);
INSERT INTO released.orders VALUES ('01a2c633-2b8c-748c-a477-f9a4e6d7ceb4', '2026-12-30 09:06:11.978205+00', '2026-12-30 09:06:12.024283+00', '2026-12-30 09:06:12.063611+00', '2026-12-30 09:36:12.024283+00', '2026-12-30 09:06:12.063611+00', 3, 'paid', 'rehearsal', 'fay', 'charge', 1, 0, 0, 'purchase', 500, 'CNY', true, 0, NULL);
INSERT INTO released.orders VALUES ('01a2c633-2c26-73fc-acb6-ab5d5a86f069', '2026-12-30 09:06:12.129792+00', '2026-12-30 09:06:12.195212+00', '2026-12-30 09:06:12.718992+00', '2026-12-30 09:36:12.195212+00', NULL, 3, 'cancelled', 'flood', 'gus', NULL, 1, 0, 0, 'purchase', 500, 'CNY', false, 0, NULL);
INSERT INTO released.outbox OVERRIDING SYSTEM VALUE VALUES (44033, '2026-12-30 09:06:13.609841+00', 3, NULL, 'the-admin', 1, '{01a2c633-31fc-7105-acdb-f70508a0aad7}', '{seckill.voucher.updated}', '{tea}', '{"{\"id\":\"tea\",\"name\":\"Green tea\",\"total\":10,\"paused\":false,\"line_pay_within_seconds\":3600,\"price\":{\"amount\":100,\"currency\":\"CNY\"},\"metadata\":{},\"max_quantity\":3,\"max_rebuys\":1,\"listed\":true,\"stores\":[\"airport\",\"bund\"],\"redeem_from\":\"2001-01-01T00:00:00Z\",\"line\":\"off\",\"one_per\":[],\"test\":false,\"available\":5,\"written_off\":1,\"state\":\"open\",\"version\":8,\"created_at\":\"2026-12-30T09:06:05.086807Z\",\"server_time\":\"2026-12-30T09:06:13.620751Z\"}"}', '{"2026-12-30 09:06:13.620751+00"}', '{00-1b316155098354f04ebf37910a5606aa-52ac0c5a4cb0a082-00}', '{NULL}');
INSERT INTO released.outbox OVERRIDING SYSTEM VALUE VALUES (43009, '2026-12-30 09:06:13.545+00', 14, NULL, NULL, 1, '{01a2c633-31ab-7508-b816-22a19c279c46}', '{seckill.order.reserved}', '{01a2c633-31ab-7508-b816-22a19c279c46}', '{"{\"id\":\"01a2c633-31ab-7508-b816-22a19c279c46\",\"voucher_id\":\"tea\",\"user_id\":\"reserved\",\"status\":\"reserved\",\"version\":1,\"created_at\":\"2026-12-30T09:06:13.545807Z\",\"updated_at\":\"2026-12-30T09:06:13.545807Z\",\"quantity\":1,\"price\":{\"amount\":100,\"currency\":\"CNY\"},\"total_price\":{\"amount\":100,\"currency\":\"CNY\"},\"redeemed\":0,\"refunded\":0,\"written_off\":0,\"source\":\"purchase\",\"test\":false}"}', '{"2026-12-30 09:06:13.545807+00"}', '{00-b5da4753242e66c5ba9359f29c104c6e-c47833ec53b33b60-00}', '{NULL}');
INSERT INTO released.outbox_floor VALUES (true, 237544455823831230, 41985, '{}');
INSERT INTO released.person_key VALUES (true, '63eacd13-f5fd-4e31-9cca-37ae31e3e694ee260c2d-952e-4ad5-ab12-bc9fd159a043');
INSERT INTO released.persons VALUES ('f944df48-2261-b820-4cb7-07accceb9bdc', false, 'small', 'cat');
INSERT INTO released.persons VALUES ('6a2333c8-ce7e-f686-e633-e36c69aae616', true, 'small', 'erased:f073708bf0fd1711723b7c57e63eef97');
INSERT INTO released.quota VALUES ('gala', 7, 0, 1, '2026-12-30 09:06:11.471422+00', NULL, false, '2026-12-30 09:06:11.696669+00', '2026-12-30 09:06:26.573396+00', true, 0, 0, 0, false, 'draw', 'drand:7e577e577e577e577e577e577e577e577e577e577e577e577e577e577e577e57:49310817', 'drawn', '{2}', 3, 0, 3, NULL, NULL, NULL, '-infinity', NULL, NULL, NULL, NULL, false);
INSERT INTO released.quota VALUES ('large', 1, 5, 0, NULL, NULL, false, '2026-12-30 09:06:06.056726+00', '2026-12-30 09:06:21.053218+00', true, 0, 0, 0, false, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, 'shoe', NULL, false);
INSERT INTO released.quota VALUES ('small', 5, 4, 2, NULL, NULL, false, '2026-12-30 09:06:06.450058+00', '2026-12-30 09:06:21.036234+00', true, 0, 0, 1, false, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, 'shoe', NULL, false);
INSERT INTO released.quota VALUES ('rehearsal', 2, 1, 1, NULL, NULL, false, '2026-12-30 09:06:11.981768+00', '2026-12-30 09:06:26.941937+00', true, 0, 0, 0, false, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, NULL, NULL, false);
INSERT INTO released.quota VALUES ('flood', 5, 1, 2, NULL, NULL, false, '2026-12-30 09:06:12.730054+00', '2026-12-30 09:06:26.781584+00', true, 0, 0, 0, true, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, NULL, '2026-12-30 09:06:12.288208+00', false);
INSERT INTO released.quota VALUES ('tea', 8, 5, 4, NULL, NULL, false, '2026-12-30 09:06:13.634972+00', '2026-12-30 09:06:28.576258+00', true, 2, 1, 0, false, 'off', NULL, 'open', '{}', 0, 0, 0, NULL, NULL, NULL, '-infinity', NULL, NULL, NULL, NULL, false);
INSERT INTO released.replaced_codes VALUES ('DK7XNY37NTXPM97J', '01a2c633-1188-74ff-86cd-3ad1fea2d783');
INSERT INTO released.reservations VALUES ('01a2c633-1188-74ff-86cd-3ad1fea2d783', 1, '2026-12-30 09:06:05.319743+00', 'tea', 'ann', NULL, NULL, NULL, 3, 0, 0, 'purchase', NULL, 100, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2c633-12fd-7710-ab8a-62fb7d3b7763', 2, '2026-12-30 09:06:05.69295+00', 'tea', 'bob', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 100, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2c633-13d1-71f6-9269-0231cfb2cd1d', 3, '2026-12-30 09:06:05.904578+00', 'tea', 'bob', NULL, NULL, NULL, 1, 1, 1, 'purchase', '01a2c633-12fd-7710-ab8a-62fb7d3b7763', 100, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2c633-148f-726d-9d41-cebd97ae5e76', 1, '2026-12-30 09:06:06.094356+00', 'small', 'cat', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, NULL, NULL, false);
INSERT INTO released.reservations VALUES ('01a2c633-1546-721c-b545-b87e851cd384', 2, '2026-12-30 09:06:06.275656+00', 'small', 'erased:f073708bf0fd1711723b7c57e63eef97', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, NULL, NULL, false);
INSERT INTO released.reservations VALUES ('01a2c633-2a63-7441-b3fc-d2f0deeb9bcb', 1, '2026-12-30 09:06:11.661117+00', 'gala', 'eve', NULL, NULL, NULL, 1, 0, 0, 'line', NULL, NULL, NULL, false);
INSERT INTO released.reservations VALUES ('01a2c633-2af2-7796-8421-87abe158a327', 1, '2026-12-30 09:06:11.824005+00', 'flood', 'fay', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 500, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2c633-2b8c-748c-a477-f9a4e6d7ceb4', 1, '2026-12-30 09:06:11.978205+00', 'rehearsal', 'fay', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 500, 'CNY', true);
INSERT INTO released.reservations VALUES ('01a2c633-2c26-73fc-acb6-ab5d5a86f069', 2, '2026-12-30 09:06:12.129792+00', 'flood', 'gus', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 500, 'CNY', false);
INSERT INTO released.reservations VALUES ('01a2c633-31ab-7508-b816-22a19c279c46', 4, '2026-12-30 09:06:13.545807+00', 'tea', 'reserved', NULL, NULL, NULL, 1, 0, 0, 'purchase', NULL, 100, 'CNY', false);
INSERT INTO released.roles_seen VALUES ('relay', '2026-12-30 09:06:12.127942+00');
INSERT INTO released.roles_seen VALUES ('consumer', '2026-12-30 09:06:12.259391+00');
INSERT INTO released.roles_seen VALUES ('reconciler', '2026-12-30 09:06:12.486724+00');
INSERT INTO released.tills VALUES ('01a2c633-10c6-7076-ae46-1922442a7d72', 'Never paired', 'airport', '\x774f29878fd475d9145cc452b75ac02889702ebaa0d77ca24730f3e9ff33ffec', NULL, '2026-12-30 09:06:05.132996+00', NULL, NULL, NULL);
INSERT INTO released.tills VALUES ('01a2c633-10da-7475-8c61-8944bb019b86', 'Revoked', 'bund', NULL, NULL, '2026-12-30 09:06:05.146786+00', NULL, NULL, '2026-12-30 09:06:05.175756+00');
INSERT INTO released.tills VALUES ('01a2c633-1119-707d-b4b6-0cacf458d34a', 'Front desk', 'bund', NULL, '\x87826359e7857361e0af4055b5883256c588aa734d7c57883ff67e693c82eca4', '2026-12-30 09:06:05.209639+00', '2026-12-30 09:06:05.261674+00', '2026-12-30 09:06:05.540149+00', NULL);
INSERT INTO released.voucher_history VALUES ('tea', 1, 1, '2026-12-30 09:06:05.101198+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Tea", "from": null}, "test": {"to": false, "from": null}, "price": {"to": {"amount": 100, "currency": "CNY"}, "from": null}, "total": {"to": 10, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "stores": {"to": ["airport", "bund"], "from": null}, "one_per": {"to": [], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 1, "from": null}, "redeem_from": {"to": "2001-01-01T00:00:00Z", "from": null}, "max_quantity": {"to": 3, "from": null}, "line_pay_within_seconds": {"to": 3600, "from": null}}');
INSERT INTO released.voucher_history VALUES ('small', 1, 1, '2026-12-30 09:06:06.041815+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": false, "from": null}, "group": {"to": "shoe", "from": null}, "total": {"to": 5, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": ["phone_number"], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 0, "from": null}, "max_quantity": {"to": 1, "from": null}}');
INSERT INTO released.voucher_history VALUES ('large', 1, 1, '2026-12-30 09:06:06.057537+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": false, "from": null}, "group": {"to": "shoe", "from": null}, "total": {"to": 5, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": ["phone_number"], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 0, "from": null}, "max_quantity": {"to": 1, "from": null}}');
INSERT INTO released.voucher_history VALUES ('gala', 1, 1, '2026-12-30 09:06:06.50092+00', 'created', 'the-admin', '{"line": {"to": "draw", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": false, "from": null}, "total": {"to": 1, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": [], "from": null}, "metadata": {"to": {}, "from": null}, "starts_at": {"to": "2026-12-30T09:06:11.471422Z", "from": null}, "max_rebuys": {"to": 0, "from": null}, "seed_source": {"to": "drand:7e577e577e577e577e577e577e577e577e577e577e577e577e577e577e577e57:49310817", "from": null}, "max_quantity": {"to": 1, "from": null}}');
INSERT INTO released.voucher_history VALUES ('gala', 5, 1, '2026-12-30 09:06:11.560611+00', 'drawn', 'the-admin', '{"seed": {"to": "8338eb1e8a953f942a8bb10e506bee9f54b25c5e811868826dda19d084325dfb", "from": null}}');
INSERT INTO released.voucher_history VALUES ('flood', 1, 1, '2026-12-30 09:06:11.787388+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": false, "from": null}, "price": {"to": {"amount": 500, "currency": "CNY"}, "from": null}, "total": {"to": 2, "from": null}, "listed": {"to": true, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": [], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 0, "from": null}, "max_quantity": {"to": 1, "from": null}, "pay_within_seconds": {"to": 1800, "from": null}, "line_pay_within_seconds": {"to": 86400, "from": null}}');
INSERT INTO released.voucher_history VALUES ('rehearsal', 1, 1, '2026-12-30 09:06:11.944361+00', 'created', 'the-admin', '{"line": {"to": "off", "from": null}, "name": {"to": "Half price", "from": null}, "test": {"to": true, "from": null}, "price": {"to": {"amount": 500, "currency": "CNY"}, "from": null}, "total": {"to": 2, "from": null}, "listed": {"to": false, "from": null}, "paused": {"to": false, "from": null}, "one_per": {"to": [], "from": null}, "metadata": {"to": {}, "from": null}, "max_rebuys": {"to": 0, "from": null}, "max_quantity": {"to": 1, "from": null}, "pay_within_seconds": {"to": 1800, "from": null}, "line_pay_within_seconds": {"to": 86400, "from": null}}');
INSERT INTO released.voucher_history VALUES ('flood', 4, 1, '2026-12-30 09:06:12.288208+00', 'cancelled', 'the-admin', '{"reason": {"to": "No supplier", "from": null}, "cancelled_at": {"to": "2026-12-30T09:06:12.288208Z", "from": null}}');
INSERT INTO released.voucher_history VALUES ('tea', 8, 2, '2026-12-30 09:06:13.620751+00', 'updated', 'the-admin', '{"name": {"to": "Green tea", "from": "Tea"}}');
INSERT INTO released.voucher_stock VALUES ('large', 5, 0, 0, 0, 0, 0);
INSERT INTO released.voucher_stock VALUES ('small', 4, 2, 2, 2, 0, 0);
INSERT INTO released.voucher_stock VALUES ('gala', 0, 1, 1, 1, 0, 0);
INSERT INTO released.voucher_stock VALUES ('rehearsal', 1, 1, 1, 1, 0, 0);
INSERT INTO released.voucher_stock VALUES ('flood', 1, 2, 2, 2, 0, 0);
INSERT INTO released.voucher_stock VALUES ('tea', 6, 3, 3, 3, 0, 2);
INSERT INTO released.vouchers VALUES ('small', 'Half price', 5, 1, '2026-12-30 09:06:06.036234+00', true, '{"test": false, "one_per": ["phone_number"], "metadata": {}, "max_rebuys": 0, "max_quantity": 1}');
INSERT INTO released.vouchers VALUES ('large', 'Half price', 5, 1, '2026-12-30 09:06:06.053218+00', true, '{"test": false, "one_per": ["phone_number"], "metadata": {}, "max_rebuys": 0, "max_quantity": 1}');
INSERT INTO released.vouchers VALUES ('gala', 'Half price', 1, 1, '2026-12-30 09:06:06.490429+00', true, '{"test": false, "one_per": [], "metadata": {}, "max_rebuys": 0, "max_quantity": 1}');
INSERT INTO released.vouchers VALUES ('flood', 'Half price', 2, 1, '2026-12-30 09:06:11.781584+00', true, '{"test": false, "price": {"amount": 500, "currency": "CNY"}, "one_per": [], "metadata": {}, "max_rebuys": 0, "max_quantity": 1, "pay_within_seconds": 1800, "line_pay_within_seconds": 86400}');
INSERT INTO released.vouchers VALUES ('rehearsal', 'Half price', 2, 1, '2026-12-30 09:06:11.941937+00', false, '{"test": true, "price": {"amount": 500, "currency": "CNY"}, "one_per": [], "metadata": {}, "max_rebuys": 0, "max_quantity": 1, "pay_within_seconds": 1800, "line_pay_within_seconds": 86400}');
INSERT INTO released.vouchers VALUES ('tea', 'Green tea', 10, 2, '2026-12-30 09:06:05.086807+00', true, '{"test": false, "price": {"amount": 100, "currency": "CNY"}, "stores": ["airport", "bund"], "one_per": [], "metadata": {}, "max_rebuys": 1, "redeem_from": "2001-01-01T00:00:00Z", "max_quantity": 3, "line_pay_within_seconds": 3600}');
INSERT INTO released.webhook_failures VALUES ('01a2c633-1059-7615-845a-7459fae6dc58', '01a2c633-12a0-74a6-9cf6-9da20d003cef', 'seckill.order.partly_refunded', '2026-12-30 09:06:05.599944+00', '{"confirmed_at":"2026-12-30T09:06:05.392498Z","created_at":"2026-12-30T09:06:05.319743Z","id":"01a2c633-1188-74ff-86cd-3ad1fea2d783","paid_at":"2026-12-30T09:06:05.474013Z","payment_reference":"charge","price":{"amount":100,"currency":"CNY"},"quantity":3,"redeemed":1,"refunded":1,"refunded_at":"2026-12-30T09:06:05.599944Z","source":"purchase","status":"paid","test":false,"total_price":{"amount":300,"currency":"CNY"},"updated_at":"2026-12-30T09:06:05.599944Z","version":7,"voucher_id":"tea","written_off":1}', 'ann', '00-ffd0ea41a2626925fbe5f4ac7a06e516-ce53443792b76d59-00', NULL, '2026-12-30 09:06:06.349935+00', 6, 'the endpoint answered 500 Internal Server Error', 6, '2026-12-30 09:06:15.294038+00', NULL);
INSERT INTO released.webhooks VALUES ('01a2c633-1059-7615-845a-7459fae6dc58', '2026-12-30 09:06:05.044849+00', 'http://127.0.0.1:46165/hook', '{seckill.order.partly_refunded}', 'whsec_10MPXS5iCTPZLfPQAE6P5FF3urhRNSsUoubBKaEscTs=', '{"whsec_K7xzcS/eBgZ3SwM+woZAwItU8yWpt4xSHrEIKtnYGco=": "2026-12-31T09:06:05.065101+00:00"}', 'paused', 2, NULL, NULL, '2026-12-30 09:06:13.246881+00', '[{"end": 18, "next": 18, "topic": "released.orders.v1", "newest_ms": 1798621572806, "partition": 0}, {"end": 5, "next": 5, "topic": "released.orders.v1", "newest_ms": 1798621572121, "partition": 1}, {"end": 8, "next": 8, "topic": "released.orders.v1", "newest_ms": 1798621565750, "partition": 2}, {"end": 0, "next": 0, "topic": "released.vouchers.v1", "newest_ms": 1798620965044, "partition": 0}, {"end": 5, "next": 5, "topic": "released.vouchers.v1", "newest_ms": 1798621572005, "partition": 1}, {"end": 5, "next": 5, "topic": "released.vouchers.v1", "newest_ms": 1798621572306, "partition": 2}, {"end": 0, "next": 0, "topic": "released.entries.v1", "newest_ms": 1798620965044, "partition": 0}, {"end": 2, "next": 2, "topic": "released.entries.v1", "newest_ms": 1798621566685, "partition": 1}, {"end": 1, "next": 1, "topic": "released.entries.v1", "newest_ms": 1798621566593, "partition": 2}]', NULL, 1, '2026-12-30 09:06:06.331154+00', NULL, 1, 0, 0, NULL, 'the endpoint answered 500 Internal Server Error', '2026-12-30 09:06:13.240109+00');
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
CREATE INDEX quota_calling_off ON released.quota USING btree (cancelled_at) WHERE is_calling_off;
CREATE INDEX quota_group_draws ON released.quota USING btree (group_id, starts_at, voucher_id) WHERE ((group_id IS NOT NULL) AND (line = 'draw'::text) AND ((line_due_at IS NOT NULL) OR paused));
CREATE INDEX quota_line_due ON released.quota USING btree (line_due_at) WHERE (line_due_at IS NOT NULL);
CREATE INDEX quota_owing_news ON released.quota USING btree (voucher_id) WHERE owes_back_in_stock;
CREATE INDEX quota_unchecked ON released.quota USING btree (voucher_id) WHERE unchecked;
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
