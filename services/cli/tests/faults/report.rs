//! The campaign's result, as Markdown tables: the promises for each seed, and the faults of all seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::check::Verdict;
use crate::cluster::Cluster;
use crate::fault::Fault;
use crate::history::{History, Told};
use crate::schedule::Blow;

const SHOWN_BREACHES: usize = 10;

/// Dropping it prints the totals, so that a campaign that fails has them too.
pub struct Report {
    began: Instant,
    blows: Vec<Blow>,
    /// Seconds, by what they passed between.
    intervals: BTreeMap<String, Vec<f64>>,
    left_out: BTreeSet<String>,
}

impl Report {
    pub fn start() -> Self {
        let (blows, intervals, left_out) = Default::default();
        Self { began: Instant::now(), blows, intervals, left_out }
    }

    /// Prints one seed's verdicts.
    pub fn add(
        &mut self,
        cluster: &Cluster,
        took: Duration,
        history: &History,
        verdicts: &[Verdict],
        blows: Vec<Blow>,
    ) {
        let (seed, minutes, faults) = (cluster.seed, took.as_secs_f64() / 60.0, blows.len());
        let (clicks, orders, vouchers) =
            (history.clicks.len(), history.orders.len(), history.vouchers.len());
        println!(
            "\nSeed {seed}, {minutes:.1} min: {faults} faults, {clicks} attempts, {orders} orders, {vouchers} vouchers"
        );
        println!("\n| Promise | Broken | Checked |\n|---|---|---|");
        for Verdict { number, promise, checked, remark, broken } in verdicts {
            println!("| {number}. {promise} | {} | {checked} {remark} |", broken.len());
        }
        for Verdict { promise, broken, .. } in verdicts {
            for breach in broken.iter().take(SHOWN_BREACHES) {
                println!("BROKEN {promise}: {breach}");
            }
        }
        println!();

        self.blows.extend(blows);
        self.add_intervals(history);
        let excuse = |fault| Some(format!("Left out: {fault}. {}", cluster.obstacle(fault)?));
        self.left_out.extend(Fault::every_kind().into_iter().filter_map(excuse));
    }

    fn add_intervals(&mut self, history: &History) {
        let mut note = |name: String, from: Timestamp, to: Option<Timestamp>| {
            let seconds = to.map_or(f64::INFINITY, |to| to.duration_since(from).as_secs_f64());
            self.intervals.entry(name).or_default().push(seconds.max(0.0));
        };
        for promotion in &history.promotions {
            let sales = history.clicks.iter().filter(|click| matches!(click.told, Told::Won(_)));
            // The first sale can come just before the promotion is seen to be done.
            let next = sales.map(|click| click.answered).find(|at| *at > promotion.asked);
            let old = if promotion.old_primary_hangs { "hangs" } else { "is dead" };
            let company = if promotion.is_alone { "alone" } else { "among other faults" };
            let name = format!("A promotion to the next sale; the old primary {old}; {company}");
            note(name, promotion.done, next);
        }
        for returned in &history.broker_returns {
            let steps = history.orders.iter().flat_map(|order| &order.life);
            let later = steps.filter(|(status, at)| status == "confirmed" && at > returned);
            let next = later.map(|(_, at)| *at).min();
            note("A broker's return to the next confirmation".into(), *returned, next);
        }
    }

    fn overlaps_another(&self, blow: &Blow) -> bool {
        let meets =
            |it: &&Blow| it.during.start < blow.during.end && blow.during.start < it.during.end;
        self.blows.iter().filter(meets).count() > 1
    }

    fn print_totals(&self) {
        let (faults, minutes) = (self.blows.len(), self.began.elapsed().as_secs_f64() / 60.0);
        let overlapping = self.blows.iter().filter(|blow| self.overlaps_another(blow)).count();
        let promotions = self.blows.iter().filter(|blow| blow.fault.promotes()).count();
        println!(
            "In all, {minutes:.1} min: {faults} faults ({:.0} a minute), {overlapping} of them overlapping \
             another, and {promotions} promotions",
            faults as f64 / minutes
        );
        self.left_out.iter().for_each(|line| println!("{line}"));

        println!(
            "\n| Fault | Times | Overlapping | Alone, accepted again: median, worst (s) | Alone, confirmed again (s) |"
        );
        println!("|---|---|---|---|---|");
        for fault in self.blows.iter().map(|blow| blow.fault).collect::<BTreeSet<_>>() {
            let blows: Vec<_> = self.blows.iter().filter(|blow| blow.fault == fault).collect();
            let overlapping = blows.iter().filter(|blow| self.overlaps_another(blow)).count();
            let timed = blows.iter().filter_map(|Blow { recovery, .. }| {
                Some((recovery.accepted.as_secs_f64(), recovery.confirmed?.as_secs_f64()))
            });
            let (accepted, confirmed) = timed.unzip();
            let (times, accepted, confirmed) = (blows.len(), spread(accepted), spread(confirmed));
            println!("| {fault} | {times} | {overlapping} | {accepted} | {confirmed} |");
        }

        println!("\n| From | Times | Median, worst (s) |\n|---|---|---|");
        for (name, seconds) in &self.intervals {
            println!("| {name} | {} | {} |", seconds.len(), spread(seconds.clone()));
        }
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        if !self.blows.is_empty() {
            self.print_totals();
        }
    }
}

/// The median and the largest.
fn spread(mut seconds: Vec<f64>) -> String {
    seconds.sort_by(f64::total_cmp);
    let both = seconds.last().map(|worst| format!("{:.1}, {worst:.1}", seconds[seconds.len() / 2]));
    both.unwrap_or_default()
}
