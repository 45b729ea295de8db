-- Takes over from `one_reservation_per_buyer` when the upgrade is finished.
CREATE UNIQUE INDEX CONCURRENTLY one_reservation_per_attempt ON reservations (user_id, voucher_id, attempt)
