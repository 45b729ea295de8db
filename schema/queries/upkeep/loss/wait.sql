-- If this history has not been compared, the sale waits for that for $1 seconds at most, counted from the first call.
UPDATE loss_check
SET unchecked = array_remove(unchecked, history_id()) || history_id(),
    wait_until = least(CASE WHEN history_id() = ANY (unchecked) THEN wait_until END, now() + make_interval(secs => $1))
WHERE only_row AND checked <> history_id()
