-- Makes the empty rows of voucher $1, for `set_terms` to fill. Changes no row if the id is taken. If a voucher
-- of that id was deleted, the version and the revision go on from where they were.
WITH earlier AS (
    SELECT version, revision FROM voucher_history WHERE voucher_id = $1 ORDER BY version DESC LIMIT 1
), voucher AS (
    INSERT INTO vouchers (id, name, total, revision) VALUES ($1, '', 0, coalesce((SELECT revision FROM earlier), 0))
    ON CONFLICT DO NOTHING
    RETURNING id
), stocked AS (
    INSERT INTO voucher_stock (voucher_id, stock) SELECT id, 0 FROM voucher
)
INSERT INTO quota (voucher_id, free, paused, version) SELECT id, 0, true, coalesce((SELECT version FROM earlier), 0) FROM voucher
