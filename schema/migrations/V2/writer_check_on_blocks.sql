-- Blocks are the only change that has no event.
CREATE TRIGGER check_writer BEFORE INSERT OR UPDATE OR DELETE ON blocked_users EXECUTE FUNCTION check_writer();
