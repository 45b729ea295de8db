//! Promise 2, for the vouchers that have `one_per`: a person buys a voucher with one account, and has one
//! live order in a group, whichever accounts they use. A grant binds no person.

use std::collections::HashMap;

use super::Verdict;
use super::one_order::is_after;
use crate::history::{History, Order, Told, person_of};

/// Returns how often a person's further account was refused.
pub fn judge(history: &History, verdict: &mut Verdict) -> usize {
    // A voucher that is in no group is a group by itself.
    let group_of = |voucher: &String| history.groups.get(voucher).unwrap_or(voucher).clone();
    let mut chains: HashMap<(String, &str), Vec<&Order>> = HashMap::new();
    for order in &history.orders {
        if history.vouchers[&order.voucher].is_one_per_person && !order.wish.is_grant {
            chains
                .entry((group_of(&order.voucher), person_of(&order.user)))
                .or_default()
                .push(order);
        }
    }
    for chain in chains.values_mut() {
        chain.sort_by_key(|order| order.reached("reserved"));
        let mut accounts = HashMap::new();
        let holds =
            chain.iter().all(|it| *accounts.entry(&it.voucher).or_insert(&it.user) == &it.user);
        verdict.require(holds, || format!("one person bought with two accounts: {chain:?}"));
        let holds =
            chain.windows(2).all(|two| two[0].user == two[1].user || is_after(two[1], two[0]));
        verdict.require(holds, || format!("one person had two live orders in a group: {chain:?}"));
    }

    let refusals = history.clicks.iter().filter(|click| click.told == Told::OtherAccount);
    for click in refusals.clone() {
        let chain = chains.get(&(group_of(&click.voucher), person_of(&click.user)));
        let is_cause = |order: &&Order| {
            order.user != click.user && order.reached("reserved") <= Some(click.answered)
        };
        let holds = history.vouchers[&click.voucher].is_one_per_person
            && chain.is_some_and(|chain| chain.iter().any(is_cause));
        verdict.require(holds, || format!("{click:?} had no other account with an order"));
    }
    refusals.count()
}
