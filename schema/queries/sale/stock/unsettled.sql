-- Vouchers with reservations that are neither known to be confirmed nor noted as overdue.
SELECT voucher_id, settled_seq, taken FROM unchecked_vouchers WHERE settled_seq < taken
