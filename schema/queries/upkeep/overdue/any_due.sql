-- The time, and whether an overdue reservation is due.
SELECT now(), coalesce(min(due_at) <= now(), false) AS any_due FROM overdue_reservations
