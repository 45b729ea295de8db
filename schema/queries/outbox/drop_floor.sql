-- Makes readers start from the oldest row again.
UPDATE outbox_floor SET history = NULL
