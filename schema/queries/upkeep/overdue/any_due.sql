-- The time, and whether an overdue reservation is due.
SELECT now(), (SELECT due_at <= now() FROM overdue_reservations ORDER BY due_at LIMIT 1) IS TRUE AS any_due
