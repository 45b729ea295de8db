-- Periodic work looks only at vouchers that are awake or unchecked.
ALTER TABLE quota
    -- Redis's copy is kept fresh until then. It moves in steps of 5 s or more, because each move
    -- costs the hot row new index entries.
    ADD COLUMN awake_until timestamptz NOT NULL DEFAULT '-infinity',
    -- The voucher has changed since the reconciler last found it settled and its counters right.
    ADD COLUMN unchecked   boolean     NOT NULL DEFAULT true;

ALTER TABLE quota ALTER COLUMN awake_until SET DEFAULT now() + interval '15 s';

CREATE FUNCTION wake() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.awake_until := clock_timestamp() + interval '15 s';
    NEW.unchecked := true;
    RETURN NEW;
END $$;

-- A trigger, so that the changes of an earlier release and those made by hand wake a voucher too.
CREATE TRIGGER wake BEFORE UPDATE OF version, free, taken, starts_at, ends_at, paused ON quota FOR EACH ROW
WHEN (NEW.awake_until < clock_timestamp() + interval '10 s' OR NOT NEW.unchecked)
EXECUTE FUNCTION wake();

-- For a change to a voucher's other rows that is made by hand. The argument names the id's column.
CREATE FUNCTION wake_quota() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('UPDATE %I.quota SET version = version WHERE voucher_id = $1 AND NOT unchecked', TG_TABLE_SCHEMA)
    USING to_jsonb(NEW) ->> TG_ARGV[0];
    RETURN NULL;
END $$;
