//! The line's rules against a plain model: a list of waiting buyers, scanned from its front.

use std::collections::{BTreeMap, BTreeSet};

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::{draw::Secret, *};
use crate::{
    Attempt, Counters, EventKind, OrderId, Purchase, Scopes, Source, Terms, TraceContext, UserId,
    Wish,
    admission::{self, Changes, Request, Standing, tests::vouchers},
    limits::{Limits, Person},
    published,
};

const USERS: usize = 8;
const START_SECOND: i64 = 100;

#[derive(Debug, Clone)]
enum Action {
    /// One batch, in which a buyer may appear twice.
    Enter(Vec<(usize, i32)>),
    Buy(usize, i32),
    Grant(usize, i32),
    Leave(usize),
    Cancel(usize),
    Block(usize),
    AddUnits(i64),
    Pause(bool),
    Start,
    Draw,
    /// One step, over at most this many candidates.
    Serve(usize),
}

fn action() -> impl Strategy<Value = Action> {
    let wish = || (0..USERS, 1..4);
    prop_oneof![
        5 => vec(wish(), 1..4).prop_map(Action::Enter),
        3 => wish().prop_map(|(user, quantity)| Action::Buy(user, quantity)),
        1 => wish().prop_map(|(user, quantity)| Action::Grant(user, quantity)),
        2 => (0..USERS).prop_map(Action::Leave),
        4 => (0..USERS).prop_map(Action::Cancel),
        1 => (0..USERS).prop_map(Action::Block),
        1 => (1..3_i64).prop_map(Action::AddUnits),
        1 => prop::bool::weighted(0.3).prop_map(Action::Pause),
        1 => Just(Action::Start),
        2 => Just(Action::Draw),
        4 => (1..5_usize).prop_map(Action::Serve),
    ]
}

fn ranking(tickets: usize) -> Vec<i32> {
    "7".repeat(64).parse::<Secret>().unwrap().rank("", tickets as i32)
}

/// The rule as the manual states it.
#[derive(Default)]
struct Model {
    free: i64,
    is_draw: bool,
    is_started: bool,
    is_drawn: bool,
    is_paused: bool,
    /// The holder of each ticket.
    tickets: Vec<usize>,
    /// Buyers and their quantities, in line order once there is one.
    line: Vec<(usize, i32)>,
    live: BTreeMap<usize, i32>,
    blocked: BTreeSet<usize>,
}

impl Model {
    fn is_open(&self) -> bool {
        self.is_started && !self.is_paused && (self.is_drawn || !self.is_draw)
    }

    fn first_that_fits(&self) -> Option<(usize, i32)> {
        self.line.iter().copied().find(|(_, quantity)| i64::from(*quantity) <= self.free)
    }

    fn give(&mut self, user: usize, quantity: i32) {
        if i64::from(quantity) <= self.free && self.may_order(user) {
            self.free -= i64::from(quantity);
            self.live.insert(user, quantity);
            self.leave(user);
        }
    }

    fn may_order(&self, user: usize) -> bool {
        !self.live.contains_key(&user) && !self.blocked.contains(&user)
    }

    fn leave(&mut self, user: usize) {
        self.line.retain(|entry| entry.0 != user);
    }

    fn buy(&mut self, user: usize, quantity: i32) {
        if self.is_open() && self.first_that_fits().is_none() {
            self.give(user, quantity);
        }
    }

    fn enter(&mut self, user: usize, quantity: i32) {
        let waits = self.line.iter().any(|entry| entry.0 == user);
        if waits || !self.may_order(user) || !(self.is_started || self.is_draw) {
            return;
        }
        if !self.is_started && !self.tickets.contains(&user) {
            self.tickets.push(user);
        }
        self.buy(user, quantity);
        self.line.extend(self.may_order(user).then_some((user, quantity)));
    }

    fn apply(&mut self, action: &Action) {
        match *action {
            Action::Enter(ref batch) => batch.iter().for_each(|wish| self.enter(wish.0, wish.1)),
            Action::Buy(user, quantity) => self.buy(user, quantity),
            Action::Grant(user, quantity) => self.give(user, quantity),
            Action::Leave(user) => self.leave(user),
            Action::Cancel(user) => self.free += i64::from(self.live.remove(&user).unwrap_or(0)),
            Action::Block(user) => drop(self.blocked.insert(user)),
            Action::AddUnits(units) => self.free += units,
            Action::Pause(is_paused) => self.is_paused = is_paused,
            Action::Start => self.is_started = true,
            Action::Draw if self.is_draw && self.is_started && !self.is_drawn => {
                let order = ranking(self.tickets.len()).into_iter();
                let holders: Vec<_> =
                    order.map(|ticket| self.tickets[ticket as usize - 1]).collect();
                self.line.sort_by_key(|entry| {
                    holders.iter().position(|it| *it == entry.0).unwrap_or(USERS)
                });
                self.is_drawn = true;
            }
            Action::Draw => {}
            Action::Serve(_) => {
                while let Some((user, quantity)) = self.first_that_fits().filter(|_| self.is_open())
                {
                    self.give(user, quantity);
                    self.leave(user);
                }
            }
        }
    }
}

