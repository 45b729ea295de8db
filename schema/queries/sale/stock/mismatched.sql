-- Vouchers whose counters contradict each other. Such a voucher stays unchecked.
SELECT voucher_id AS id FROM unchecked_vouchers WHERE is_mismatched
