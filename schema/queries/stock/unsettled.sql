-- Vouchers with reservations that are not known to be confirmed, and the newest outbox id of the
-- same moment. Ended vouchers count too.
SELECT q.voucher_id, s.settled_seq, q.taken,
       (SELECT coalesce(max(id), 0) FROM outbox) AS newest_outbox_id, now() AS now
FROM quota q
JOIN voucher_stock s USING (voucher_id)
WHERE s.settled_seq < q.taken
