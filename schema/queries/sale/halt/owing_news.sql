-- The vouchers that have yet to announce that they are back in stock.
SELECT voucher_id FROM quota WHERE owes_back_in_stock
