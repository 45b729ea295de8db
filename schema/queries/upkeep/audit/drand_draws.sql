-- The draws (of voucher $1, or any if NULL) that may have their seed from drand.
SELECT voucher_id, starts_at, seed_source, seed, signature
FROM quota JOIN draws USING (voucher_id)
WHERE ($1::text IS NULL OR voucher_id = $1) AND starts_with(seed_source, 'drand:')
