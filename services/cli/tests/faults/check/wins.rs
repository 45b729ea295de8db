//! Promise 3: whatever was told of an order, its code or its redemptions is still stored at the end, and
//! nothing is stored that its caller was refused.

use std::collections::{BTreeMap, HashSet};

use super::Verdict;
use crate::history::{Asks, History, Order, Said, TillTold, Told, Word};

pub fn judge(history: &History, words: &[Word]) -> Verdict {
    let mut verdict = Verdict::on(3, "A win is never taken back");
    let (orders, mut by_way) = (history.orders_by_id(), BTreeMap::<_, usize>::new());
    for word in words {
        let order = orders.get(&*word.order);
        let holds = order.is_some_and(|order| stands(history, word, order));
        verdict.check(holds, || format!("{word:?}, but stored: {order:?}"));
        *by_way.entry(word.way).or_default() += 1;
    }
    let counts = by_way.iter().map(|(way, count)| format!("{way:?} {count}").to_lowercase());
    verdict.remark = format!("times that an order was told: {}", Vec::from_iter(counts).join(", "));

    for (id, code) in &history.codes {
        let stored = orders.get(&**id).and_then(|order| order.code.as_ref());
        let holds = stored == Some(&code.replace('-', ""));
        verdict.require(holds, || format!("{id} was given the code {code}, but has {stored:?}"));
    }
    for visit in &history.visits {
        let order = orders.get(&*visit.order);
        let holds = order.is_some_and(|order| match &visit.told {
            TillTold::Redeemed { redemption, .. } => order.redemptions.contains(redemption),
            TillTold::TooFewLeft(left) => order.wish.quantity - order.redeemed() <= *left,
            _ => true,
        });
        verdict.require(holds, || format!("{visit:?}, but stored: {order:?}"));
    }

    let unexpected = history.clicks.iter().filter(|it| matches!(it.told, Told::Unexpected(_)));
    verdict.broken.extend(unexpected.map(|click| format!("{click:?}")));
    verdict.broken.extend(history.wrong_answers.iter().cloned());
    only_what_was_asked_for(history, &mut verdict);
    verdict
}

fn stands(history: &History, word: &Word, order: &Order) -> bool {
    let Said { status, quantity, total_price, pay_by, redeemed } = &word.said;
    let price = history.vouchers[&order.voucher].price;
    (&order.voucher, &order.user) == (&word.voucher, &word.user)
        && order.reached("confirmed").is_some()
        && status.as_ref().is_none_or(|status| order.reached(status).is_some())
        // An answer that has the quantity is a whole order, so it has the price too.
        && quantity.is_none_or(|quantity| {
            quantity == order.wish.quantity && *total_price == price.map(|price| price * quantity)
        })
        && *pay_by <= order.pay_by
        && *redeemed <= order.redeemed()
}

fn only_what_was_asked_for(history: &History, verdict: &mut Verdict) {
    let open = history
        .clicks
        .iter()
        .filter(|click| click.refused_units().is_none() && click.told != Told::BeforeDraw);
    let may_have_won: HashSet<_> = open.map(|it| (&it.voucher, &it.user, &it.wish)).collect();
    let entered = history.line_calls.iter().filter_map(|call| match call.asks {
        Asks::Enter { quantity } => Some((&call.voucher, &call.user, quantity)),
        _ => None,
    });
    let entered: HashSet<_> = entered.collect();
    for order in &history.orders {
        let was_asked_for = may_have_won.contains(&(&order.voucher, &order.user, &order.wish))
            || entered.contains(&(&order.voucher, &order.user, order.wish.quantity));
        verdict.require(was_asked_for, || format!("{order:?} was refused, or never asked for"));
        let holds = order.reached("refunded").is_none() || history.restocks.contains_key(&order.id);
        verdict.require(holds, || format!("nobody asked to refund the payment of {order:?}"));
    }
}
