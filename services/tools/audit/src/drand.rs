//! The check of the draws that drand seeds: nobody could know the round in time, and the seed is the round's.

use std::collections::HashMap;

use seckill_domain::line::drand::{Chain, Round};
use seckill_ledger::DrandDraw;

use super::report::Report;

pub fn check(draws: &[DrandDraw], chain: &Chain, report: &mut Report) {
    // Draws that start together share a round.
    let mut seeds = HashMap::new();
    for DrandDraw { voucher, starts_at, seed_source, seed, signature } in draws {
        let Some(round) = Round::named_by(seed_source) else { continue };
        let earliest = chain.round_for(starts_at.unwrap_or_default());
        if earliest.chain_hash() != round.chain_hash() {
            let cause = "it is of another chain than SECKILL_DRAND_CHAIN names";
            report.skipped.push(format!("the drand round of {voucher}, because {cause}"));
            continue;
        }
        let true_seed = seeds.entry((round, signature)).or_insert_with(|| {
            Some(chain.verify(round, signature.as_ref()?).ok()?.seed().to_owned())
        });
        let fault = if round.number < earliest.number {
            "its round was due less than a minute after its entries closed"
        } else if seed != true_seed {
            "its seed does not come from the true signature of its round"
        } else {
            continue;
        };
        report.breach("drand", voucher, fault, vec![format!("the row of {voucher} in draws")]);
    }
}
