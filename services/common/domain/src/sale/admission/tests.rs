//! Properties of the admission rule, over small sales in which buyers often repeat themselves.

use jiff::Timestamp;
use proptest::{
    collection::vec,
    option,
    prelude::*,
    test_runner::{Config, RngSeed},
};
use uuid::Uuid;

use super::*;
use crate::{Counters, History, Members, Price, Refusal, Terms};

const USERS: usize = 12;
const NOW_SECOND: i64 = 10;

#[derive(Debug, Clone)]
struct Click {
    user: usize,
    wish: Wish,
    source: Source,
    scopes: Scopes,
    /// No other click has the same.
    trace: TraceContext,
}

#[derive(Debug, Clone)]
struct Sale {
    voucher: Voucher,
    users: Vec<(UserId, Standing)>,
    clicks: Vec<Click>,
}

impl Sale {
    fn requests(&self) -> impl ExactSizeIterator<Item = Request<'_>> {
        self.clicks.iter().map(|Click { user, wish, source, scopes, trace }| {
            let (user, standing) = &self.users[*user];
            Request {
                user,
                wish: *wish,
                source: *source,
                scopes,
                person: Person::NOT_ASKED,
                standing: *standing,
                trace,
            }
        })
    }

    /// Orders get ids that follow from their seq, so that two runs can be compared.
    fn decide(&self) -> Decision<'_> {
        let mut seq = self.voucher.counters.taken;
        admit(self.voucher.clone(), self.requests(), &mut Limits::default(), || {
            seq += 1;
            OrderId(Uuid::from_u64_pair(1, seq as u64))
        })
    }

    /// The sale as it is read once `clicks` have been decided and stored, and their outcomes.
    fn after(&self, clicks: &[Click]) -> (Self, Vec<(Purchase, Option<Attempt>)>) {
        let batch = Self { clicks: clicks.to_vec(), ..self.clone() };
        let Decision { outcomes, changes } = batch.decide();
        let mut next = Self { voucher: changes.voucher, ..self.clone() };
        for Reservation { order, attempt, .. } in changes.reservations {
            let winner = next.users.iter_mut().find(|(user, _)| *user == order.user_id);
            winner.unwrap().1 = Standing { latest: Some(attempt), ..Standing::default() };
        }
        (next, outcomes)
    }
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn earlier_order(user: usize) -> OrderId {
    OrderId(Uuid::from_u64_pair(0, user as u64))
}

prop_compose! {
    pub(crate) fn vouchers()(
        available in 0..15_i64,
        taken in 0..50_i64,
        paused in prop::bool::weighted(0.1),
        starts in option::weighted(0.3, NOW_SECOND - 2..NOW_SECOND + 2),
        ends in option::weighted(0.3, NOW_SECOND - 1..NOW_SECOND + 4),
        amount in option::of(0..3_i64),
        max_quantity in 1..4,
        max_rebuys in 0..3,
        members in option::weighted(0.3, option::of(NOW_SECOND - 1..NOW_SECOND + 2)),
    ) -> Voucher {
        let terms = Terms {
            total: available + taken,
            paused,
            starts_at: starts.map(at),
            ends_at: ends.map(at),
            price: amount.map(|amount| Price { amount, currency: "CNY".parse().unwrap() }),
            max_quantity,
            max_rebuys,
            members: members.map(|until| Members { scope: "gold".into(), until: until.map(at) }),
            ..Terms::default()
        };
        Voucher {
            id: "coffee".parse().unwrap(),
            terms,
            counters: Counters { version: 7, available, taken, units_taken: taken, ..Counters::default() },
            line: Line::default(),
            created_at: at(0),
            server_time: at(NOW_SECOND),
            history: History(1),
            shop: Default::default(),
        }
    }
}

