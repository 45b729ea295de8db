//! The checks that one snapshot of Postgres decides: totals, counters and uniqueness.

use seckill_ledger::{AuditSnapshot, Tally};

use super::report::{Report, Summary};

pub fn check(snapshot: &AuditSnapshot, report: &mut Report) {
    snapshot.tallies.iter().for_each(|tally| check_tally(tally, report));
    report.breach_by("duplicate_buyer", "a buyer has more than one order", &snapshot.duplicates);
    report.breach_by("unbacked_order", "an order matches no reservation", &snapshot.unbacked);
    report.breach_by(
        "orphan_reservation",
        "a reservation's voucher does not exist",
        &snapshot.orphans,
    );
}

fn check_tally(tally: &Tally, report: &mut Report) {
    let &Tally { ref voucher, total, reservations, unconfirmed, orders, live_orders, .. } = tally;
    let live = live_orders + unconfirmed;
    report.vouchers.push(Summary { id: voucher.to_string(), total, live, unconfirmed });
    let row = |table| vec![format!("the row of {voucher} in {table}")];
    if live > total {
        report.breach(
            "oversold",
            voucher,
            format!("{live} live orders exceed the total of {total}"),
            row("vouchers"),
        );
    }

    let stranded = tally.free.is_none_or(|free| free < total - live);
    let counters = [
        (
            if stranded { "stranded" } else { "quota_too_high" },
            "quota",
            "free",
            tally.free,
            total - live,
        ),
        ("taken", "quota", "taken", tally.taken, reservations),
        ("stock", "voucher_stock", "stock", tally.stock, total - live_orders),
        ("confirmed", "voucher_stock", "confirmed", tally.confirmed, orders),
    ];
    for (check, table, column, stored, counted) in counters {
        if stored != Some(counted) {
            let stored = stored.map_or("missing".into(), |stored| stored.to_string());
            let detail = format!("{table}.{column} is {stored}, but the rows add up to {counted}");
            report.breach(check, voucher, detail, row(table));
        }
    }
    if tally.highest_seq != reservations {
        let detail =
            format!("{reservations} reservations are numbered up to {}", tally.highest_seq);
        report.breach(
            "sequence",
            voucher,
            detail,
            vec![format!("the rows of {voucher} in reservations")],
        );
    }
}
