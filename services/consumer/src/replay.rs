//! Tries dead letters again.
//!
//! A letter goes straight through the consumer's transaction and not back onto the topic. So other
//! teams never see a bad message twice, a replay makes no new dead letter, and a repeat changes nothing.

use std::collections::HashMap;

use seckill_domain::{Claim, OrderId, OrderStatus};
use seckill_events::{Content, DeadLetter, Fault};
use seckill_ledger::{Confirmation, Ledger};

use crate::{
    Error,
    claims::{fault, traced},
};

const BATCH_LETTERS: usize = 1_000;

/// What a replay of one letter comes to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Replayed {
    Applied,
    /// The order has been confirmed in the meantime.
    AlreadyApplied,
    StillFaulty(Fault),
}

/// Those of `letters` whose order has not been confirmed since.
pub async fn keep_open(
    ledger: &Ledger,
    mut letters: Vec<DeadLetter>,
) -> Result<Vec<DeadLetter>, Error> {
    let claimed = |letter: &DeadLetter| match &letter.content {
        Content::Reservation(claim) => Some(claim.clone()),
        _ => None,
    };
    let ids: Vec<OrderId> = letters.iter().filter_map(claimed).map(|claim| claim.order).collect();
    let mut confirmed = HashMap::new();
    for ids in ids.chunks(BATCH_LETTERS) {
        let orders = ledger
            .orders(ids)
            .await?
            .into_iter()
            .filter(|order| order.status != OrderStatus::Reserved);
        confirmed.extend(orders.map(|order| (order.id, order)));
    }
    let is_applied =
        |claim: Claim| confirmed.get(&claim.order).is_some_and(|order| claim.is_of(order));
    letters.retain(|letter| !claimed(letter).is_some_and(is_applied));
    Ok(letters)
}

/// Says what became of each letter, in their order. A dry run rolls its transactions back.
pub async fn replay(
    ledger: &Ledger,
    letters: &[DeadLetter],
    dry_run: bool,
) -> Result<Vec<Replayed>, Error> {
    let mut results = Vec::with_capacity(letters.len());
    for letters in letters.chunks(BATCH_LETTERS) {
        let (mut places, mut claims) = (Vec::new(), Vec::new());
        for letter in letters {
            results.push(match &letter.content {
                Content::Faulty(fault) => Replayed::StillFaulty(fault.clone()),
                Content::OtherEvent => Replayed::AlreadyApplied,
                Content::Reservation(claim) => {
                    places.push(results.len());
                    claims.push(traced(claim.clone()));
                    Replayed::Applied
                }
            });
        }
        let outcomes = match dry_run {
            true => ledger.rehearse_confirm(&claims).await?,
            false => ledger.confirm(&claims).await?,
        };
        for (place, outcome) in places.into_iter().zip(outcomes) {
            if let Some(fault) = fault(&outcome) {
                results[place] = Replayed::StillFaulty(fault);
            } else if outcome == Confirmation::Repeat {
                results[place] = Replayed::AlreadyApplied;
            }
        }
    }
    Ok(results)
}
