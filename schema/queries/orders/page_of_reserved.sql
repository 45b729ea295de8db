-- Up to $2 reserved orders after id $1. Each is overdue, or beyond what is settled for its voucher.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       written_by
FROM order_states
WHERE id = ANY (ARRAY(
    SELECT order_id
    FROM (SELECT order_id FROM overdue_reservations
          UNION
          SELECT r.order_id FROM unchecked_vouchers u, LATERAL (
              SELECT order_id FROM reservations WHERE voucher_id = u.voucher_id AND seq > u.settled_seq OFFSET 0) r
         ) AS open
    WHERE order_id > $1 AND (SELECT true FROM orders o WHERE o.id = open.order_id) IS NULL
    ORDER BY order_id
    LIMIT $2))
ORDER BY id
