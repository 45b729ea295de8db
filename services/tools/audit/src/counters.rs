//! The checks that one snapshot of Postgres decides: totals, counters and uniqueness.

use seckill_ledger::{AuditSnapshot, Tally};

use super::report::{Report, Summary};

pub fn check(snapshot: &AuditSnapshot, report: &mut Report) {
    snapshot.tallies.iter().for_each(|tally| check_tally(tally, report));
    report.breach_by(
        "duplicate_buyer",
        "a buyer got an order while another was live",
        &snapshot.duplicates,
    );
    let doubled =
        "a buyer or a person has two live orders in the group, or its claims lack an order";
    report.breach_by("group_limit", doubled, &snapshot.in_broken_groups);
    let unbound = "a buyer has bought or entered without being bound to a person";
    report.breach_by("person_limit", unbound, &snapshot.unbound);
    let misredeemed = "an order's redemptions do not match its units, its payment or its refund";
    report.breach_by("misredeemed", misredeemed, &snapshot.misredeemed);
    let unbalanced = "an order's journal does not add up to its payment and its refunds";
    report.breach_by("books", unbalanced, &snapshot.unbalanced);
    let went_on = "an order went on after its voucher was cancelled";
    report.breach_by("after_cancel", went_on, &snapshot.after_cancel);
    report.breach_by(
        "history",
        "an order's history does not match its version",
        &snapshot.unrecorded,
    );
    let sold = "an order was won while the shop was halted";
    report.breach_by("sold_while_halted", sold, &snapshot.while_halted);
    report.breach_by("unbacked_order", "an order matches no reservation", &snapshot.unbacked);
    report.breach_by(
        "orphan_reservation",
        "a reservation's voucher does not exist",
        &snapshot.orphans,
    );
}

fn check_tally(tally: &Tally, report: &mut Report) {
    let &Tally { ref voucher, total, reservations, unconfirmed, orders, live_units, .. } = tally;
    let (live, written_off) = (live_units + tally.unconfirmed_units, tally.written_off_units);
    let for_sale = total - written_off;
    report.vouchers.push(Summary { id: voucher.to_string(), total, live, unconfirmed });
    let row = |table| vec![format!("the row of {voucher} in {table}")];
    if live > for_sale {
        report.breach(
            "oversold",
            voucher,
            format!("{live} live units and {written_off} written off exceed the total of {total}"),
            row("vouchers"),
        );
    }

    let stranded = tally.free.is_none_or(|free| free < for_sale - live);
    let counters = [
        (
            if stranded { "stranded" } else { "quota_too_high" },
            "quota",
            "free",
            tally.free,
            for_sale - live,
        ),
        ("taken", "quota", "taken", tally.taken, reservations),
        ("stock", "voucher_stock", "stock", tally.stock, for_sale - live_units),
        ("confirmed", "voucher_stock", "confirmed", tally.confirmed, orders),
        ("units", "quota", "taken + extra_units", tally.units_taken, tally.reserved_units),
        (
            "units",
            "voucher_stock",
            "confirmed + extra_units",
            tally.units_confirmed,
            tally.ordered_units,
        ),
        ("written_off", "quota", "written_off", tally.written_off, written_off),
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
