-- Notes that the history $1 lacks a change that was made at $2. Changes no row if that loss was reported
-- before, or if the history is no longer the present one.
UPDATE loss_check SET reported_up_to = greatest(now(), $2) WHERE only_row AND history_id() = $1 AND reported_up_to < $2
