-- Notes that the history $1 lacks a change that was made at $2. Changes no row if that loss was reported
-- before, or if the history is no longer the present one.
UPDATE loss_check SET earlier_losses_until = reported_up_to, reported_up_to = greatest(now(), $2)
WHERE only_row AND history_id() = $1 AND coalesce(reported_up_to, '-infinity') < $2
