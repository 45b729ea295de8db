-- Shuts every earlier release out of every table. A release names its version in the setting
-- `seckill.version`. Anyone who names none, such as an operator in psql, may write.
CREATE OR REPLACE FUNCTION refuse_earlier_release() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE object_not_in_prerequisite_state
        USING MESSAGE = 'the schema has been upgraded, so this release may not write; upgrade seckill';
END $$;

DO $$
DECLARE
    newest integer := (SELECT max(version) FROM migrations);
    logins text := (SELECT string_agg(grantee::regrole::text, ', ') FROM pg_class, aclexplode(relacl)
                    WHERE oid = 'outbox'::regclass AND privilege_type = 'INSERT' AND grantee NOT IN (0, relowner));
    relation record;
BEGIN
    FOR relation IN SELECT oid::regclass AS name, relkind, relname, relacl FROM pg_class
                    WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'v') LOOP
        IF relation.relkind = 'r' THEN
            EXECUTE format(
                $sql$CREATE OR REPLACE TRIGGER refuse_earlier_release BEFORE INSERT OR UPDATE OR DELETE ON %s
                WHEN (nullif(current_setting('seckill.version', true), '')::integer < %s)
                EXECUTE FUNCTION refuse_earlier_release()$sql$, relation.name, newest);
        END IF;
        -- The roles need the new tables from this moment, also if their login was given the old ones one by one.
        IF relation.relacl IS NULL AND logins IS NOT NULL THEN
            EXECUTE format('GRANT %s ON %s TO %s',
                CASE WHEN relation.relname LIKE 'migration%' THEN 'SELECT' ELSE 'SELECT, INSERT, UPDATE, DELETE' END,
                relation.name, logins);
        END IF;
    END LOOP;
END $$
