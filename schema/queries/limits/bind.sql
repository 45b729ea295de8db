-- Binds the persons $1[i] to the users $3[i] for the vouchers $2[i], whose quota is locked.
INSERT INTO persons (hash, voucher_id, user_id) SELECT * FROM unnest($1::uuid[], $2::text[], $3::text[])
