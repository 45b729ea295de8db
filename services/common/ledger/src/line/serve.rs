//! Gives free units to the line, in steps that any reconciler can take. Short lines share a transaction.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use seckill_domain::{
    Event, EventKind, OrderId, TraceContext, Voucher, VoucherId,
    admission::Standing,
    limits::{Limits, Person},
    line::{self, Entry, Served},
    published,
};
use seckill_schema::queries;

use super::PAGE_RANKS;
use crate::{
    Error, KnownBuyer, Ledger, limits, outbox,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
    sale::{self, admit, locks},
};

/// Bounds how long one step keeps the gate's lock.
const MOST_CANDIDATES: i64 = 500;
/// A step reads at least this many entries. Otherwise, with one free unit, each blocked buyer's
/// entry would need a step of its own.
const FEWEST_CANDIDATES: i64 = 20;

type Candidates = BTreeMap<VoucherId, Vec<(Entry, Standing, Person)>>;

/// A line that is owed units.
#[derive(Debug)]
pub struct DueLine {
    pub voucher: VoucherId,
    /// About the most entries that one step on it writes.
    pub entries: i64,
}

/// The result of one step of serving.
#[derive(Debug)]
pub struct Serving {
    pub winners: Vec<KnownBuyer>,
    /// How many entries were closed when their turn came.
    pub closed: usize,
    pub voucher: Voucher,
}

/// The longest time for which any line has been waiting to be served, and any draw has been due.
#[derive(Debug, Clone, Copy)]
pub struct LineDelays {
    pub serving_seconds: f64,
    pub drawing_seconds: f64,
}

impl Ledger {
    /// Up to `limit` lines that are owed units, those that have waited longest first.
    pub async fn lines_due(&self, limit: i64) -> Result<Vec<DueLine>, Error> {
        let found = self.read(TxSettings::QUICK, queries::LINE_DUE, &[&limit]).await?;
        rows::each(&found, |row| {
            let entries = rows::get::<i64>(row, "entries")?.min(PAGE_RANKS);
            Ok(DueLine { voucher: rows::id(row, "voucher_id")?, entries })
        })
    }

    pub async fn line_delays(&self) -> Result<LineDelays, Error> {
        let found = self.read(TxSettings::QUICK, queries::LINE_DELAYS, &[]).await?;
        let row = rows::only(&found)?;
        Ok(LineDelays {
            serving_seconds: rows::get(row, "serving")?,
            drawing_seconds: rows::get(row, "drawing")?,
        })
    }

    /// Takes one step on each of the lines, in one transaction. It leaves out those that had nothing
    /// to do, and fails as [`Ledger::admit`] does.
    pub async fn serve_lines(
        &self,
        ids: &[&VoucherId],
        trace: &TraceContext,
    ) -> Result<Vec<Serving>, Error> {
        let ids = sale::distinct(ids.iter().copied());
        locks::without_waiting(|| self.try_serve(&ids, trace)).await
    }

    async fn try_serve(&self, ids: &[&str], trace: &TraceContext) -> Result<Vec<Serving>, Error> {
        let tx = self.begin_with_reads(TxSettings::LOCKING).await?;
        let (mut vouchers, ()) = self.lock_gates(&tx, ids, async { Ok(()) }).await?;
        // A sale may have ended since its line fell due.
        let idle: BTreeMap<_, _> = vouchers.extract_if(.., |_, it| !it.can_serve_line()).collect();
        sale::save_lines(&tx, &Vec::from_iter(idle.values())).await?;
        if vouchers.is_empty() {
            return tx.commit_lazily().await.map(|()| Vec::new());
        }
        let (candidates, mut limits) = self.read_candidates(&tx, &mut vouchers).await?;

        let (mut all_changes, mut all_closed) = (Vec::new(), Vec::new());
        for (id, voucher) in vouchers {
            let candidates = candidates.get(&id).map_or(&[][..], Vec::as_slice);
            let Served { changes, closed } =
                line::serve(voucher, candidates, &mut limits, trace, OrderId::generate);
            all_changes.push(changes);
            all_closed.push(closed);
        }
        let mut closings = Vec::new();
        for (changes, closed) in all_changes.iter().zip(&all_closed) {
            closings.push(close(&tx, &changes.voucher, closed, trace));
        }
        try_join_all(closings).await?;
        // These have only stored the places of further tickets.
        let placed = all_changes.iter().filter(|changes| !changes.is_changed);
        let placed: Vec<&Voucher> = placed.map(|changes| &changes.voucher).collect();
        tokio::try_join!(
            admit::store(&tx, &all_changes),
            limits::store(&tx, &limits),
            sale::save_lines(&tx, &placed)
        )?;
        tx.commit().await?;
        let servings = all_changes.into_iter().zip(all_closed).map(|(changes, closed)| {
            let winners = column(&changes.reservations, |new| KnownBuyer {
                user: new.order.user_id.clone(),
                attempt: new.attempt,
                quantity: new.order.quantity,
            });
            Serving { winners, closed: closed.len(), voucher: changes.voucher }
        });
        Ok(servings.collect())
    }

