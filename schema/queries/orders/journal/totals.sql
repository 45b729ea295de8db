-- Up to $14 sums of the entries that `journal/found` gives, by type and currency. They are also by day if $11 names
-- a time zone, by store if $12, and by voucher if $13.
SELECT (at AT TIME ZONE $11::text)::date AS day, CASE WHEN $12 THEN store END AS store,
       CASE WHEN $13 THEN voucher_id END AS voucher_id, movement, currency,
       count(*) AS entries, sum(quantity) AS quantity, sum(amount)::text AS amount
FROM found
GROUP BY 1, 2, 3, 4, 5
ORDER BY 1, 2, 3, 4, 5
LIMIT $14
