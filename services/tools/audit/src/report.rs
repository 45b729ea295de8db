//! What an audit found, for people and as JSON.

use std::{collections::BTreeMap, fmt};

use seckill_ledger::OrderRef;
use seckill_terminal::output::{count, printable};
use serde::Serialize;

const SHOWN_ROWS: usize = 20;
const SHOWN_VOUCHERS: usize = 20;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// No promise is broken, as far as it could be checked.
    pub ok: bool,
    pub vouchers: Vec<Summary>,
    pub broken: Vec<Finding>,
    /// Differences that the pipeline is still working off.
    pub in_flight: Vec<String>,
    /// Checks that a server's outage prevented.
    pub skipped: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub id: String,
    pub total: i64,
    /// The units of orders that are reserved, confirmed or paid.
    pub live: i64,
    pub unconfirmed: i64,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    /// A stable name for what was checked.
    pub check: &'static str,
    /// Empty if the finding is about no voucher.
    pub voucher: String,
    pub detail: String,
    pub rows: Vec<String>,
}

impl Report {
    pub(super) fn breach(
        &mut self,
        check: &'static str,
        voucher: impl ToString,
        detail: impl ToString,
        rows: Vec<String>,
    ) {
        self.broken.push(Finding {
            check,
            voucher: voucher.to_string(),
            detail: detail.to_string(),
            rows,
        });
    }

    /// One finding for each voucher that has some of `orders`.
    pub(super) fn breach_by<'a>(
        &mut self,
        check: &'static str,
        detail: &str,
        orders: impl IntoIterator<Item = &'a OrderRef>,
    ) {
        let mut rows: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for OrderRef { id, voucher, user } in orders {
            rows.entry(voucher).or_default().push(format!("order {id} of buyer {user}"));
        }
        rows.into_iter().for_each(|(voucher, rows)| self.breach(check, voucher, detail, rows));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Audit")?;
        let summaries = self.vouchers.iter().map(|Summary { id, total, live, .. }| {
            format!("{id}: {} of {} units have a live order", count(*live), count(*total))
        });
        some_of(f, "  ", summaries, SHOWN_VOUCHERS)?;
        some_of(f, "  in flight: ", self.in_flight.iter().cloned(), SHOWN_ROWS)?;
        some_of(f, "  NOT CHECKED: ", self.skipped.iter().cloned(), SHOWN_ROWS)?;
        for Finding { check, voucher, detail, rows } in &self.broken {
            let owner =
                if voucher.is_empty() { String::new() } else { format!("voucher {voucher}: ") };
            writeln!(f, "  BROKEN {check}: {}", printable(&(owner + detail)))?;
            some_of(f, "    ", rows.iter().cloned(), SHOWN_ROWS)?;
        }
        match (self.broken.len(), self.skipped.is_empty()) {
            (0, true) => write!(f, "  passed: nothing oversold, duplicated, lost or stranded"),
            (0, false) => write!(f, "  passed, as far as it could check"),
            (broken, _) => write!(f, "  FAILED, with findings: {}", count(broken)),
        }
    }
}

fn some_of(
    f: &mut fmt::Formatter<'_>,
    prefix: &str,
    lines: impl ExactSizeIterator<Item = String>,
    most: usize,
) -> fmt::Result {
    let hidden = lines.len().saturating_sub(most);
    lines.take(most).try_for_each(|line| writeln!(f, "{prefix}{}", printable(&line)))?;
    if hidden > 0 {
        writeln!(f, "{prefix}and {} more, which --json lists", count(hidden))
    } else {
        Ok(())
    }
}
