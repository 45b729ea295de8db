-- Fixes the seeds $2[i] of the draws of the vouchers $1[i], with the signatures $3[i], at the times $4[i]. Their
-- quota is locked.
UPDATE draws d
SET seed = n.seed, signature = n.signature, drawn_at = n.at
FROM unnest($1::text[], $2::text[], $3::text[], $4::timestamptz[]) AS n (voucher_id, seed, signature, at)
WHERE d.ctid = (SELECT ctid FROM draws WHERE voucher_id = n.voucher_id)