/// The real rules, with what the ledger would store for them.
struct Stored {
    voucher: Voucher,
    entries: BTreeMap<usize, Entry>,
    /// Each buyer's latest order, and its quantity while it is live.
    orders: BTreeMap<usize, (Attempt, Option<i32>)>,
    blocked: BTreeSet<usize>,
    news: Vec<EventKind>,
}

fn number(user: &UserId) -> usize {
    user.as_str().parse().unwrap()
}

impl Stored {
    fn standing(&self, user: usize) -> Standing {
        let latest = self.orders.get(&user);
        Standing {
            latest: latest.map(|order| order.0),
            latest_is_dead: latest.is_some_and(|order| order.1.is_none()),
            blocked: self.blocked.contains(&user),
            waits_for: None,
        }
    }

    fn waiting(&self) -> Vec<&Entry> {
        let waiting = self.entries.values().filter(|entry| entry.status == EntryStatus::Waiting);
        let mut waiting: Vec<_> = waiting.collect();
        waiting.sort_by_key(|entry| entry.place.or(entry.rank));
        waiting
    }

    fn store(&mut self, changes: Changes<'_>) {
        for new in &changes.reservations {
            let user = number(&new.order.user_id);
            self.orders.insert(user, (new.attempt, Some(new.order.quantity)));
            if new.serves_entry {
                self.entries.get_mut(&user).unwrap().status = EntryStatus::Served;
            }
        }
        self.news.extend(changes.stock_news.map(|news| news.0));
        self.voucher = changes.voucher;
    }

    fn edit(&mut self, change: impl FnOnce(&mut Voucher)) {
        let was_available = self.voucher.counters.available;
        change(&mut self.voucher);
        self.news.extend(self.voucher.changed(was_available));
    }

