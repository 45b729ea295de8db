//! The campaign's result, as Markdown tables.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use crate::{check::Verdict, crowd::Recovery, fault::Fault, history::History};

const SHOWN_BREACHES: usize = 10;

impl fmt::Display for Recovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "accepted after {:.1?}, confirmed after {:.1?}", self.accepted, self.confirmed)
    }
}

pub fn print(
    seed: u64,
    took: Duration,
    history: &History,
    verdicts: &[Verdict],
    recoveries: &[(Fault, Recovery)],
) {
    let (faults, minutes) = (recoveries.len(), took.as_secs() / 60);
    let (clicks, orders, vouchers) =
        (history.clicks.len(), history.orders.len(), history.totals.len());
    println!(
        "\nSeed {seed}, {minutes} min: {faults} faults, {clicks} attempts, {orders} orders, {vouchers} vouchers"
    );

    println!("\n| Promise | Broken | Checked |\n|---|---|---|");
    for Verdict { promise, checked, remark, broken } in verdicts {
        println!("| {promise} | {} | {checked} {remark} |", broken.len());
    }

    let mut by_fault: BTreeMap<Fault, Vec<Recovery>> = BTreeMap::new();
    for (fault, recovery) in recoveries {
        by_fault.entry(*fault).or_default().push(*recovery);
    }
    println!(
        "\n| Fault | Times | Accepted again: median, worst (s) | Confirmed again (s) |\n|---|---|---|---|"
    );
    for (fault, times) in by_fault {
        let spread = |part: fn(&Recovery) -> Duration| {
            let mut seconds: Vec<_> =
                times.iter().map(|recovery| part(recovery).as_secs_f64()).collect();
            seconds.sort_by(f64::total_cmp);
            format!("{:.1}, {:.1}", seconds[seconds.len() / 2], seconds[seconds.len() - 1])
        };
        println!(
            "| {fault} | {} | {} | {} |",
            times.len(),
            spread(|it| it.accepted),
            spread(|it| it.confirmed)
        );
    }

    for Verdict { promise, broken, .. } in verdicts {
        broken
            .iter()
            .take(SHOWN_BREACHES)
            .for_each(|breach| println!("BROKEN {promise}: {breach}"));
    }
}
