//! Promise 2: a buyer has one live order for a voucher. A further one names the last and follows its end,
//! and needs a grant or one of the voucher's `max_rebuys`. They have one live order in a group, too.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::Verdict;
use crate::history::{History, Order, Told, Word, is_dead};

type Buyer<'a> = (&'a str, &'a str);

pub fn judge(history: &History, words: &[Word]) -> Verdict {
    let mut verdict = Verdict::on(2, "One live order per buyer");
    let mut chains: HashMap<Buyer, Vec<&Order>> = HashMap::new();
    let mut known: HashMap<Buyer, HashSet<&str>> = HashMap::new();
    for order in &history.orders {
        chains.entry((&order.voucher, &order.user)).or_default().push(order);
        known.entry((&order.voucher, &order.user)).or_default().insert(&order.id);
    }
    for word in words {
        known.entry((&word.voucher, &word.user)).or_default().insert(&word.order);
    }
    for (buyer, ids) in known {
        let chain = chains.get(&buyer).map_or(&[][..], Vec::as_slice);
        let holds = ids.len() == chain.len().max(1)
            && chain.windows(2).all(|two| follows(two[1], two[0]))
            && rebuys(chain) <= history.vouchers[buyer.0].max_rebuys;
        verdict.check(holds, || format!("{buyer:?} has the orders {ids:?}; stored: {chain:?}"));
    }

    // The limit must not be stricter than it says, either.
    let deaths = heard_deaths(words);
    for click in &history.clicks {
        let Told::AlreadyOrdered(id) = &click.told else { continue };
        let Some(chain) = chains.get(&(&*click.voucher, &*click.user)) else { continue };
        let Some(place) = chain.iter().position(|order| order.id == *id) else { continue };
        let may_replace = click.wish.replaces.as_ref() == Some(id)
            && deaths.get(&**id).is_some_and(|heard| *heard < click.sent)
            && (click.wish.is_grant
                || rebuys(&chain[..=place]) < history.vouchers[&click.voucher].max_rebuys);
        verdict.require(!may_replace, || format!("{click:?} was entitled to another order"));
    }

    let switches = judge_groups(history, &deaths, &mut verdict);

    let twins = super::persons::judge(history, &mut verdict);

    let further = history.orders.iter().filter(|order| order.wish.replaces.is_some());
    let (granted, bought): (Vec<_>, Vec<_>) = further.partition(|order| order.wish.is_grant);
    verdict.remark = format!(
        "buyers with an order; {} rebuys, {} grants in place of a dead order, and {switches} moves within a group; {twins} refusals of a person's second account",
        bought.len(),
        granted.len()
    );
    verdict
}

/// Returns how often a buyer went from one voucher of a group to another.
fn judge_groups(
    history: &History,
    deaths: &HashMap<&str, Timestamp>,
    verdict: &mut Verdict,
) -> usize {
    let mut chains: HashMap<Buyer, Vec<&Order>> = HashMap::new();
    for order in &history.orders {
        let Some(group) = history.groups.get(&order.voucher) else { continue };
        chains.entry((group, &order.user)).or_default().push(order);
    }
    let mut switches = 0;
    for chain in chains.values_mut() {
        chain.sort_by_key(|order| order.reached("reserved"));
        let holds = chain.windows(2).all(|two| is_after(two[1], two[0]));
        verdict.require(holds, || format!("two orders of one group were live at once: {chain:?}"));
        switches += chain.windows(2).filter(|two| two[0].voucher != two[1].voucher).count();
    }
    for click in &history.clicks {
        let Told::LimitReached(id) = &click.told else { continue };
        let own = history
            .groups
            .get(&click.voucher)
            .and_then(|group| chains.get(&(&**group, &*click.user)));
        let holds = own.is_some_and(|chain| chain.iter().any(|order| order.id == *id))
            && deaths.get(&**id).is_none_or(|heard| *heard >= click.sent);
        verdict.require(holds, || format!("{click:?} had no such live order in the group"));
    }
    switches
}

pub(super) fn is_after(next: &Order, last: &Order) -> bool {
    last.died().is_some_and(|died| Some(died) <= next.reached("reserved"))
}

fn follows(next: &Order, last: &Order) -> bool {
    next.wish.replaces.as_ref() == Some(&last.id) && is_after(next, last)
}

fn rebuys(chain: &[&Order]) -> usize {
    chain.iter().skip(1).filter(|order| !order.wish.is_grant).count()
}

/// When a caller first heard that each order had ended.
fn heard_deaths(words: &[Word]) -> HashMap<&str, Timestamp> {
    let mut deaths = HashMap::new();
    for word in words.iter().filter(|word| word.said.status.as_deref().is_some_and(is_dead)) {
        let Some(heard) = word.heard else { continue };
        let first = deaths.entry(&*word.order).or_insert(heard);
        *first = heard.min(*first);
    }
    deaths
}
