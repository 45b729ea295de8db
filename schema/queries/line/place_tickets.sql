-- Stores the $3 ranks after rank $2 as their entries' places. They are on one page of the draw of voucher
-- $1. A ticket whose holder has entered again since the draw has a later place, and keeps it.
UPDATE entries e
SET place = $2::bigint + n
FROM unnest((SELECT tickets[$2::bigint % 1000 + 1 : $2 % 1000 + $3::bigint] FROM draw_pages WHERE voucher_id = $1 AND page = $2 / 1000))
    WITH ORDINALITY AS ranked (ticket, n)
WHERE e.ctid = (SELECT ctid FROM entries WHERE voucher_id = $1 AND ticket = ranked.ticket AND place IS NULL)
