-- Fixes the seed $2 of the draw of voucher $1, at the time $3. Its quota is locked.
UPDATE draws SET seed = $2, drawn_at = $3 WHERE voucher_id = $1
