//! One transaction decides a whole batch of requests to enter, over any number of vouchers.

use std::collections::BTreeMap;

use futures_util::future::try_join3;
use seckill_domain::{
    Attempt, Buyer, Event, EventKind, OrderId, Purchase, Source, Voucher, VoucherId,
    line::{self, Entered, Entering},
    published,
};
use seckill_schema::queries;

use crate::{
    Error, Ledger, limits, outbox,
    postgres::{
        rows::column,
        tx::{Params, TxSettings},
    },
    sale::{self, admit, locks},
};

/// The result of one batch of requests to enter.
#[derive(Debug)]
pub struct Entrance {
    /// One for each buyer, in their order.
    pub outcomes: Vec<Entering<published::Entry>>,
    /// Each buyer's latest order afterwards, in the same order.
    pub attempts: Vec<Option<Attempt>>,
    /// The vouchers of the batch, as committed.
    pub vouchers: BTreeMap<VoucherId, Voucher>,
}

impl Ledger {
    /// Lets buyers into their vouchers' lines in arrival order. It fails as [`Ledger::admit`] does.
    pub async fn enter(&self, buyers: &[Buyer]) -> Result<Entrance, Error> {
        locks::without_waiting(|| self.try_enter(buyers)).await
    }

    async fn try_enter(&self, buyers: &[Buyer]) -> Result<Entrance, Error> {
        let tx = self.begin_with_reads(TxSettings::LOCKING).await?;
        let ids = sale::distinct(buyers.iter().map(|buyer| &buyer.voucher));
        let wanted = column(buyers, |buyer| (buyer.voucher.as_str(), buyer.user.as_str()));
        let params: Params = &[&ids];
        let reads = try_join3(
            tx.query(queries::LINE_FRONTS, params),
            admit::read_standings(&tx, &wanted),
            super::read_entries(&tx, &wanted),
        );
        let (mut vouchers, (fronts, standings, stored)) = self.lock_gates(&tx, &ids, reads).await?;
        let fronts = super::fronts(&fronts, &vouchers)?;
        let persons = limits::recognise(&tx, &vouchers, buyers).await?;
        let keys = column(buyers, |buyer| (&buyer.voucher, &buyer.user));
        let mut limits = self.lock_limits(&tx, &mut vouchers, &keys, &persons).await?;

        let mut entrance = Entrance {
            outcomes: vec![Entering::TurnedAway(Purchase::NoSuchVoucher); buyers.len()],
            attempts: vec![None; buyers.len()],
            vouchers: BTreeMap::new(),
        };
        let (mut joined, mut events, mut all_changes) = (Vec::new(), Vec::new(), Vec::new());
        for (id, positions) in admit::by_voucher(buyers) {
            let Some(voucher) = vouchers.remove(id) else { continue };
            let requests = positions.iter().map(|&at| {
                let request =
                    admit::request(&buyers[at], Source::Line, standings[at], &persons[at]);
                (request, stored[at].as_ref())
            });
            let Entered { outcomes, changes } =
                line::enter(voucher, requests, &mut limits, OrderId::generate);
            let (voucher, front) = (&changes.voucher, &fronts[id]);
            for (&at, (outcome, attempt)) in positions.iter().zip(outcomes) {
                if let Entering::Joined(entry) = &outcome {
                    joined.push(entry.clone());
                }
                let outcome = outcome.map(|entry| published::Entry::of(entry, voucher, front));
                if let Entering::Joined(entry) = &outcome {
                    let trace = buyers[at].trace.clone();
                    events.push(Event::of_entry(
                        EventKind::EntryJoined,
                        entry,
                        entry.created_at,
                        trace,
                    ));
                }
                (entrance.outcomes[at], entrance.attempts[at]) = (outcome, attempt);
            }
            all_changes.push(changes);
        }
        tokio::try_join!(
            super::save_entries(&tx, &joined),
            outbox::append(&tx, &events),
            limits::store(&tx, &limits),
            admit::store(&tx, &all_changes)
        )?;

        // An answer may name an entry or an order that this transaction only read, and that must
        // survive a fail-over. Taking the row lock was a write, so a normal commit serves as the
        // barrier.
        let is_about_voucher = |outcome: &Entering<_>| {
            matches!(outcome, Entering::TurnedAway(Purchase::Refused(_) | Purchase::NoSuchVoucher))
        };
        if entrance.outcomes.iter().all(is_about_voucher)
            && entrance.attempts.iter().all(Option::is_none)
        {
            tx.commit_lazily().await?;
        } else {
            tx.commit().await?;
        }
        entrance.vouchers = admit::vouchers_of(all_changes);
        Ok(entrance)
    }
}
