-- Notes that the history $1 has been compared, if it is still the present one.
UPDATE loss_check SET checked = $1, unchecked = '{}' WHERE only_row AND history_id() = $1
