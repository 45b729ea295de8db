-- The apis' sign of life. A gap in it is an outage during which nobody could pay.
CREATE TABLE heartbeat (
    only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    beat_at        timestamptz,
    -- After an outage, expiry waits until then.
    expiry_resumes timestamptz NOT NULL DEFAULT '-infinity',
    -- Orders with a `pay_by` up to this have had all their time.
    expire_up_to   timestamptz NOT NULL DEFAULT '-infinity'
);
INSERT INTO heartbeat DEFAULT VALUES;
