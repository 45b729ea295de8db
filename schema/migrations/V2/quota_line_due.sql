-- Finds the lines that need drawing or serving.
CREATE INDEX CONCURRENTLY quota_line_due ON quota (line_due_at) WHERE line_due_at IS NOT NULL
