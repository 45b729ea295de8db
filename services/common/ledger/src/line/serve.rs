//! Gives free units to the line, in steps that any reconciler can take.

use seckill_domain::{
    Event, EventKind, OrderId, TraceContext, Voucher, VoucherId,
    line::{self, Entry, Served},
    published,
};
use seckill_schema::queries;

use super::PAGE_RANKS;
use crate::{
    Error, KnownBuyer, Ledger, outbox,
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
    /// Up to `limit` vouchers whose line is owed units, those that have waited longest first.
    pub async fn lines_due(&self, limit: i64) -> Result<Vec<VoucherId>, Error> {
        let found = self.read(TxSettings::QUICK, queries::LINE_DUE, &[&limit]).await?;
        rows::each(&found, |row| rows::id(row, "voucher_id"))
    }

    pub async fn line_delays(&self) -> Result<LineDelays, Error> {
        let found = self.read(TxSettings::QUICK, queries::LINE_DELAYS, &[]).await?;
        let row = rows::only(&found)?;
        Ok(LineDelays {
            serving_seconds: rows::get(row, "serving")?,
            drawing_seconds: rows::get(row, "drawing")?,
        })
    }

    /// Takes one step. `None` if there was nothing to do.
    pub async fn serve_line(
        &self,
        id: &VoucherId,
        trace: &TraceContext,
    ) -> Result<Option<Serving>, Error> {
        locks::without_waiting(|| self.try_serve(id, trace)).await
    }

    async fn try_serve(
        &self,
        id: &VoucherId,
        trace: &TraceContext,
    ) -> Result<Option<Serving>, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        let Some(mut voucher) = self.lock_gate(&tx, id).await? else {
            return tx.rollback().await.map(|()| None);
        };
        if !voucher.can_serve_line() {
            // The sale may have ended since the line fell due.
            sale::save_line(&tx, &voucher).await?;
            return tx.commit_lazily().await.map(|()| None);
        }
        let entries = next_candidates(&tx, &mut voucher).await?;
        let wanted = column(&entries, |entry| (id.as_str(), entry.user_id.as_str()));
        let standings = admit::read_standings(&tx, &wanted).await?;
        let candidates: Vec<_> = entries.into_iter().zip(standings).collect();

        let Served { changes, closed } =
            line::serve(voucher, &candidates, trace, OrderId::generate);
        let voucher = &changes.voucher;
        close(&tx, voucher, &closed, trace).await?;
        match changes.is_changed {
            true => admit::store(&tx, std::slice::from_ref(&changes)).await?,
            false => sale::save_line(&tx, voucher).await?,
        }
        tx.commit().await?;
        let winners = column(&changes.reservations, |new| KnownBuyer {
            user: new.order.user_id.clone(),
            attempt: new.attempt,
            quantity: new.order.quantity,
        });
        Ok(Some(Serving { winners, closed: closed.len(), voucher: changes.voucher }))
    }
}

/// The first waiting entries whose quantity fits the free units. Only entries with a stored place
/// are found. If there is none, this stores the places of the draw's next page and looks once more.
/// The result can still be empty.
async fn next_candidates(tx: &Tx, voucher: &mut Voucher) -> Result<Vec<Entry>, Error> {
    let found = candidates(tx, voucher).await?;
    if !found.is_empty() {
        return Ok(found);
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
