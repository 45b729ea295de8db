//! Judges a history by the seven promises. It shares no code with the product.

mod outages;

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use crate::history::{Delivery, History, Order, Told, Word};

const STRANDED_AFTER: SignedDuration = SignedDuration::from_secs(10);

#[derive(Default)]
pub struct Verdict {
    pub promise: &'static str,
    pub checked: usize,
    /// What was counted, and anything else that was measured.
    pub remark: String,
    pub broken: Vec<String>,
}

impl Verdict {
    fn on(promise: &'static str, remark: &str) -> Self {
        Self { promise, remark: remark.into(), ..Self::default() }
    }

    fn check(&mut self, holds: bool, otherwise: impl FnOnce() -> String) {
        self.checked += 1;
        self.broken.extend((!holds).then(otherwise));
    }
}

pub fn all(history: &History) -> [Verdict; 7] {
    let words = history.all_words();
    [
        never_oversold(history, &words),
        one_order(history, &words),
        wins_stand(history, &words),
        nothing_stranded(history),
        all_published(history),
        repeats(history, &words),
        outages::sale_goes_on(history),
    ]
}

/// For each voucher, every moment at which a unit was taken (+1) or given back (-1), in order.
fn movements(history: &History) -> BTreeMap<&str, Vec<(Timestamp, i64)>> {
    let mut all: BTreeMap<_, Vec<_>> =
        history.totals.keys().map(|id| (&**id, Vec::new())).collect();
    for Order { voucher, life, .. } in &history.orders {
        let moves = life.iter().filter_map(|(status, at)| match &**status {
            "reserved" => Some((*at, 1)),
            "confirmed" | "paid" => None,
            _ => Some((*at, -1)),
        });
        all.entry(voucher).or_default().extend(moves);
    }
    all.values_mut().for_each(|moves| moves.sort_unstable());
    all
}

/// A win that Postgres has lost still has its unit, unless someone heard that it gave the unit back.
fn lost_units<'a>(history: &History, words: &'a [Word]) -> HashMap<&'a str, i64> {
    let stored: HashSet<&str> = history.orders.iter().map(|order| &*order.id).collect();
    let mut lost = HashMap::new();
    for word in words.iter().filter(|word| !stored.contains(&*word.order)) {
        *lost.entry((&*word.voucher, &word.order)).or_insert(true) &= is_live(&word.status);
    }
    let mut units = HashMap::new();
    for ((voucher, _), is_live) in lost {
        *units.entry(voucher).or_default() += i64::from(is_live);
    }
    units
}

fn is_live(status: &str) -> bool {
    ["reserved", "confirmed", "paid"].contains(&status)
}

fn never_oversold(history: &History, words: &[Word]) -> Verdict {
    let mut verdict = Verdict::on("1. Never oversold", "vouchers, at every moment");
    let lost = lost_units(history, words);
    for (voucher, moves) in movements(history) {
        let (at_the_end, peak) = moves
            .iter()
            .fold((0, 0), |(live, peak), (_, units)| (live + units, peak.max(live + units)));
        let peak = peak.max(at_the_end + lost.get(voucher).unwrap_or(&0));
        let total = history.totals[voucher];
        verdict.check(peak <= total, || format!("{voucher} had {peak} live orders of {total}"));
    }
    verdict
}

fn one_order(history: &History, words: &[Word]) -> Verdict {
    let mut verdict = Verdict::on("2. One order per buyer", "buyers with an order");
    let mut orders: HashMap<(&str, &str), HashSet<&str>> = HashMap::new();
    let stored = history.orders.iter().map(|order| (&order.voucher, &order.user, &order.id));
    let told = words.iter().map(|word| (&word.voucher, &word.user, &word.order));
    for (voucher, user, id) in stored.chain(told) {
        orders.entry((voucher, user)).or_default().insert(id);
    }
    for (buyer, ids) in orders {
        verdict.check(ids.len() == 1, || format!("{buyer:?} has the orders {ids:?}"));
    }
    verdict
}

fn wins_stand(history: &History, words: &[Word]) -> Verdict {
    let mut verdict = Verdict::on("3. A win is never taken back", "");
    let orders: HashMap<&str, &Order> =
        history.orders.iter().map(|order| (&*order.id, order)).collect();
    let mut by_way = BTreeMap::<_, usize>::new();
    for word in words {
        let stands = orders.get(&*word.order).is_some_and(|order| {
            let reached = |status: &str| order.life.iter().any(|step| step.0 == status);
            (&order.voucher, &order.user) == (&word.voucher, &word.user)
                && reached("confirmed")
                && reached(&word.status)
        });
        verdict.check(stands, || format!("{word:?}, but stored: {:?}", orders.get(&*word.order)));
        *by_way.entry(word.way).or_default() += 1;
    }
    let counts = by_way.iter().map(|(way, count)| format!("{way:?} {count}").to_lowercase());
    verdict.remark = format!("times that an order was told: {}", Vec::from_iter(counts).join(", "));

    let unexpected = history.clicks.iter().filter(|it| matches!(it.told, Told::Unexpected(_)));
    verdict.broken.extend(unexpected.map(|click| format!("{click:?}")));
    verdict.broken.extend(history.wrong_answers.iter().cloned());
    let open = history.clicks.iter().filter(|it| !matches!(it.told, Told::Busy | Told::SoldOut));
    let may_have_won: HashSet<_> = open.map(|click| (&click.voucher, &click.user)).collect();
    let refused = history
        .orders
        .iter()
        .filter(|order| !may_have_won.contains(&(&order.voucher, &order.user)));
    verdict.broken.extend(refused.map(|order| format!("{order:?} is of a buyer who was told no")));
    verdict
}

