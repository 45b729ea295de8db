//! The schema's versions, and the steps that lead to each while the release before it is selling.

/// The schema version that this build works with. The highest version in the table `migrations` is
/// the switch: a release whose version is lower can neither start nor write.
pub const VERSION: i32 = MIGRATIONS.len() as i32;

/// The name and SQL of what finishes each version, oldest first. A released one is never edited.
pub const MIGRATIONS: &[(&str, &str)] = &[
    ("V1__sale", include_str!("../migrations/V1__sale.sql")),
    ("V2__finish", include_str!("../migrations/V2__finish.sql")),
];

/// A change that only adds, so that the release before `version` goes on working. It rewrites no
/// large table and locks at most one table that the sale uses.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    pub version: i32,
    pub name: &'static str,
    pub sql: &'static str,
}

impl Step {
    /// Whether the step is one `CREATE INDEX CONCURRENTLY`. The index has the step's name.
    pub fn builds_index(&self) -> bool {
        self.sql.contains("INDEX CONCURRENTLY")
    }
}

macro_rules! steps {
    ($version:literal: $($name:literal,)*) => {
        &[$(Step {
            version: $version,
            name: $name,
            sql: include_str!(concat!("../migrations/V", $version, "/", $name, ".sql")),
        }),*]
    };
}

/// In the order in which they are applied. The table `migration_steps` records them.
pub const STEPS: &[Step] = steps! { 2:
    "writer_check",
    "writer_check_on_blocks",
    "failover",
    "heartbeat",
    "outbox_floor",
    "outbox_bundles",
    "sleeping_vouchers",
    "limits",
    "lines",
    "offers",
    "waking_by_total",
    "reservation_terms",
    "order_terms",
    "redemptions",
    "histories",
    "overdue_reservations",
    "unchecked_vouchers",
    "quota_awake",
    "quota_unchecked",
    "quota_line_due",
    "orders_by_status",
    "orders_by_voucher",
    "orders_by_payment",
    "one_reservation_per_attempt",
    "vouchers_by_age",
    "blocks_for_good",
    "blocks_by_end",
};
