-- pg_dump of a shop that ran 0.1.0, in the namespace that the test replaces with its own.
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
CREATE TABLE released.blocked_users (
    user_id text NOT NULL COLLATE pg_catalog."C",
    until timestamp with time zone,
    reason text,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE released.migrations (
    version integer NOT NULL,
    name character varying(255),
    applied_on character varying(255),
    checksum character varying(255)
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
    CONSTRAINT known_status CHECK ((status = ANY (ARRAY['confirmed'::text, 'paid'::text, 'cancelled'::text, 'expired'::text, 'refunded'::text])))
);
CREATE TABLE released.reservations (
    order_id uuid NOT NULL,
    seq bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    user_id text NOT NULL COLLATE pg_catalog."C",
    traceparent text,
    resends integer,
    resent_at timestamp with time zone
);
CREATE VIEW released.order_details AS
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
    r.seq
   FROM (released.reservations r
     LEFT JOIN released.orders o ON ((o.id = r.order_id)));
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
    parked_reason text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0');
ALTER TABLE released.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME released.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE released.quota (
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    version bigint DEFAULT 1 NOT NULL,
    free bigint NOT NULL,
    taken bigint DEFAULT 0 NOT NULL,
    starts_at timestamp with time zone,
    ends_at timestamp with time zone,
    paused boolean NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT free_never_negative CHECK ((free >= 0)),
    CONSTRAINT starts_before_it_ends CHECK ((starts_at < ends_at))
)
WITH (fillfactor='70');
CREATE TABLE released.vouchers (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    total bigint NOT NULL,
    pay_within_seconds integer,
    revision bigint DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT total_never_negative CHECK ((total >= 0))
);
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
CREATE TABLE released.voucher_stock (
    voucher_id text NOT NULL COLLATE pg_catalog."C",
    stock bigint NOT NULL,
    confirmed bigint DEFAULT 0 NOT NULL,
    highest_seq bigint DEFAULT 0 NOT NULL,
    settled_seq bigint DEFAULT 0 NOT NULL,
    CONSTRAINT stock_never_negative CHECK ((stock >= 0))
)
WITH (fillfactor='70');
INSERT INTO released.blocked_users VALUES ('blocked', NULL, 'a bot', '2026-12-25 19:11:31.48506+00');
INSERT INTO released.migrations VALUES (1, 'sale', '2026-12-25T19:11:24.088552797Z', '8404961916240151648');
INSERT INTO released.orders VALUES ('01a2ae9d-7da7-757e-a409-860e2b6fd8cf', '2026-12-25 19:11:26.630712+00', '2026-12-25 19:11:26.708737+00', '2026-12-25 19:11:27.238944+00', '2026-12-25 19:26:26.708737+00', '2026-12-25 19:11:27.238944+00', 3, 'paid', 'coffee', 'paid', 'charge-1001');
INSERT INTO released.orders VALUES ('01a2ae9d-7e5e-75ce-a92d-74ae0cf98f66', '2026-12-25 19:11:26.808909+00', '2026-12-25 19:11:26.845298+00', '2026-12-25 19:11:27.317017+00', '2026-12-25 19:26:26.845298+00', '2026-12-25 19:11:27.279675+00', 4, 'refunded', 'coffee', 'refunded', 'charge-1001');
INSERT INTO released.orders VALUES ('01a2ae9d-794c-73b9-b990-d28508e86c2e', '2026-12-25 19:11:25.516303+00', '2026-12-25 19:11:26.430975+00', '2026-12-25 19:11:26.430975+00', '2126-01-01 00:00:00+00', NULL, 2, 'confirmed', 'coffee', 'confirmed', NULL);
INSERT INTO released.orders VALUES ('01a2ae9d-7f9b-77c8-89dd-1a61795bbc63', '2026-12-25 19:11:27.131346+00', '2026-12-25 19:11:27.165309+00', '2026-12-25 19:11:27.601159+00', '2026-12-25 19:11:27.43325+00', NULL, 3, 'expired', 'coffee', 'expired', NULL);
INSERT INTO released.orders VALUES ('01a2ae9d-7ee7-729e-b49b-02ecd977aae1', '2026-12-25 19:11:26.951342+00', '2026-12-25 19:11:26.987704+00', '2026-12-25 19:11:31.400881+00', '2026-12-25 19:26:26.987704+00', NULL, 3, 'cancelled', 'coffee', 'cancelled', NULL);
INSERT INTO released.outbox OVERRIDING SYSTEM VALUE VALUES (18, '01a2ae9d-8fc7-75a6-9e4f-62968429b75d', '2026-12-25 19:11:31.271163+00', '2026-12-25 19:11:31.267433+00', 5, 'seckill.order.reserved', '01a2ae9d-8fc7-75a6-9e4f-62968429b75d', '{"id":"01a2ae9d-8fc7-75a6-9e4f-62968429b75d","voucher_id":"coffee","user_id":"reserved","status":"reserved","version":1,"created_at":"2026-12-25T19:11:31.271163Z","updated_at":"2026-12-25T19:11:31.271163Z"}', '00-9cbc07adefb6ad57eec0afe671106539-5edee26b98c2b23f-00', NULL, NULL);
INSERT INTO released.outbox OVERRIDING SYSTEM VALUE VALUES (19, '01a2ae9d-9049-73fe-9b69-9d76a04bf78c', '2026-12-25 19:11:31.400881+00', '2026-12-25 19:11:31.390414+00', 11, 'seckill.order.cancelled', '01a2ae9d-7ee7-729e-b49b-02ecd977aae1', '{"id":"01a2ae9d-7ee7-729e-b49b-02ecd977aae1","voucher_id":"coffee","user_id":"cancelled","status":"cancelled","version":3,"created_at":"2026-12-25T19:11:26.951342Z","updated_at":"2026-12-25T19:11:31.400881Z","confirmed_at":"2026-12-25T19:11:26.987704Z","pay_by":"2026-12-25T19:26:26.987704Z"}', '00-552a35f1d182e297a62b4b9ebf7842e5-e8bbd51804864add-00', NULL, NULL);
INSERT INTO released.outbox OVERRIDING SYSTEM VALUE VALUES (20, '01a2ae9d-9081-762c-bc4f-b317a213e240', '2026-12-25 19:11:31.45741+00', '2026-12-25 19:11:31.45143+00', 0, 'seckill.voucher.updated', 'coffee', '{"id":"coffee","name":"A free coffee 咖啡","total":10,"available":7,"state":"open","paused":false,"starts_at":"2026-11-10T16:00:00Z","ends_at":"2126-11-10T16:00:00Z","pay_within_seconds":900,"version":11,"created_at":"2026-12-25T19:11:25.402407Z","server_time":"2026-12-25T19:11:31.45741Z"}', '00-ad041433e0beedf055251d5829bd630f-96d683619176b7b5-00', NULL, NULL);
INSERT INTO released.quota VALUES ('coffee', 11, 7, 6, '2026-11-10 16:00:00+00', '2126-11-10 16:00:00+00', false, '2026-12-25 19:11:31.456949+00');
INSERT INTO released.reservations VALUES ('01a2ae9d-794c-73b9-b990-d28508e86c2e', 1, '2026-12-25 19:11:25.516303+00', 'coffee', 'confirmed', NULL, NULL, NULL);
INSERT INTO released.reservations VALUES ('01a2ae9d-7da7-757e-a409-860e2b6fd8cf', 2, '2026-12-25 19:11:26.630712+00', 'coffee', 'paid', NULL, NULL, NULL);
INSERT INTO released.reservations VALUES ('01a2ae9d-7e5e-75ce-a92d-74ae0cf98f66', 3, '2026-12-25 19:11:26.808909+00', 'coffee', 'refunded', NULL, NULL, NULL);
INSERT INTO released.reservations VALUES ('01a2ae9d-7ee7-729e-b49b-02ecd977aae1', 4, '2026-12-25 19:11:26.951342+00', 'coffee', 'cancelled', NULL, NULL, NULL);
INSERT INTO released.reservations VALUES ('01a2ae9d-7f9b-77c8-89dd-1a61795bbc63', 5, '2026-12-25 19:11:27.131346+00', 'coffee', 'expired', NULL, NULL, NULL);
INSERT INTO released.reservations VALUES ('01a2ae9d-8fc7-75a6-9e4f-62968429b75d', 6, '2026-12-25 19:11:31.271163+00', 'coffee', 'reserved', NULL, NULL, NULL);
INSERT INTO released.voucher_stock VALUES ('coffee', 8, 5, 5, 5);
INSERT INTO released.vouchers VALUES ('coffee', 'A free coffee 咖啡', 10, 900, 2, '2026-12-25 19:11:25.402407+00');
SELECT pg_catalog.setval('released.outbox_id_seq', 20, true);
ALTER TABLE ONLY released.blocked_users
    ADD CONSTRAINT blocked_users_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY released.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY released.orders
    ADD CONSTRAINT one_order_per_buyer UNIQUE (user_id, voucher_id);
ALTER TABLE ONLY released.reservations
    ADD CONSTRAINT one_reservation_per_buyer UNIQUE (user_id, voucher_id);
ALTER TABLE ONLY released.reservations
    ADD CONSTRAINT one_reservation_per_seq UNIQUE (voucher_id, seq);
ALTER TABLE ONLY released.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY released.quota
    ADD CONSTRAINT quota_pkey PRIMARY KEY (voucher_id);
ALTER TABLE ONLY released.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (order_id);
ALTER TABLE ONLY released.voucher_stock
    ADD CONSTRAINT voucher_stock_pkey PRIMARY KEY (voucher_id);
ALTER TABLE ONLY released.vouchers
    ADD CONSTRAINT vouchers_pkey PRIMARY KEY (id);
CREATE INDEX orders_by_deadline ON released.orders USING btree (pay_by) WHERE ((status = 'confirmed'::text) AND (pay_by IS NOT NULL));
CREATE INDEX outbox_parked ON released.outbox USING btree (key, id) WHERE (parked_reason IS NOT NULL);
CREATE INDEX quota_by_end ON released.quota USING btree (COALESCE(ends_at, 'infinity'::timestamp with time zone));
ALTER TABLE ONLY released.quota
    ADD CONSTRAINT quota_voucher_id_fkey FOREIGN KEY (voucher_id) REFERENCES released.vouchers(id);
ALTER TABLE ONLY released.voucher_stock
    ADD CONSTRAINT voucher_stock_voucher_id_fkey FOREIGN KEY (voucher_id) REFERENCES released.vouchers(id);
