-- A voucher's line. These columns, and every row below, change only under the quota's lock.
ALTER TABLE quota
    ADD COLUMN line        text COLLATE "C" NOT NULL DEFAULT 'off',
    ADD COLUMN seed_source text,
    ADD COLUMN draw_stage  text COLLATE "C" NOT NULL DEFAULT 'open',
    -- How many entries wait for 1 unit, for 2, and so on.
    ADD COLUMN waiting     bigint[] NOT NULL DEFAULT '{}',
    -- The tickets of the draw, and how often someone has queued behind them.
    ADD COLUMN tickets     bigint   NOT NULL DEFAULT 0,
    ADD COLUMN arrivals    bigint   NOT NULL DEFAULT 0,
    -- The ranks up to this are stored as their entries' places.
    ADD COLUMN placed      bigint   NOT NULL DEFAULT 0,
    -- From when the line needs drawing or serving. The reconciler looks at no other.
    ADD COLUMN line_due_at timestamptz;

CREATE TABLE entries (
    created_at timestamptz NOT NULL,
    ticket     bigint,
    -- A ticket has none until serving gets near it. Its place is then its rank.
    place      bigint,
    quantity   integer     NOT NULL,
    version    integer     NOT NULL,
    replaces   uuid,
    order_id   uuid,
    status     text COLLATE "C" NOT NULL CHECK (status IN ('waiting', 'served', 'left', 'closed')),
    voucher_id text COLLATE "C" NOT NULL,
    user_id    text COLLATE "C" NOT NULL,
    PRIMARY KEY (user_id, voucher_id)
);
CREATE UNIQUE INDEX entries_by_ticket ON entries (voucher_id, ticket) WHERE ticket IS NOT NULL;
-- Only the list states this condition, so that serving cannot choose to walk this index.
CREATE UNIQUE INDEX entries_by_place ON entries (voucher_id, place) WHERE place > 0;
CREATE INDEX entries_waiting ON entries (voucher_id, quantity, place) WHERE status = 'waiting' AND place IS NOT NULL;

CREATE TABLE draws (
    voucher_id text COLLATE "C" PRIMARY KEY,
    secret     text NOT NULL,
    commitment text NOT NULL,
    -- Both are set when the draw is sealed.
    seed       text,
    drawn_at   timestamptz
);

-- A draw's ranking, 1,000 to a row, so that drawing need not write to every entry. Page 0 has the
-- tickets of the ranks 1 to 1,000, and the ranks of the tickets 1 to 1,000.
CREATE TABLE draw_pages (
    voucher_id text COLLATE "C" NOT NULL,
    page       bigint    NOT NULL,
    tickets    integer[] NOT NULL,
    ranks      integer[] NOT NULL,
    PRIMARY KEY (voucher_id, page)
);

-- An entry with its rank, and with the transaction that last wrote it.
CREATE VIEW entry_states AS
SELECT voucher_id, user_id, quantity, replaces, status, ticket, place, order_id, created_at, version,
       (SELECT ranks[(e.ticket - 1) % 1000 + 1]::bigint FROM draw_pages p
        WHERE p.voucher_id = e.voucher_id AND p.page = (e.ticket - 1) / 1000) AS rank,
       xmin::text::bigint AS written_by
FROM entries e;
