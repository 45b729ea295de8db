//! Properties of the admission rule, over small sales in which buyers often repeat themselves.

use std::collections::HashSet;

use jiff::Timestamp;
use proptest::{
    collection::vec,
    option,
    prelude::*,
    test_runner::{Config, RngSeed},
};
use uuid::Uuid;

use super::*;
use crate::{EventKind, OrderStatus, Refusal, VoucherState};

const USERS: usize = 12;
const NOW_SECOND: i64 = 10;

#[derive(Debug, Clone)]
struct Sale {
    voucher: Voucher,
    users: Vec<(UserId, Standing)>,
    /// Each request's index in `users`, and a trace that no other request has.
    clicks: Vec<(usize, TraceContext)>,
}

impl Sale {
    fn requests(&self) -> impl ExactSizeIterator<Item = Request<'_>> {
        self.clicks.iter().map(|(index, trace)| {
            let (user, standing) = &self.users[*index];
            Request { user, standing: *standing, trace }
        })
    }

    /// Orders get ids that follow from their seq, so that two runs can be compared.
    fn decide(&self) -> Decision<'_> {
        let mut seq = self.voucher.taken;
        admit(self.voucher.clone(), self.requests(), || {
            seq += 1;
            OrderId(Uuid::from_u64_pair(1, seq as u64))
        })
    }

    /// The sale as it is read once `clicks` have been decided and stored, and their outcomes.
    fn after(&self, clicks: &[(usize, TraceContext)]) -> (Self, Vec<Purchase>) {
        let batch = Self { clicks: clicks.to_vec(), ..self.clone() };
        let Decision { outcomes, changes } = batch.decide();
        let mut next = Self { voucher: changes.voucher, ..self.clone() };
        for Reservation { order, .. } in changes.reservations {
            let winner = next.users.iter_mut().find(|(user, _)| *user == order.user_id);
            winner.unwrap().1.order = Some(order.id);
        }
        (next, outcomes)
    }
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

prop_compose! {
    fn vouchers()(
        available in 0..10_i64,
        taken in 0..50_i64,
        paused in prop::bool::weighted(0.1),
        starts in option::weighted(0.3, NOW_SECOND - 2..NOW_SECOND + 2),
        ends in option::weighted(0.3, NOW_SECOND - 1..NOW_SECOND + 4),
    ) -> Voucher {
        let voucher = Voucher {
            id: "coffee".parse().unwrap(),
            name: "A free coffee".into(),
            total: available + taken,
            available,
            state: VoucherState::Open,
            paused,
            starts_at: starts.map(at),
            ends_at: ends.map(at),
            pay_within_seconds: None,
            version: 7,
            created_at: at(0),
            server_time: at(0),
            taken,
            revision: 1,
 history: crate::History(1),
        };
        voucher.at(at(NOW_SECOND))
    }
}

