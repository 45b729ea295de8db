-- Notes that the waiting entries of the users $2[i] for the vouchers $1[i] have got the orders $3[i].
UPDATE entries e
SET status = 'served', order_id = won.order_id, version = version + 1
FROM unnest($1::text[], $2::text[], $3::uuid[]) AS won (voucher_id, user_id, order_id)
WHERE e.ctid = (SELECT ctid FROM entries WHERE user_id = won.user_id AND voucher_id = won.voucher_id)