/// A unit counts as stranded from when it was freed, or the last sale after that, for as long as buyers
/// are turned away. The time while Postgres is down does not count.
fn nothing_stranded(history: &History) -> Verdict {
    let mut verdict = Verdict::on("4. No stranded stock", "");
    let mut refusals: HashMap<&str, Vec<_>> = HashMap::new();
    for click in
        history.clicks.iter().filter(|click| matches!(click.told, Told::SoldOut | Told::Busy))
    {
        refusals.entry(&click.voucher).or_default().push(click);
    }
    let mut longest = SignedDuration::ZERO;
    for (voucher, moves) in movements(history) {
        let (total, mut ahead) = (history.totals[voucher], moves.iter().peekable());
        let (mut live, mut since) = (0, None);
        for click in refusals.remove(voucher).unwrap_or_default() {
            while let Some(&(at, units)) = ahead.next_if(|(at, _)| *at <= click.answered) {
                if units > 0 || live >= total {
                    since = (units < 0).then_some(at);
                }
                live += units;
            }
            let outages = history.postgres_down.iter().filter(|down| down.start <= click.answered);
            let from =
                outages.map(|down| down.end).fold(*since.get_or_insert(click.sent), Timestamp::max);
            let waited =
                if live < total { click.sent.duration_since(from) } else { SignedDuration::ZERO };
            verdict.check(waited <= STRANDED_AFTER, || {
                format!("a unit was free for {waited:#} at {click:?}")
            });
            longest = longest.max(waited);
        }
        let left = total - moves.iter().map(|(_, units)| units).sum::<i64>();
        verdict.check(left <= 0, || format!("{left} units of {voucher} could not be bought"));
    }
    verdict.remark = format!(
        "refusals and final sell-outs; longest wait of a free unit: {:.1} s",
        longest.as_secs_f64()
    );
    verdict
}

/// Each key's deliveries, without those whose id has come before.
fn first_deliveries(events: &[Delivery]) -> HashMap<&str, Vec<&Delivery>> {
    let (mut seen, mut by_key) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
    for event in events.iter().filter(|event| seen.insert(&event.event_id)) {
        by_key.entry(&*event.key).or_default().push(event);
    }
    by_key
}

fn all_published(history: &History) -> Verdict {
    let mut verdict = Verdict::on("5. Every change is published", "");
    let (mut of_orders, mut taken) = (first_deliveries(&history.order_events), 0);
    let repeats = history.order_events.len() - of_orders.values().map(Vec::len).sum::<usize>();
    for Order { id, life, .. } in &history.orders {
        let events = of_orders.remove(&**id).unwrap_or_default();
        for (version, (status, at)) in (1..).zip(life) {
            let mut places = (0..events.len()).filter(|place| events[*place].version == version);
            let (place, under_another_id) = (places.next(), places.next().is_some());
            let in_order = place.is_some_and(|place| {
                events[place].change == *status
                    && events[..place].iter().all(|earlier| earlier.version < version)
            });
            let excused =
                !in_order && history.unread_at_deletion.iter().any(|window| window.contains(at));
            taken += usize::from(excused);
            verdict.check((in_order || excused) && !under_another_id, || {
                format!("{status} of {id} at {at}: {events:?}")
            });
        }
        let untrue = events.iter().filter(|event| event.version > life.len());
        verdict.broken.extend(untrue.map(|event| format!("{event:?} never happened")));
    }
    verdict.broken.extend(of_orders.values().map(|events| format!("{events:?} are of no order")));

    let of_vouchers = first_deliveries(&history.voucher_events);
    for voucher in history.totals.keys() {
        let events = of_vouchers.get(&**voucher).map_or(&[][..], Vec::as_slice);
        let changes: Vec<_> = events
            .iter()
            .map(|event| &*event.change)
            .filter(|change| *change != "updated")
            .collect();
        let expected =
            ["created"].into_iter().chain(["sold_out", "back_in_stock"].into_iter().cycle());
        let whole = changes.last() == Some(&"sold_out")
            && expected.take(changes.len()).eq(changes.iter().copied());
        verdict.check(whole && events.is_sorted_by_key(|event| event.version), || {
            format!("{voucher}: {events:?}")
        });
    }
    verdict.remark = format!(
        "changes; {repeats} were delivered again, and {taken} went unread with a deleted topic"
    );
    verdict
}

fn repeats(history: &History, words: &[Word]) -> Verdict {
    let mut verdict = Verdict::on("6. Repeating is safe", "");
    let (mut wins, mut stale) = (HashMap::new(), 0);
    for word in words {
        let Some(heard) = word.heard else { continue };
        let first = wins.entry((&word.voucher, &word.user)).or_insert((heard, &word.order));
        *first = (heard, &word.order).min(*first);
    }
    for click in &history.clicks {
        let win = wins.get(&(&click.voucher, &click.user)).filter(|(at, _)| *at < click.sent);
        match (win, &click.told) {
            (None, _) | (_, Told::Busy | Told::Nothing | Told::HungUp) => {}
            // The promise's stated limit.
            (Some((at, _)), Told::SoldOut) if click.sent.duration_since(*at) < STRANDED_AFTER => {
                stale += 1
            }
            (Some((_, id)), told) => {
                verdict.check(*told == Told::AlreadyOrdered(String::from(*id)), || {
                    format!("{click:?} has order {id}")
                });
            }
        }
    }
    verdict.remark =
        format!("repeats by winners; {stale} more heard a stale `sold_out` within 10 s of winning");
    verdict
}
