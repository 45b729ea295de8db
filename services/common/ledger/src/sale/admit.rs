//! The api's gate: one transaction decides a whole batch of buyers, over any number of vouchers.
//!
//! The transaction that writes a reservation and its outbox row also takes the unit from the quota,
//! so no state of Redis can oversell, and an accepted purchase is on disk before it is answered.

use std::collections::BTreeMap;

use seckill_domain::{
    Attempt, Buyer, EventKind, OrderId, Purchase, Record, Source, Voucher, VoucherId,
    admission::{self, Changes, Decision, Request, Standing},
    history::HistoryEntry,
    limits::{Limits, Person},
    line::EntryStatus,
};
use seckill_schema::queries;

use crate::{
    Error, Ledger, limits, line,
    orders::history,
    outbox,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
    sale::{self, locks},
};

/// The result of one batch of purchases.
#[derive(Debug)]
pub struct Admission {
    /// One for each buyer, in their order.
    pub purchases: Vec<Purchase>,
    /// Each buyer's latest order afterwards, in the same order.
    pub attempts: Vec<Option<Attempt>>,
    /// The vouchers of the batch, as committed.
    pub vouchers: BTreeMap<VoucherId, Voucher>,
}

impl Ledger {
    /// Admits buyers in arrival order while their voucher is open and has enough units.
    /// [`Error::Locked`] means that no buyer was decided. The caller can retry at once with the
    /// buyers of the vouchers that the error does not name.
    pub async fn admit(&self, buyers: &[Buyer]) -> Result<Admission, Error> {
        locks::without_waiting(|| self.try_admit(buyers, None)).await
    }

    /// Gives one buyer an order from the free units, whether or not the sale is open to them.
    pub async fn grant(&self, buyer: &Buyer, reason: &str) -> Result<Admission, Error> {
        locks::patiently(|| self.try_admit(std::slice::from_ref(buyer), Some(reason))).await
    }

    async fn try_admit(&self, buyers: &[Buyer], grant: Option<&str>) -> Result<Admission, Error> {
        let tx = self.begin_with_reads(TxSettings::LOCKING).await?;
        let ids = sale::distinct(buyers.iter().map(|buyer| &buyer.voucher));
        let wanted = column(buyers, |buyer| (buyer.voucher.as_str(), buyer.user.as_str()));
        let (mut vouchers, mut standings) =
            self.lock_gates(&tx, &ids, read_standings(&tx, &wanted)).await?;

        if vouchers.values().any(|voucher| voucher.line.waiting.total() > 0) {
            for (standing, entry) in
                standings.iter_mut().zip(line::read_entries(&tx, &wanted).await?)
            {
                let waiting = entry.filter(|entry| entry.status == EntryStatus::Waiting);
                standing.waits_for = waiting.map(|entry| entry.wish.quantity);
            }
        }

        let (source, persons) = match grant {
            Some(_) => (Source::Grant, vec![Person::default()]),
            None => (Source::Purchase, limits::recognise(&tx, &vouchers, buyers).await?),
        };
        let keys = column(buyers, |buyer| (&buyer.voucher, &buyer.user));
        let mut limits = self.lock_limits(&tx, &mut vouchers, &keys, &persons).await?;
        let request = |at: usize| request(&buyers[at], source, standings[at], &persons[at]);
        let (mut admission, changes) = decide(vouchers, buyers, request, &mut limits);
        tokio::try_join!(store(&tx, &changes), limits::store(&tx, &limits), wake(&tx, &changes))?;
        if let (Some(reason), [Purchase::Accepted(order)]) = (grant, &admission.purchases[..]) {
            let entry = HistoryEntry::of_order(EventKind::OrderReserved, None, order);
            let (entry, author) = (entry.noting("reason", reason), tx.author(&buyers[0].trace));
            history::add_to_orders(&tx, &[Record::of_entry((**order).clone(), entry, &author)])
                .await?;
        }
        // An answer may name an order that this transaction only read, and that order must survive
        // a fail-over. Taking the row lock was a write, so a normal commit serves as the barrier.
        let is_limited = |purchase: &Purchase| matches!(purchase, Purchase::LimitReached(_));
        if admission.attempts.iter().any(Option::is_some)
            || admission.purchases.iter().any(is_limited)
        {
            tx.commit().await?;
        } else {
            tx.commit_lazily().await?;
        }
        admission.vouchers = vouchers_of(changes);
        Ok(admission)
    }
}

/// Reads the standing of each pair of voucher and user, in the same order. It does not read line
/// entries, so `waits_for` is always `None`.
pub(crate) async fn read_standings(
    tx: &Tx,
    wanted: &[(&str, &str)],
) -> Result<Vec<Standing>, Error> {
    let (vouchers, users): (Vec<&str>, Vec<&str>) = wanted.iter().copied().unzip();
    let mut standings = vec![Standing::default(); wanted.len()];
    for row in tx.query(queries::RESERVATIONS_STANDING, &[&vouchers, &users]).await? {
        let has_order = rows::get::<Option<i32>>(&row, "attempt")?.is_some();
        standings[rows::index(&row)?] = Standing {
            latest: has_order.then(|| rows::attempt(&row)).transpose()?,
            latest_is_dead: rows::get(&row, "is_dead")?,
            blocked: rows::get(&row, "blocked")?,
            waits_for: None,
        };
    }
    Ok(standings)
}

