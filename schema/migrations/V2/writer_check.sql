-- Runs before each statement that writes. It refuses nobody until the upgrade is finished, which
-- replaces its body and so needs no lock on any table.
CREATE FUNCTION check_writer() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;

-- Every change to a voucher or an order appends an event, so this one table guards them all.
CREATE TRIGGER check_writer BEFORE INSERT OR UPDATE OR DELETE ON outbox EXECUTE FUNCTION check_writer();

-- The member of staff who made the change, for `ce_authid`.
ALTER TABLE outbox ADD COLUMN staff text COLLATE "C";
