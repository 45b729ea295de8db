//! Every statement that seckill runs. Each file opens with its parameters and its contract.

/// A statement, with the name that errors give it.
#[derive(Debug, Clone, Copy)]
pub struct Query {
    pub name: &'static str,
    pub sql: &'static str,
}

macro_rules! queries {
    ($($constant:ident = $file:literal,)*) => {
        $(pub const $constant: Query =
            Query { name: $file, sql: include_str!(concat!("../queries/", $file, ".sql")) };)*

        /// All of the above, for the test that prepares them.
        pub const ALL: &[Query] = &[$($constant),*];
    };
}

/// Statements that seckill no longer runs, for programs that name them.
macro_rules! retired {
    ($($constant:ident = $file:literal: $note:literal,)*) => {
        $(#[deprecated = $note]
        pub const $constant: Query =
            Query { name: $file, sql: include_str!(concat!("../queries/retired/", $file, ".sql")) };)*
    };
}

retired! {
    ORDERS_MOVE = "orders_move": "use `ORDERS_SAVE`",
    ORDERS_PAGE_OF_USER = "orders_page_of_user": "use `ORDERS_SEARCH_BY_USER`",
    OUTBOX_HAS_RESERVATION_UP_TO = "outbox_has_reservation_up_to": "use `OUTBOX_UNSENT_RESERVATIONS`",
    QUOTA_RELEASE = "quota_release": "use `QUOTA_SAVE`",
    QUOTA_TAKE = "quota_take": "use `QUOTA_SAVE`",
    STOCK_SETTLE = "stock_settle": "use `OVERDUE_NOTE`",
    VOUCHERS_PAGE = "vouchers_page": "use `VOUCHERS_SEARCH`",
}

