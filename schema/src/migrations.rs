//! The schema's versions. `docs/contributing.md` says how to write one.

/// The schema version that this build works with.
pub const VERSION: i32 = ALL.len() as i32;

pub const RECORDS: &str = include_str!("../migrator/records.sql");
pub const STOP_THE_SALE: &str = include_str!("../migrator/stop_the_sale.sql");
pub const HAND_OVER: &str = include_str!("../migrator/hand_over.sql");

/// What leads to one version. In its text, each step follows a line `-- step: NAME`, and the rest
/// follows the line `-- switch`. A text without that line has no steps.
#[derive(Debug, Clone, Copy)]
pub struct Migration {
    pub name: &'static str,
    pub sql: &'static str,
}

impl Migration {
    /// The name and the statements of each change that is made while the old release is selling.
    pub fn steps(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.parts().0.split("-- step: ").skip(1).filter_map(|step| step.split_once('\n'))
    }

    /// The statements that run once the old release has been stopped.
    pub fn switch(self) -> &'static str {
        self.parts().1
    }

    fn parts(self) -> (&'static str, &'static str) {
        self.sql.split_once("-- switch\n").unwrap_or(("", self.sql))
    }
}

macro_rules! migration {
    ($name:literal $(, $folder:literal: $($step:literal)*)?) => {
        Migration {
            name: $name,
            sql: concat!(
                $($("-- step: ", $step, "\n", include_str!(concat!("../migrations/", $folder, "/", $step, ".sql")),)*
                "-- switch\n",)?
                include_str!(concat!("../migrations/", $name, ".sql")),
            ),
        }
    };
}

/// Oldest first. A released one is never edited.
pub const ALL: &[Migration] = &[
    migration!("V1__sale"),
    migration!("V2__finish", "V2":
        "writer_check" "writer_check_on_blocks" "failover" "heartbeat" "outbox_floor" "outbox_bundles"
        "sleeping_vouchers" "limits" "lines" "offers" "waking_by_total" "reservation_terms" "order_terms"
        "redemptions" "histories" "overdue_reservations" "unchecked_vouchers" "quota_awake" "quota_unchecked"
        "quota_line_due" "orders_by_status" "orders_by_voucher" "orders_by_payment"
        "one_reservation_per_attempt" "vouchers_by_age" "blocks_for_good" "blocks_by_end"),
    migration!("V3__hand_over"),
];
