//! Promise 6: a buyer who repeats is told their latest order, and a till that repeats hears its first answer,
//! until that redemption is undone.

use std::collections::HashMap;

use super::{STALE_FOR, Verdict};
use crate::history::{Change, Heard, History, TillTold, Told, Visit, Word};

pub fn judge(history: &History, words: &[Word]) -> Verdict {
    let mut verdict = Verdict::on(6, "Repeating is safe");
    let stale = judge_buyers(history, words, &mut verdict);
    let by_buyers = verdict.checked;
    judge_tills(history, &mut verdict);
    verdict.remark = format!(
        "repeats, {} of them by tills; {stale} more heard a stale answer within 10 s of winning",
        verdict.checked - by_buyers
    );
    verdict
}

/// Returns how many answers were out of date within the promise's stated limit.
fn judge_buyers(history: &History, words: &[Word], verdict: &mut Verdict) -> usize {
    let places: HashMap<&str, usize> = history.orders.iter().map(|it| &*it.id).zip(0..).collect();
    let mut first_heard: HashMap<_, HashMap<&str, _>> = HashMap::new();
    for word in words {
        let Some(heard) = word.heard else { continue };
        let own = first_heard.entry((&word.voucher, &word.user)).or_default();
        let first = own.entry(&word.order).or_insert(heard);
        *first = heard.min(*first);
    }
    let mut stale = 0;
    for click in &history.clicks {
        let own = first_heard.get(&(&click.voucher, &click.user)).into_iter().flatten();
        let known = own.filter(|(_, heard)| **heard < click.sent);
        let Some((&latest, &heard)) = known.max_by_key(|(id, _)| places.get(**id)) else {
            continue;
        };
        let is_rebuy = click.wish.replaces.as_deref() == Some(latest);
        let is_fresh = click.sent.duration_since(heard) < STALE_FOR;
        let is_before = |one: &str, other: &str| {
            places.get(one).zip(places.get(other)).is_some_and(|(one, other)| one < other)
        };
        match &click.told {
            Told::Busy | Told::Nothing | Told::HungUp => {}
            // This is no repeat. Promises 2 to 4 judge it.
            Told::Won(_) | Told::SoldOut | Told::NotEnoughLeft | Told::Paused | Told::Ended
                if is_rebuy => {}
            Told::SoldOut | Told::NotEnoughLeft | Told::Paused | Told::Ended if is_fresh => {
                stale += 1
            }
            Told::AlreadyOrdered(id) if is_fresh && is_before(id, latest) => stale += 1,
            told => {
                let holds = matches!(told, Told::AlreadyOrdered(id) if id == latest || is_before(latest, id));
                verdict.check(holds, || format!("{click:?} has order {latest}"));
            }
        }
    }
    stale
}

fn judge_tills(history: &History, verdict: &mut Verdict) {
    let mut firsts: HashMap<_, (&Visit, &String, i64)> = HashMap::new();
    for visit in &history.visits {
        let key = (&visit.order, &visit.till, &visit.reference);
        match (firsts.get(&key), &visit.told) {
            (None, TillTold::Redeemed { text, redemption, .. }) => {
                firsts.insert(key, (visit, text, redemption.version));
            }
            (None, _) | (_, TillTold::Busy | TillTold::Nothing) => {}
            (Some(&(first, first_text, version)), told) => {
                let requests = history.requests_of(&visit.order).iter();
                let mut undos = requests.filter(|it| it.change == Change::Undo { version });
                let holds = match told {
                    TillTold::Redeemed { text, is_repeat, .. } => {
                        text == first_text
                            && (*is_repeat || visit.sent <= first.answered)
                            && !undos.any(|it| it.heard == Heard::Done && it.answered < visit.sent)
                    }
                    TillTold::Undone => undos.any(|it| it.sent <= visit.answered),
                    _ => false,
                };
                verdict.check(holds, || format!("{visit:?} repeats {first:?}"));
            }
        }
    }
}
