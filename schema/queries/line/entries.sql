-- The entries of the users $2[i] for the vouchers $1[i], by position from 1.
SELECT position, voucher_id, user_id, quantity, replaces, status, ticket, rank, place, order_id, created_at, version,
       written_by
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (voucher, buyer, position),
     LATERAL (SELECT * FROM entry_states WHERE user_id = buyer AND voucher_id = voucher LIMIT 1) e