prop_compose! {
    fn sales()(
        voucher in vouchers(),
        known in vec((option::weighted(0.4, 0..3), any::<bool>(), prop::bool::weighted(0.2)), USERS),
        clicks in vec((0..USERS, 1..4, option::of(0..2_usize), prop::bool::weighted(0.15), any::<bool>()), 0..30),
    ) -> Sale {
        let users = known.into_iter().enumerate().map(|(number, (rebuys, is_dead, blocked))| {
            let latest = rebuys.map(|rebuys| Attempt { order: earlier_order(number), number: rebuys + 1, rebuys });
            let standing = Standing { latest, latest_is_dead: is_dead && latest.is_some(), blocked, waits_for: None };
            (format!("buyer-{number}").parse().unwrap(), standing)
        });
        let clicks = clicks.into_iter().enumerate().map(|(number, (user, quantity, named, is_grant, is_member))| Click {
            user,
            wish: Wish { quantity, replaces: named.map(|offset| earlier_order(user + offset)) },
            source: if is_grant { Source::Grant } else { Source::Purchase },
            scopes: [if is_member { "gold" } else { "golden" }].into_iter().collect(),
            trace: TraceContext { parent: number.to_string(), state: None },
        });
        Sale { voucher, users: users.collect(), clicks: clicks.collect() }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 1_000,
        rng_seed: RngSeed::Fixed(1111),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_buyer_hears_the_first_reason_that_applies_and_otherwise_wins(sale in sales()) {
        let Terms { starts_at, ends_at, paused, max_quantity, max_rebuys, ref members, .. } = sale.voucher.terms;
        let mut available = sale.voucher.counters.available;
        let (now, mut won) = (at(NOW_SECOND), HashMap::new());
        let is_for_members = members.as_ref().is_some_and(|members| members.until.is_none_or(|until| now < until));
        for (request, (outcome, _)) in sale.requests().zip(sale.decide().outcomes) {
            let Request { user, standing, wish, source, scopes, .. } = request;
            let refused = |applies: bool, refusal| applies.then_some(Purchase::Refused(refusal));
            let (start, buys) = (starts_at.unwrap_or(now), source == Source::Purchase);
            let stays = |latest: &Attempt| {
                !standing.latest_is_dead || wish.replaces != Some(latest.order) || buys && latest.rebuys >= max_rebuys
            };
            let in_the_way = won.get(user).copied().or(standing.latest.filter(stays).map(|latest| latest.order));
            let reasons = [
                in_the_way.map(Purchase::AlreadyOrdered),
                refused(wish.quantity > max_quantity, Refusal::TooMany { max_quantity }),
                refused(buys && ends_at.is_some_and(|end| end <= now), Refusal::Ended),
                refused(buys && now < start, Refusal::NotStarted { starts_at: start }),
                refused(buys && paused, Refusal::Paused),
                refused(buys && is_for_members && scopes.as_lines() != "gold\n", Refusal::MembersOnly),
                refused(available == 0, Refusal::SoldOut),
                refused(available < wish.quantity.into(), Refusal::NotEnoughLeft { available }),
                standing.blocked.then_some(Purchase::Blocked),
            ];
            match (reasons.into_iter().flatten().next(), outcome) {
                (None, Purchase::Accepted(order)) => {
                    available -= i64::from(wish.quantity);
                    won.insert(user, order.id);
                }
                (reason, outcome) => prop_assert_eq!(reason, Some(outcome)),
            }
        }
    }

    #[test]
    fn exactly_the_accepted_orders_are_stored_and_numbered_without_gaps(sale in sales()) {
        let Decision { outcomes, changes } = sale.decide();
        prop_assert_eq!(outcomes.len(), sale.clicks.len());
        let mut stored = changes.reservations.iter().zip(sale.voucher.counters.taken + 1..);
        for (request, (outcome, latest)) in sale.requests().zip(outcomes) {
            let Purchase::Accepted(order) = outcome else { continue };
            let (new, seq) = stored.next().unwrap();
            let plain = Order::reserved(order.id, sale.voucher.id.clone(), request.user.clone(), at(NOW_SECOND));
            let (quantity, price, source) = (request.wish.quantity, sale.voucher.terms.price, request.source);
            prop_assert_eq!(&*order, &Order { quantity, price, source, ..plain });
            let (attempt, replaces) = match request.standing.latest {
                None => (Attempt { order: order.id, number: 0, rebuys: 0 }, None),
                Some(Attempt { order: dead, number, rebuys }) => {
                    let rebuys = rebuys + i32::from(source == Source::Purchase);
                    (Attempt { order: order.id, number: number + 1, rebuys }, Some(dead))
                }
            };
            prop_assert_eq!(latest, Some(attempt));
            prop_assert_eq!(new, &Reservation { order: *order, seq, attempt, replaces, serves_entry: false, trace: request.trace });
        }
        prop_assert!(stored.next().is_none());
    }

    #[test]
    fn the_voucher_changes_by_what_was_sold_and_in_no_other_way(sale in sales()) {
        let (before, changes) = (sale.voucher.counters, sale.decide().changes);
        let units: i64 = changes.reservations.iter().map(|new| i64::from(new.order.quantity)).sum();
        let counters = Counters {
            available: before.available - units,
            taken: before.taken + changes.reservations.len() as i64,
            units_taken: before.units_taken + units,
            version: before.version + i64::from(units > 0),
            ..before
        };
        prop_assert!(counters.available >= 0);
        prop_assert_eq!(changes.voucher, Voucher { counters, ..sale.voucher.clone() });
    }

    #[test]
    fn where_a_batch_ends_changes_no_outcome(sale in sales(), cut in any::<prop::sample::Index>()) {
        let (first, second) = sale.clicks.split_at(cut.index(sale.clicks.len() + 1));
        let (between, early) = sale.after(first);
        let (_, late) = between.after(second);
        prop_assert_eq!([early, late].concat(), sale.decide().outcomes);
    }

    #[test]
    fn repeating_every_request_changes_nothing(sale in sales()) {
        let (sold, _) = sale.after(&sale.clicks);
        let unchanged = Changes { voucher: sold.voucher.clone(), is_changed: false, reservations: Vec::new(), stock_news: None };
        prop_assert_eq!(sold.decide().changes, unchanged);
    }

    #[test]
    fn each_win_is_published_and_the_last_unit_also_as_sold_out(sale in sales()) {
        let changes = sale.decide().changes;
        let reserved = EventKind::OrderReserved;
        let wins = changes.reservations.iter();
        let mut expected: Vec<_> =
            wins.map(|new| (reserved, new.order.id.to_string(), new.trace.clone())).collect();
        if let Some(last) = changes.reservations.last().filter(|_| changes.voucher.counters.available == 0) {
            expected.push((EventKind::SoldOut, "coffee".into(), last.trace.clone()));
        }
        let events: Vec<_> = changes.events().map(|event| (event.kind, event.key, event.trace)).collect();
        prop_assert_eq!(events, expected);
    }
}
