-- Adds to `history.sql` what a list would have to pass over, if it took the wrong way.
--
-- Vouchers 3 to 7 each have 4,000 orders that await the consumer, and voucher 8 as many that are overdue.
-- Two rehearsals have the shop's oldest orders and its newest. Buyer 0 has 2,000 orders.
SET session_replication_role = replica;

INSERT INTO reservations (order_id, voucher_id, user_id, seq, created_at)
SELECT order_id(400000 + n), voucher(3 + n % 6), buyer(400000 + n), 2 + n / 6, now() + n / 50 * interval '1 us'
FROM generate_series(0, 23999) n;
UPDATE vouchers SET total = 4100 WHERE id BETWEEN voucher(3) AND voucher(8);
UPDATE quota SET taken = 4001 WHERE voucher_id BETWEEN voucher(3) AND voucher(8);
UPDATE voucher_stock SET stock = 4099, searched_seq = CASE voucher_id WHEN voucher(8) THEN 4001 ELSE 0 END
WHERE voucher_id BETWEEN voucher(3) AND voucher(8);
INSERT INTO overdue_reservations (order_id, voucher_id, seq, due_at)
SELECT order_id(400000 + n), voucher(8), 2 + n / 6, now() + interval '1 day' FROM generate_series(5, 23999, 6) n;

INSERT INTO vouchers (id, name, total, listed) VALUES ('old-test', 'Test', 4000, false), ('new-test', 'Test', 4000, false);
INSERT INTO quota (voucher_id, free, taken, paused) VALUES ('old-test', 0, 4000, false), ('new-test', 0, 4000, false);
INSERT INTO voucher_stock (voucher_id, stock, confirmed, highest_seq, settled_seq)
VALUES ('old-test', 0, 4000, 4000, 4000), ('new-test', 4000, 0, 0, 0);
WITH reserved AS (
    INSERT INTO reservations (order_id, voucher_id, user_id, seq, created_at, test)
    SELECT order_id(500000 + n), 'old-test', buyer(500000 + n), n, now() - interval '1 year', true FROM generate_series(1, 4000) n
    UNION ALL
    SELECT order_id(510000 + n), 'new-test', buyer(510000 + n), n, now() + interval '1 s', true FROM generate_series(1, 4000) n
    UNION ALL
    SELECT order_id(520000 + n), voucher(50000 + n), buyer(0), 2, now() - n * interval '1 s', false FROM generate_series(1, 2000) n
    RETURNING *
)
INSERT INTO orders (id, voucher_id, user_id, created_at, confirmed_at, updated_at, version, status, test)
SELECT order_id, voucher_id, user_id, created_at, created_at, created_at, 2, 'confirmed', test
FROM reserved
WHERE voucher_id <> 'new-test';

RESET session_replication_role;
