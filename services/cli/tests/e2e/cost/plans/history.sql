-- A shop with a long history and little work in hand.
--
-- Vouchers 1 to 10 are on sale, and the rest of the 100,000 sleep. Orders 1 to 100,000 are all of
-- voucher 1, and each later one has a voucher to itself. Orders 11 to 15 are overdue reservations, and
-- 99,991 to 100,000 are on their way to the consumer. Vouchers 11 to 5,000 are unlisted, few are paused,
-- and those after 20,000 have ended.

-- This skips the checks of foreign keys, which would take most of the time.
SET session_replication_role = replica;

INSERT INTO vouchers (id, name, total, listed, created_at)
SELECT voucher(n), 'Half price', CASE n WHEN 1 THEN 200000 ELSE 100 END, n NOT BETWEEN 11 AND 5000, now() - n * interval '1 minute'
FROM generate_series(1, 100000) n;

-- The oldest are cancelled from the start, since an update would leave dead index entries, which count as rows read.
INSERT INTO quota (voucher_id, free, taken, ends_at, paused, changed_at, awake_until, unchecked, cancelled_at,
                   rest_phase, rest_until, rest_listed, rest_created_at)
SELECT voucher(n), CASE n WHEN 1 THEN 100000 ELSE 99 END, CASE n WHEN 1 THEN 100000 ELSE 1 END,
       CASE WHEN n > 20000 THEN at END, n % 5000 = 99, at, CASE WHEN n <= 10 THEN now() + interval '1 day' ELSE at END,
       n <= 15, CASE WHEN n > 95000 THEN at END,
       CASE WHEN n > 95000 THEN 'cancelled' WHEN n > 20000 THEN 'ended' WHEN n % 5000 = 99 THEN 'paused' ELSE 'open' END,
       'infinity', n NOT BETWEEN 11 AND 5000, at
FROM generate_series(1, 100000) n, LATERAL (SELECT now() - n * interval '1 minute' AS at) t;

INSERT INTO voucher_stock (voucher_id, stock, confirmed, highest_seq, settled_seq, searched_seq)
SELECT voucher(1), 100015, 99985, 99990, 10, 99990
UNION ALL
SELECT voucher(n), 99, 1, 1, 1, 0 FROM generate_series(2, 100000) n;

INSERT INTO reservations (order_id, voucher_id, user_id, seq, created_at)
SELECT order_id(n), voucher(greatest(1, n - 99999)), buyer(n), CASE WHEN n <= 100000 THEN n ELSE 1 END,
       now() - (200000 - n) * interval '1 second'
FROM generate_series(1, 199999) n;

INSERT INTO overdue_reservations (order_id, voucher_id, seq, due_at)
SELECT order_id(n), voucher(1), n, now() FROM generate_series(11, 15) n;

-- Refunds are rare, and only the first ten unpaid orders are due.
INSERT INTO orders (id, voucher_id, user_id, created_at, confirmed_at, updated_at, version, status, pay_by, payment_reference)
SELECT order_id(n), voucher(greatest(1, n - 99999)), buyer(n), at, at, at, 2,
       CASE WHEN n % 19999 = 0 THEN 'refunded' WHEN n <= 10 OR n % 3 = 0 THEN 'confirmed'
            WHEN n % 3 = 1 THEN 'paid' ELSE 'expired' END,
       CASE WHEN n > 10 AND n % 3 = 0 THEN now() + interval '1 day' ELSE at END,
       CASE WHEN n % 6 = 1 THEN 'charge-' || n WHEN n % 6 = 4 THEN 'cash' END
FROM generate_series(1, 199999) n, LATERAL (SELECT now() - (200000 - n) * interval '1 second' AS at) t
WHERE n NOT BETWEEN 11 AND 15 AND n NOT BETWEEN 99991 AND 100000;

-- Half of the expired orders have been replaced, and the paid ones have a code and a history.
WITH dead AS (DELETE FROM orders WHERE status = 'expired' AND hashtext(user_id) > 0 RETURNING orders)
INSERT INTO former_orders SELECT (orders).* FROM dead;
INSERT INTO codes SELECT order_id(n), md5(n::text) FROM generate_series(1, 199999, 3) n;
INSERT INTO replaced_codes SELECT md5(n || ' before'), order_id(n) FROM generate_series(1, 199999, 3) n;
INSERT INTO order_history (order_id, version, at, type, actor, changes, movement, voucher_id, quantity, reference, store,
                           restocked, test)