queries! {
    AUDIT_BROKEN_HISTORIES = "audit/broken_histories",
    AUDIT_DEPARTED_RESERVATIONS = "audit/departed_reservations",
    AUDIT_DUPLICATE_BUYERS = "audit/duplicate_buyers",
    AUDIT_HIDDEN_EVENTS = "audit/hidden_events",
    AUDIT_MISREDEEMED_ORDERS = "audit/misredeemed_orders",
    AUDIT_ORPHAN_RESERVATIONS = "audit/orphan_reservations",
    AUDIT_TALLIES = "audit/tallies",
    AUDIT_UNBACKED_ORDERS = "audit/unbacked_orders",
    BLOCKS_DELETE = "blocks/delete",
    BLOCKS_PAGE = "blocks/page",
    BLOCKS_PUT = "blocks/put",
    ERASURE_ORDERS = "erasure/orders",
    ERASURE_RENAME_ACTOR = "erasure/rename_actor",
    ERASURE_RENAME_IN_EVENTS = "erasure/rename_in_events",
    ERASURE_RENAME_ORDERS = "erasure/rename_orders",
    ERASURE_VOUCHERS = "erasure/vouchers",
    HISTORY_ADD_TO_ORDERS = "history/add_to_orders",
    HISTORY_ADD_TO_VOUCHER = "history/add_to_voucher",
    HISTORY_OF_ORDER = "history/of_order",
    HISTORY_OF_VOUCHER = "history/of_voucher",
    ORDERS_BY_IDS = "orders/by_ids",
    ORDERS_CONFIRM = "orders/confirm",
    ORDERS_DUE = "orders/due",
    ORDERS_EXPIRE = "orders/expire",
    ORDERS_EXPIRY_TIME = "orders/expiry_time",
    ORDERS_LOCK = "orders/lock",
    ORDERS_PAGE = "orders/page",
    ORDERS_PAGE_OF_VOUCHER = "orders/page_of_voucher",
    ORDERS_PAGE_OF_VOUCHER_RESERVED = "orders/page_of_voucher_reserved",
    ORDERS_RETIRE = "orders/retire",
    ORDERS_SAVE = "orders/save",
    ORDERS_SEARCH_BY_PAYMENT = "orders/search_by_payment",
    ORDERS_SEARCH_BY_STATUS = "orders/search_by_status",
    ORDERS_SEARCH_BY_USER = "orders/search_by_user",
    ORDERS_SEARCH_BY_VOUCHER = "orders/search_by_voucher",
    ORDERS_SEARCH_RESERVED = "orders/search_reserved",
    ORDERS_WITHDRAW = "orders/withdraw",
    OUTBOX_APPEND = "outbox/append",
    OUTBOX_BACKLOG = "outbox/backlog",
    OUTBOX_DELETE = "outbox/delete",
    OUTBOX_DROP_FLOOR = "outbox/drop_floor",
    OUTBOX_FLOOR = "outbox/floor",
    OUTBOX_LOCK_SHARDS = "outbox/lock_shards",
    OUTBOX_NEWEST = "outbox/newest",
    OUTBOX_PAGE = "outbox/page",
    OUTBOX_PARKED = "outbox/parked",
    OUTBOX_RAISE_FLOOR = "outbox/raise_floor",
    OUTBOX_SET_PARKED = "outbox/set_parked",
    OUTBOX_UNSENT_RESERVATIONS = "outbox/unsent_reservations",
    OUTBOX_WRITERS = "outbox/writers",
    OVERDUE_ANY_DUE = "overdue/any_due",
    OVERDUE_DUE = "overdue/due",
    OVERDUE_NOTE = "overdue/note",
    OVERDUE_POSTPONE = "overdue/postpone",
    QUOTA_LIVE = "quota/live",
    QUOTA_LOCK = "quota/lock",
    QUOTA_MARK_CHECKED = "quota/mark_checked",
    QUOTA_SAVE = "quota/save",
    QUOTA_TRY_LOCK = "quota/try_lock",
    QUOTA_WAKE = "quota/wake",
    REDEMPTION_CODE_OF_ORDER = "redemption/code_of_order",
    REDEMPTION_INSERT = "redemption/insert",
    REDEMPTION_MAKE_CODE = "redemption/make_code",
    REDEMPTION_OF_ORDER = "redemption/of_order",
    REDEMPTION_ORDER_OF_CODE = "redemption/order_of_code",
    RESERVATIONS_BY_IDS = "reservations/by_ids",
    RESERVATIONS_CLAIM_RESEND = "reservations/claim_resend",
    RESERVATIONS_INSERT = "reservations/insert",
    RESERVATIONS_RANGE = "reservations/range",
    RESERVATIONS_STANDING = "reservations/standing",
    RESERVATIONS_UNCONFIRMED = "reservations/unconfirmed",
    SCHEMA_STEPS = "schema/steps",
    SCHEMA_VERSION = "schema/version",
    SERVER_BARRIER = "server/barrier",
    SERVER_FINDINGS = "server/findings",
    SERVER_HEARTBEAT = "server/heartbeat",
    SERVER_STATE = "server/state",
    STALE_COPIES_ADD = "stale_copies/add",
    STALE_COPIES_PAGE = "stale_copies/page",
    STALE_COPIES_REMOVE = "stale_copies/remove",
    STATS_COUNTERS = "stats/counters",
    STATS_MOVED = "stats/moved",
    STOCK_DECREMENT = "stock/decrement",
    STOCK_INCREMENT = "stock/increment",
    STOCK_LEVELS = "stock/levels",
    STOCK_LOCK = "stock/lock",
    STOCK_MISMATCHED = "stock/mismatched",
    STOCK_TRY_LOCK = "stock/try_lock",
    STOCK_UNSETTLED = "stock/unsettled",
    VOUCHERS_BY_IDS = "vouchers/by_ids",
    VOUCHERS_CREATE = "vouchers/create",
    VOUCHERS_DELETE = "vouchers/delete",
    VOUCHERS_EDIT = "vouchers/edit",
    VOUCHERS_LOCK_ID = "vouchers/lock_id",
    VOUCHERS_SEARCH = "vouchers/search",
}
