-- Of the changes that made the versions $2[i] at the times $3[i], those that are not stored, by position from 1.
-- Each is of the order $1[i], and then comes with the stored buyer, or else of the voucher $4[i]. A confirmation
-- is simply made again, so it is lost only with its order.
SELECT position, r.user_id
FROM unnest($1::uuid[], $2::bigint[], $3::timestamptz[], $4::text[]) WITH ORDINALITY AS told (id, version, at, voucher, position)
LEFT JOIN LATERAL (SELECT user_id FROM reservations WHERE order_id = told.id OFFSET 0) r ON true
WHERE CASE
    WHEN told.id IS NULL THEN
        at > (SELECT sealed_since FROM loss_check WHERE only_row)
        AND at IS DISTINCT FROM (SELECT h.at FROM voucher_history h WHERE h.voucher_id = told.voucher AND h.version = told.version)
    ELSE r.user_id IS NULL
        OR version > 2 AND at IS DISTINCT FROM (SELECT h.at FROM order_history h WHERE (h.order_id, h.version, h.note) = (told.id, told.version, 0))
END
