//! Promise 3: whatever was told of an order, its codes, its redemptions or their undos is still stored at the end, and
//! nothing is stored that its caller was refused.

use std::collections::{BTreeMap, HashSet};

use super::Verdict;
use crate::history::{
    Asks, Change, Heard, History, Moved, Order, Said, TillTold, Told, Visit, Word,
};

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
    let (counts, stops) =
        (Vec::from_iter(counts).join(", "), super::stops::judge(history, &mut verdict));
    verdict.remark = format!("times that an order was told: {counts}; {stops}");

    for (id, code) in &history.codes {
        let (order, plain) = (orders.get(&**id), code.replace('-', ""));
        let holds = order
            .is_some_and(|it| it.code.iter().chain(&it.replaced_codes).any(|own| *own == plain));
        verdict.require(holds, || format!("{code} was told for {id}, but stored: {order:?}"));
    }
    for visit in &history.visits {
        let order = orders.get(&*visit.order);
        let holds = order.is_some_and(|order| is_true(history, visit, order));
        verdict.require(holds, || format!("{visit:?}, but stored: {order:?}"));
    }
    for order in &history.orders {
        verdict.require(keeps_undos_and_replacements(history, order), || {
            format!("{:?}, but stored: {order:?}", history.requests_of(&order.id))
        });
    }

    let unexpected = history.clicks.iter().filter(|it| matches!(it.told, Told::Unexpected(_)));
    verdict.broken.extend(unexpected.map(|click| format!("{click:?}")));
    verdict.broken.extend(history.wrong_answers.iter().cloned());
    only_what_was_asked_for(history, &mut verdict);
    verdict
}

fn stands(history: &History, word: &Word, order: &Order) -> bool {
    let Said { status, quantity, total_price, pay_by, version, redeemed, refunded } = &word.said;
    let price = history.vouchers[&order.voucher].price;
    (&order.voucher, &order.user) == (&word.voucher, &word.user)
        && order.reached("confirmed").is_some()
        && status.as_ref().is_none_or(|it| order.reached(it).is_some() || order.notes.contains(it))
        // An answer that has the quantity is a whole order, so it has the price too.
        && quantity.is_none_or(|quantity| {
            quantity == order.wish.quantity && *total_price == price.map(|price| price * quantity)
        })
        && *pay_by <= order.pay_by
        && version.is_none_or(|version| {
            version <= order.life.len() as i64 && order.counts_at(version) == (*redeemed, *refunded)
        })
}

fn is_true(history: &History, visit: &Visit, order: &Order) -> bool {
    match &visit.told {
        TillTold::Redeemed { redemption, .. } => order.has_redemption(redemption),
        TillTold::TooFewLeft(left) => {
            order.wish.quantity - order.most_spent_by(visit.answered) <= *left
        }
        TillTold::Undone => order.booked(Moved::Redemption).any(|it| {
            (&it.by, &it.reference) == (&visit.till, &visit.reference)
                && order.is_undone(it.version)
        }),
        TillTold::WrongStore => !history.vouchers[&order.voucher].is_good_in(visit.store.as_ref()),
        TillTold::CodeUnknown => {
            order.reached("code_replaced").is_some_and(|at| at <= visit.answered)
        }
        // `stops` judges these two.
        TillTold::VoucherCancelled | TillTold::Halted => true,
        TillTold::NotRedeemed | TillTold::Busy | TillTold::Nothing => true,
    }
}

/// Each replacement makes a new code, so there are at least as many as were told.
fn keeps_undos_and_replacements(history: &History, order: &Order) -> bool {
    let requests = history.requests_of(&order.id);
    let replacements = requests.iter().filter(|it| it.change == Change::ReplaceCode);
    let told = replacements.clone().filter(|it| it.heard == Heard::Done).count();
    let possible = replacements.filter(|it| it.may_be_done()).count();
    let stored = order.life.iter().filter(|(change, _)| change == "code_replaced").count();
    (told..=possible).contains(&stored)
        && requests.iter().all(|request| match (&request.change, request.heard) {
            (Change::Undo { version }, Heard::Done) => order.is_undone(*version),
            _ => true,
        })
}

fn only_what_was_asked_for(history: &History, verdict: &mut Verdict) {
    let open = history.clicks.iter().filter(|click| {
        click.refused_units().is_none()
            && !matches!(
                click.told,
                Told::BeforeDraw
                    | Told::LimitReached(_)
                    | Told::OtherAccount
                    | Told::Paused
                    | Told::Ended
            )
    });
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
        let holds =
            order.booked(Moved::Refund).all(|it| history.restocks.contains_key(&it.reference));
        verdict.require(holds, || format!("nobody asked to refund the payment of {order:?}"));
    }
}
