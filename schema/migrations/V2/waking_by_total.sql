CREATE TRIGGER wake_quota AFTER UPDATE OF total ON vouchers FOR EACH ROW
WHEN (coalesce(current_setting('seckill.version', true), '') = '')
EXECUTE FUNCTION wake_quota('id');
