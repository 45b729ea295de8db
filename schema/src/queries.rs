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

#[deprecated = "use `OUTBOX_UNSENT_RESERVATIONS`"]
pub const OUTBOX_HAS_RESERVATION_UP_TO: Query = Query {
    name: "outbox/has_reservation_up_to",
    sql: include_str!("../queries/outbox/has_reservation_up_to.sql"),
};
#[deprecated = "use `OVERDUE_NOTE`"]
pub const STOCK_SETTLE: Query =
    Query { name: "stock/settle", sql: include_str!("../queries/stock/settle.sql") };

queries! {
    AUDIT_DEPARTED_RESERVATIONS = "audit/departed_reservations",
    AUDIT_DUPLICATE_BUYERS = "audit/duplicate_buyers",
    AUDIT_HIDDEN_EVENTS = "audit/hidden_events",
    AUDIT_ORPHAN_RESERVATIONS = "audit/orphan_reservations",
    AUDIT_TALLIES = "audit/tallies",
    AUDIT_UNBACKED_ORDERS = "audit/unbacked_orders",
    BLOCKS_DELETE = "blocks/delete",
    BLOCKS_PAGE = "blocks/page",
    BLOCKS_PUT = "blocks/put",
    ORDERS_BY_IDS = "orders/by_ids",
    ORDERS_CONFIRM = "orders/confirm",
    ORDERS_DUE = "orders/due",
    ORDERS_EXPIRE = "orders/expire",
    ORDERS_EXPIRY_TIME = "orders/expiry_time",
    ORDERS_LOCK = "orders/lock",
    ORDERS_MOVE = "orders/move",
    ORDERS_PAGE = "orders/page",
    ORDERS_PAGE_IN_STATUS = "orders/page_in_status",
    ORDERS_PAGE_OF_RESERVED = "orders/page_of_reserved",
    ORDERS_PAGE_OF_USER = "orders/page_of_user",
    ORDERS_PAGE_OF_VOUCHER = "orders/page_of_voucher",
    ORDERS_PAGE_OF_VOUCHER_IN_STATUS = "orders/page_of_voucher_in_status",
    ORDERS_PAGE_OF_VOUCHER_RESERVED = "orders/page_of_voucher_reserved",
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
    QUOTA_RELEASE = "quota/release",
    QUOTA_TAKE = "quota/take",
    QUOTA_TRY_LOCK = "quota/try_lock",
    QUOTA_WAKE = "quota/wake",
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
    STOCK_DECREMENT = "stock/decrement",
    STOCK_LEVELS = "stock/levels",
    STOCK_LOCK = "stock/lock",
    STOCK_MISMATCHED = "stock/mismatched",
    STOCK_TRY_LOCK = "stock/try_lock",
    STOCK_UNSETTLED = "stock/unsettled",
    VOUCHERS_BY_IDS = "vouchers/by_ids",
    VOUCHERS_CREATE = "vouchers/create",
    VOUCHERS_EDIT = "vouchers/edit",
    VOUCHERS_PAGE = "vouchers/page",
}