SELECT order_id(n), version, now() - (200000 - n) * interval '1 second', type, 'shop', '{}', movement,
       voucher(greatest(1, n - 99999)), 1, CASE n % 2 WHEN 0 THEN 'cash' ELSE 'charge-' || n END,
       CASE WHEN version = 4 THEN 'store-' || n % 5 END, 0, false
FROM generate_series(1, 199999, 3) n, (VALUES (3, 'paid', 'payment'), (4, 'redeemed', 'redemption')) AS c (version, type, movement);
INSERT INTO tills (id, name, store, pairing_hash, key_hash)
SELECT order_id(n), 'Front desk', 'store-1', sha256(buyer(n)::bytea), sha256(voucher(n)::bytea) FROM generate_series(1, 50000) n;
UPDATE quota SET cancelled_at = now(), has_stale_orders = true WHERE voucher_id = voucher(1);
UPDATE quota SET redeem_until = now() + interval '1 year', has_stale_orders = true WHERE voucher_id = voucher(3);
INSERT INTO voucher_history SELECT voucher(n), 1, 1, now(), 'created', 'shop', '{}' FROM generate_series(1, 100000) n;

-- Voucher 2 has a draw of 100,000 tickets and 20,000 later entries. Serving has got to rank 30,000, and
-- nearly all who wait want two units.
UPDATE quota SET line = 'draw', draw_stage = 'drawn', waiting = '{9, 89991}', tickets = 100000, arrivals = 20000,
                 placed = 50000, line_due_at = now()
WHERE voucher_id = voucher(2);
INSERT INTO draws SELECT voucher(n), md5(n::text), md5(n::text), '', now() FROM generate_series(1, 100000) n;
INSERT INTO draw_pages
SELECT voucher(2), (n - 1) / 1000, array_agg(n ORDER BY n), array_agg(n ORDER BY n) FROM generate_series(1, 100000) n GROUP BY 2;
INSERT INTO entries (voucher_id, user_id, ticket, place, quantity, status, version, created_at)
SELECT voucher(2), buyer(n), CASE WHEN n <= 100000 THEN n END, CASE WHEN n <= 50000 OR n > 100000 THEN n END,
       CASE WHEN n % 10000 = 0 THEN 1 ELSE 2 END, CASE WHEN n <= 30000 THEN 'served' ELSE 'waiting' END, 1, now()
FROM generate_series(1, 120000) n;

-- Vouchers 1 to 10 are one group, and each buyer of voucher 1 is a known person. Every tenth was erased.
INSERT INTO groups SELECT voucher(n) FROM generate_series(1, 100000) n;
UPDATE quota SET group_id = voucher(1) WHERE voucher_id <= voucher(10);
INSERT INTO group_claims SELECT order_id(n), buyer(n), voucher(1) FROM generate_series(1, 100000) n;
INSERT INTO persons SELECT order_id(n), n % 10 = 0, voucher(1), buyer(n) FROM generate_series(1, 100000) n;

INSERT INTO halts (since, until, reason, tills) VALUES (now() - interval '3 days', now() - interval '199995 s', 'a drill', false);

-- A few blocks have just ended, and most of the others have an end.
INSERT INTO blocks (user_id, until)
SELECT buyer(n), CASE WHEN n BETWEEN 6 AND 15 THEN now() WHEN n <= 80000 THEN now() + interval '1 day' END
FROM generate_series(1, 100000) n;

-- Two of the webhooks have as many failures as they may.
INSERT INTO webhooks (id, holder, url, secret) SELECT order_id(n), order_id(n), 'url', 'secret' FROM generate_series(1, 20) n;
INSERT INTO webhook_failures (webhook_id, event_id, type, occurred_at, fields, user_id, traceparent, last_error, retries, next_at)
SELECT order_id(w), order_id(n), 'paid', now(), '{}', buyer(n), '', '500', 1, now() + (n - 100) * interval '1 minute'
FROM generate_series(1, 2) w, generate_series(1, 10000) n;

-- Kafka has been down for a while, and two rows were parked before that.
DELETE FROM outbox;
INSERT INTO outbox (id, event_ids, times, shard, types, keys, payloads, traceparents, tracestates, parked_reason)
OVERRIDING SYSTEM VALUE
SELECT n, ARRAY[order_id(n)], ARRAY[now()], n % 16, '{seckill.order.reserved}', ARRAY[order_id(n)::text], ARRAY['{}'], ARRAY[''], '{NULL}',
       CASE WHEN n <= 2 THEN 'Kafka refused it' END
FROM generate_series(1, 200000) n;
SELECT setval('outbox_id_seq', 200000);
UPDATE outbox_floor SET history = history_id(), floor = 2, leftovers = '{1, 2}';

RESET session_replication_role;
