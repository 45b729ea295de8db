-- How many pages of the ranking of voucher $1 are stored.
SELECT count(*) AS pages FROM draw_pages WHERE voucher_id = $1
