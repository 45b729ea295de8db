-- A shop that was analysed after its first sale, when every row had the same voucher, status and actor.
INSERT INTO vouchers (id, name, total, created_at) VALUES ('first', 'Half price', 10000, '2020-01-01Z');
INSERT INTO quota (voucher_id, free, taken, paused) VALUES ('first', 0, 10000, false);
INSERT INTO voucher_stock (voucher_id, stock, confirmed, highest_seq, settled_seq) VALUES ('first', 0, 10000, 10000, 10000);

INSERT INTO reservations (order_id, voucher_id, user_id, seq, created_at)
SELECT order_id(900000 + n), 'first', buyer(900000 + n), n, now() - interval '10 days' + n * interval '1 ms'
FROM generate_series(1, 10000) n;
INSERT INTO orders (id, voucher_id, user_id, created_at, confirmed_at, updated_at, version, status, payment_reference)
SELECT order_id, voucher_id, user_id, created_at, created_at, created_at, 3, 'paid', 'first-' || seq FROM reservations;
INSERT INTO order_history (order_id, version, at, type, actor, changes) SELECT id, 3, updated_at, 'paid', 'shop', '{}' FROM orders;
INSERT INTO entries (voucher_id, user_id, place, quantity, status, version, created_at)
SELECT voucher_id, user_id, seq, 1, 'served', 2, created_at FROM reservations;

ANALYZE;
