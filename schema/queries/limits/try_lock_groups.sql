-- Locks those groups of the vouchers $1 that are free. Returns the vouchers of the others, each with the
-- transaction that holds its group.
WITH wanted AS MATERIALIZED (SELECT voucher_id, group_id FROM quota WHERE voucher_id = ANY ($1::text[]))
SELECT voucher_id, held_by
FROM wanted, LATERAL (SELECT xmax::text::bigint AS held_by FROM groups WHERE id = group_id OFFSET 0) g
WHERE group_id <> ALL (ARRAY(
    SELECT id FROM groups WHERE id = ANY (ARRAY(SELECT group_id FROM wanted)) FOR NO KEY UPDATE SKIP LOCKED))