/// Applies the admission rule to each voucher's buyers, and puts the outcomes back in arrival order.
fn decide<'a>(
    mut vouchers: BTreeMap<VoucherId, Voucher>,
    buyers: &[Buyer],
    request: impl Fn(usize) -> Request<'a>,
    limits: &mut Limits,
) -> (Admission, Vec<Changes<'a>>) {
    let mut admission = Admission {
        purchases: vec![Purchase::NoSuchVoucher; buyers.len()],
        attempts: vec![None; buyers.len()],
        vouchers: BTreeMap::new(),
    };
    let mut all_changes = Vec::with_capacity(vouchers.len());
    for (id, positions) in by_voucher(buyers) {
        let Some(voucher) = vouchers.remove(id) else { continue };
        let requests = positions.iter().map(|&at| request(at));
        let Decision { outcomes, changes } =
            admission::admit(voucher, requests, limits, OrderId::generate);
        for (&position, outcome) in positions.iter().zip(outcomes) {
            (admission.purchases[position], admission.attempts[position]) = outcome;
        }
        all_changes.push(changes);
    }
    (admission, all_changes)
}

pub(crate) fn vouchers_of(changes: Vec<Changes<'_>>) -> BTreeMap<VoucherId, Voucher> {
    changes.into_iter().map(|changes| (changes.voucher.id.clone(), changes.voucher)).collect()
}

/// The positions of each voucher's buyers, in arrival order.
pub(crate) fn by_voucher(buyers: &[Buyer]) -> BTreeMap<&VoucherId, Vec<usize>> {
    let mut positions: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (position, buyer) in buyers.iter().enumerate() {
        positions.entry(&buyer.voucher).or_default().push(position);
    }
    positions
}

pub(crate) fn request<'a>(
    buyer: &'a Buyer,
    source: Source,
    standing: Standing,
    person: &'a Person,
) -> Request<'a> {
    let Buyer { user, trace, wish, scopes, .. } = buyer;
    Request { user, wish: *wish, source, scopes, person, standing, trace }
}

/// Wakes the vouchers that this batch did not change. A changed voucher wakes by itself. The
/// reconciler keeps Redis's copy fresh only for a voucher that is awake, and Redis needs that copy
/// to refuse the next buyers.
async fn wake(tx: &Tx, changes: &[Changes<'_>]) -> Result<(), Error> {
    let unsold = changes.iter().filter(|changes| !changes.is_changed);
    let ids: Vec<&str> = unsold.map(|changes| changes.voucher.id.as_str()).collect();
    if !ids.is_empty() {
        tx.execute(queries::QUOTA_WAKE, &[&ids]).await?;
    }
    Ok(())
}

/// Stores what the admission rule has decided, with its events.
pub(crate) async fn store(tx: &Tx, changes: &[Changes<'_>]) -> Result<(), Error> {
    let (mut reservations, mut events, mut sold) = (Vec::new(), Vec::new(), Vec::new());
    for changes in changes.iter().filter(|changes| changes.is_changed) {
        reservations.extend(&changes.reservations);
        events.extend(changes.events());
        sold.push(&changes.voucher);
    }
    if sold.is_empty() {
        return Ok(());
    }

    let insert = async {
        if reservations.is_empty() {
            return Ok(0);
        }
        let params: Params = &[
            &column(&reservations, |new| new.order.id.0),
            &column(&reservations, |new| new.order.voucher_id.as_str()),
            &column(&reservations, |new| new.order.user_id.as_str()),
            &column(&reservations, |new| new.seq),
            &column(&reservations, |new| new.order.created_at),
            &column(&reservations, |new| new.trace.is_sampled().then_some(&new.trace.parent)),
            &column(&reservations, |new| new.order.quantity),
            &column(&reservations, |new| new.order.price.map(|price| price.amount)),
            &column(&reservations, |new| new.order.price.map(|price| price.currency.as_str())),
            &column(&reservations, |new| new.order.source.as_str()),
            &column(&reservations, |new| new.attempt.number),
            &column(&reservations, |new| new.attempt.rebuys),
            &column(&reservations, |new| new.replaces.map(|order| order.0)),
            &column(&reservations, |new| new.order.test),
        ];
        tx.execute(queries::RESERVATIONS_INSERT, params).await
    };
    let served = reservations.iter().filter(|new| new.serves_entry).map(|new| &new.order).collect();
    // Independent statements, sent together to shorten the time under the lock.
    tokio::try_join!(
        insert,
        line::mark_served(tx, served),
        outbox::append(tx, &events),
        sale::save_counters(tx, &sold)
    )?;
    Ok(())
}
