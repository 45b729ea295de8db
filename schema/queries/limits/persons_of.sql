-- The persons who are bound to the users $2[i] for the vouchers $1[i], by position from 1.
SELECT position, hash
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (voucher, buyer, position),
     LATERAL (SELECT hash FROM persons WHERE user_id = buyer AND voucher_id = voucher OFFSET 0) p