prop_compose! {
    fn sales()(
        voucher in vouchers(),
        known in vec((prop::bool::weighted(0.2), prop::bool::weighted(0.2)), USERS),
        clicks in vec(0..USERS, 0..30),
    ) -> Sale {
        let users = known.into_iter().zip(0..).map(|((has_order, blocked), number)| {
            let order = has_order.then(|| OrderId(Uuid::from_u64_pair(0, number)));
            (format!("buyer-{number}").parse().unwrap(), Standing { order, blocked })
        });
        let clicks = clicks.into_iter().zip(0..).map(|(user, number): (_, u32)| {
            (user, TraceContext { parent: number.to_string(), state: None })
        });
        Sale { voucher, users: users.collect(), clicks: clicks.collect() }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 500,
        rng_seed: RngSeed::Fixed(1111),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_free_units_go_to_the_first_buyers_who_may_have_one(sale in sales()) {
        let mut seen = HashSet::new();
        let eligible = sale.requests().filter(|request| request.standing == Standing::default());
        let distinct = eligible.map(|request| request.user).filter(|user| seen.insert(*user));
        let on_sale = if sale.voucher.state == VoucherState::Open { sale.voucher.available } else { 0 };
        let expected: Vec<_> = distinct.take(on_sale as usize).collect();

        let reservations = sale.decide().changes.reservations;
        let winners: Vec<_> = reservations.iter().map(|new| &new.order.user_id).collect();
        prop_assert_eq!(winners, expected);
    }

    #[test]
    fn exactly_the_accepted_orders_are_stored_and_numbered_without_gaps(sale in sales()) {
        let Decision { outcomes, changes } = sale.decide();
        prop_assert_eq!(outcomes.len(), sale.clicks.len());
        let mut stored = changes.reservations.iter().zip(sale.voucher.taken + 1..);
        for (request, outcome) in sale.requests().zip(outcomes) {
            let Purchase::Accepted(order) = outcome else { continue };
            let (new, seq) = stored.next().unwrap();
            let (voucher, user) = (sale.voucher.id.clone(), request.user.clone());
            prop_assert_eq!(&*order, &Order::reserved(order.id, voucher, user, at(NOW_SECOND)));
            prop_assert_eq!(new, &Reservation { order: *order, seq, trace: request.trace });
        }
        prop_assert!(stored.next().is_none());
    }

    #[test]
    fn the_voucher_changes_by_what_was_sold_and_in_no_other_way(sale in sales()) {
        let (before, changes) = (sale.voucher.clone(), sale.decide().changes);
        let sold = changes.reservations.len() as i64;
        let expected = Voucher {
            available: before.available - sold,
            taken: before.taken + sold,
            version: before.version + i64::from(sold > 0),
            ..before
        };
        prop_assert_eq!(changes.units(), sold);
        prop_assert_eq!(changes.voucher, expected.at(at(NOW_SECOND)));
    }

    #[test]
    fn a_buyer_hears_the_first_reason_that_applies(sale in sales()) {
        let Voucher { starts_at, ends_at, paused, available, .. } = sale.voucher;
        let (now, mut won) = (at(NOW_SECOND), HashMap::new());
        for (Request { user, standing, .. }, outcome) in sale.requests().zip(sale.decide().outcomes) {
            let refused = |applies: bool, refusal| applies.then_some(Purchase::Refused(refusal));
            let start = starts_at.unwrap_or(now);
            let reasons = [
                standing.order.or(won.get(user).copied()).map(Purchase::AlreadyOrdered),
                refused(ends_at.is_some_and(|end| end <= now), Refusal::Ended),
                refused(now < start, Refusal::NotStarted { starts_at: start }),
                refused(paused, Refusal::Paused),
                refused(won.len() as i64 == available, Refusal::SoldOut),
                standing.blocked.then_some(Purchase::Blocked),
            ];
            match (reasons.into_iter().flatten().next(), outcome) {
                (None, Purchase::Accepted(order)) => drop(won.insert(user, order.id)),
                (reason, outcome) => prop_assert_eq!(reason, Some(outcome)),
            }
        }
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
        let unchanged = Changes { voucher: sold.voucher.clone(), reservations: Vec::new() };
        prop_assert_eq!(sold.decide().changes, unchanged);
    }

    #[test]
    fn each_win_is_published_and_the_last_unit_also_as_sold_out(sale in sales()) {
        let changes = sale.decide().changes;
        let reserved = EventKind::Order(OrderStatus::Reserved);
        let wins = changes.reservations.iter();
        let mut expected: Vec<_> =
            wins.map(|new| (reserved, new.order.id.to_string(), new.trace.clone())).collect();
        if let Some(last) = changes.reservations.last().filter(|_| changes.voucher.available == 0) {
            expected.push((EventKind::SoldOut, "coffee".into(), last.trace.clone()));
        }
        let events: Vec<_> = changes.events().map(|event| (event.kind, event.key, event.trace)).collect();
        prop_assert_eq!(events, expected);
    }
}
