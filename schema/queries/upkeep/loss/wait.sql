-- If this history has not been compared, the sale waits for that for $1 seconds at most. A later call can
-- only shorten the wait, and locks nothing unless it does.
UPDATE loss_check
SET unchecked = array_remove(unchecked, history_id()) || history_id(), wait_until = now() + make_interval(secs => $1)
WHERE only_row AND checked <> history_id()
  AND (history_id() <> ALL (unchecked) OR now() + make_interval(secs => $1) < wait_until)