    /// The entries whose turn may have come, with all that decides whether they can be served.
    async fn read_candidates(
        &self,
        tx: &Tx,
        vouchers: &mut BTreeMap<VoucherId, Voucher>,
    ) -> Result<(Candidates, Limits), Error> {
        let mut searches = Vec::new();
        for voucher in vouchers.values_mut() {
            searches.push(next_candidates(tx, voucher));
        }
        let entries = try_join_all(searches).await?.concat();
        let wanted = column(&entries, |entry| (entry.voucher_id.as_str(), entry.user_id.as_str()));
        let (standings, persons) = tokio::try_join!(
            admit::read_standings(tx, &wanted),
            limits::recall(tx, vouchers, &wanted)
        )?;
        let keys = column(&entries, |entry| (&entry.voucher_id, &entry.user_id));
        let limits = self.lock_limits(tx, vouchers, &keys, &persons).await?;
        let mut candidates = Candidates::new();
        for ((entry, standing), person) in entries.into_iter().zip(standings).zip(persons) {
            candidates.entry(entry.voucher_id.clone()).or_default().push((entry, standing, person));
        }
        Ok((candidates, limits))
    }
}

/// The first waiting entries whose quantity fits the free units. Only entries with a stored place
/// are found. If there is none, this stores the places of the draw's next page and looks once more.
/// The result can still be empty.
async fn next_candidates(tx: &Tx, voucher: &mut Voucher) -> Result<Vec<Entry>, Error> {
    if voucher.line.last_stored_place() > 0 {
        let found = candidates(tx, voucher).await?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    let line = &mut voucher.line;
    if line.placed >= line.tickets {
        return Err(Error::Inconsistent("a line counts waiting entries that it does not have"));
    }
    let params: Params = &[&voucher.id.as_str(), &line.placed, &PAGE_RANKS];
    tx.execute(queries::LINE_PLACE_TICKETS, params).await?;
    line.placed = line.tickets.min(line.placed + PAGE_RANKS);
    candidates(tx, voucher).await
}

async fn candidates(tx: &Tx, voucher: &Voucher) -> Result<Vec<Entry>, Error> {
    let (line, free) = (&voucher.line, voucher.counters.available);
    let params: Params = &[
        &voucher.id.as_str(),
        &line.waiting.quantities_up_to(free).collect::<Vec<_>>(),
        &line.last_stored_place(),
        &free.clamp(FEWEST_CANDIDATES, MOST_CANDIDATES),
    ];
    rows::each(&tx.query(queries::LINE_CANDIDATES, params).await?, rows::entry)
}

async fn close(
    tx: &Tx,
    voucher: &Voucher,
    closed: &[Entry],
    trace: &TraceContext,
) -> Result<(), Error> {
    if closed.is_empty() {
        return Ok(());
    }
    let front = super::read_front(tx, voucher).await?;
    let events = column(closed, |entry| {
        let entry = published::Entry::of(entry.clone(), voucher, &front);
        Event::of_entry(EventKind::EntryLeft, &entry, voucher.server_time, trace.clone())
    });
    tokio::try_join!(super::save_entries(tx, closed), outbox::append(tx, &events)).map(drop)
}
