-- Whether this history has been compared with what was published, and what is needed to do that.
SELECT history_id() AS history, checked = history_id() AS is_checked, unchecked, seal_key, earlier_losses_until
FROM loss_check WHERE only_row