    fn apply(&mut self, action: &Action) {
        let users: Vec<UserId> = (0..USERS).map(|user| user.to_string().parse().unwrap()).collect();
        let trace = TraceContext { parent: String::new(), state: None };
        let request = |user: usize, quantity, source| {
            let standing = self.standing(user);
            let wish = Wish { quantity, replaces: standing.latest.map(|latest| latest.order) };
            Request {
                user: &users[user],
                wish,
                source,
                scopes: Scopes::NONE,
                person: Person::NOT_ASKED,
                standing,
                trace: &trace,
            }
        };
        let (voucher, limits) = (self.voucher.clone(), &mut Limits::default());
        match *action {
            Action::Enter(ref batch) => {
                let before = self.entries.clone();
                let requests = batch.iter().map(|&(user, quantity)| {
                    (request(user, quantity, Source::Line), before.get(&user))
                });
                let Entered { outcomes, changes } =
                    enter(voucher, requests, limits, OrderId::generate);
                self.store(changes);
                for (outcome, _) in outcomes {
                    if let Entering::Joined(entry) = outcome {
                        self.entries.insert(number(&entry.user_id), entry);
                    }
                }
            }
            Action::Buy(user, quantity) | Action::Grant(user, quantity) => {
                let is_grant = matches!(action, Action::Grant(..));
                let mut request = request(
                    user,
                    quantity,
                    if is_grant { Source::Grant } else { Source::Purchase },
                );
                let entry = self.waiting().into_iter().find(|entry| entry.user_id == users[user]);
                request.standing.waits_for = entry.map(|entry| entry.wish.quantity);
                let decision =
                    admission::admit(voucher, [request].into_iter(), limits, OrderId::generate);
                assert!(
                    decision.changes.is_changed
                        == matches!(decision.outcomes[0].0, Purchase::Accepted(_))
                );
                self.store(decision.changes);
            }
            Action::Leave(user) => {
                let left =
                    self.entries.get(&user).and_then(|entry| leave(&mut self.voucher, entry));
                if let Some((entry, news)) = left {
                    self.entries.insert(user, entry);
                    self.news.extend(news);
                }
            }
            Action::Cancel(user) => {
                let units = self.orders.get_mut(&user).and_then(|order| order.1.take());
                self.edit(|voucher| voucher.counters.available += i64::from(units.unwrap_or(0)));
            }
            Action::Block(user) => drop(self.blocked.insert(user)),
            Action::AddUnits(units) => self.edit(|voucher| voucher.counters.available += units),
            Action::Pause(is_paused) => self.edit(|voucher| voucher.terms.paused = is_paused),
            Action::Start => {
                self.voucher.server_time = Timestamp::from_second(START_SECOND).unwrap()
            }
            Action::Draw if draw::seed_for(&voucher, None, None).is_ok() => {
                let ranks = draw::ranks_by_ticket(&ranking(voucher.line.tickets as usize));
                for entry in self.entries.values_mut() {
                    entry.rank = entry.ticket.map(|ticket| ranks[ticket as usize - 1].into());
                }
                self.edit(|voucher| voucher.line.stage = DrawStage::Drawn);
            }
            Action::Draw => {}
            Action::Serve(step) => {
                while self.voucher.can_serve_line() {
                    let fits = |entry: &&Entry| {
                        i64::from(entry.wish.quantity) <= self.voucher.counters.available
                    };
                    let first = self.waiting().into_iter().filter(fits).take(step);
                    let candidates: Vec<_> = first
                        .map(|entry| {
                            (
                                entry.clone(),
                                self.standing(number(&entry.user_id)),
                                Person::default(),
                            )
                        })
                        .collect();
                    let served =
                        serve(self.voucher.clone(), &candidates, limits, &trace, OrderId::generate);
                    assert!(served.changes.is_changed, "a step must make progress");
                    self.entries.extend(
                        served.closed.into_iter().map(|entry| (number(&entry.user_id), entry)),
                    );
                    self.store(served.changes);
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 600,
        rng_seed: RngSeed::Fixed(1111),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn units_go_where_the_plain_model_sends_them(
        voucher in vouchers(),
        free in 0..5_i64,
        is_draw in any::<bool>(),
        actions in vec(action(), 0..70),
    ) {
        let terms = Terms {
            starts_at: Timestamp::from_second(START_SECOND).ok(),
            max_quantity: 3,
            max_rebuys: 100,
            line: if is_draw { LineKind::Draw } else { LineKind::Waitlist },
            ..Terms::default()
        };
        let voucher = Voucher { terms, counters: Counters { available: free, ..voucher.counters }, ..voucher };
        let mut model = Model { free, is_draw, ..Model::default() };
        let (entries, orders, blocked, news) = Default::default();
        let mut real = Stored { voucher, entries, orders, blocked, news };
        for action in &actions {
            model.apply(action);
            real.apply(action);
            let live = real.orders.iter().filter_map(|(user, order)| Some((*user, order.1?)));
            prop_assert_eq!((&live.collect(), real.voucher.counters.available), (&model.live, model.free));

            let (line, waiting) = (&real.voucher.line, real.waiting());
            let wishes: Vec<_> = waiting.iter().map(|entry| (number(&entry.user_id), entry.wish.quantity)).collect();
            let count = |quantity| wishes.iter().filter(|wish| wish.1 == quantity).count() as i64;
            prop_assert_eq!(&line.waiting, &Waiting::from([1, 2, 3].map(count).to_vec()));
            if real.voucher.awaits_draw() {
                prop_assert_eq!(BTreeSet::from_iter(&wishes), BTreeSet::from_iter(&model.line));
            } else {
                prop_assert_eq!(&wishes, &model.line);
                for (before, entry) in (0..).zip(&waiting) {
                    let first_place = waiting[0].place.or(waiting[0].rank).unwrap();
                    let front = Front { commitment: None, first_place };
                    let ahead = published::Entry::of((*entry).clone(), &real.voucher, &front).ahead;
                    prop_assert!((before..waiting.len() as i64).contains(&ahead.unwrap()));
                }
            }
            let holders = (1..=line.tickets).map(|ticket| {
                real.entries.iter().find(|(_, entry)| entry.ticket == Some(ticket)).map(|(user, _)| *user)
            });
            prop_assert_eq!(holders.collect::<Option<Vec<_>>>(), Some(model.tickets.clone()));

            let is_owed = model.is_open() && model.first_that_fits().is_some();
            prop_assert_eq!(real.voucher.can_serve_line(), is_owed);
            prop_assert!(!is_owed || real.voucher.line_due_at() == Some(real.voucher.server_time));
            if std::mem::take(&mut real.news).contains(&EventKind::BackInStock) {
                prop_assert!(model.is_open() && model.free > 0 && !is_owed, "nothing can be bought");
            }
        }
    }
}
