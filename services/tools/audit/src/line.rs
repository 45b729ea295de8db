//! The checks of waiting lists and draws.

use seckill_ledger::{AuditSnapshot, LineFault};

use super::report::Report;

pub fn check(snapshot: &AuditSnapshot, report: &mut Report) {
    let overtaken = "an order took units that a waiting entry would have fitted";
    report.breach_by("overtaken", overtaken, &snapshot.overtaking);
    report.breach_by("entry", "an order does not match its buyer's entry", &snapshot.misserved);
    for (voucher, fault) in &snapshot.broken_lines {
        let (check, detail, table) = match fault {
            LineFault::Counters => (
                "line_counters",
                "the counts of tickets or of waiting entries do not match the rows",
                "entries",
            ),
            LineFault::Forgotten => (
                "line_forgotten",
                "the line is owed units or a draw, and is not marked as due",
                "quota",
            ),
            LineFault::Draw => (
                "draw",
                "the commitment or the ranking does not follow from the secret",
                "draws and draw_pages",
            ),
        };
        report.breach(check, voucher, detail, vec![format!("the rows of {voucher} in {table}")]);
    }
}
