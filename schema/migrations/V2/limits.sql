ALTER TABLE quota
    ADD COLUMN max_quantity       integer NOT NULL DEFAULT 1,
    ADD COLUMN max_rebuys         integer NOT NULL DEFAULT 0,
    ADD COLUMN members_scope      text,
    ADD COLUMN members_until      timestamptz,
    -- The units beyond the first of each reservation ever made. Counted like this, `taken` and the
    -- units agree on all that release 0.1 writes.
    ADD COLUMN extra_units        bigint  NOT NULL DEFAULT 0,
    -- Units that were refunded and are not sold again.
    ADD COLUMN written_off        bigint  NOT NULL DEFAULT 0,
    -- How often a buyer's id was erased.
    ADD COLUMN erasures           bigint  NOT NULL DEFAULT 0,
    -- Units came back while nobody could buy them, and no event has said so yet.
    ADD COLUMN owes_back_in_stock boolean NOT NULL DEFAULT false;
