//! The consumer's transaction: reservations become orders, once each, while the stock lasts.

use std::collections::{HashMap, HashSet};

use jiff::SignedDuration;
use seckill_domain::{Claim, Event, EventKind, Order, OrderId, VoucherId};
use seckill_schema::queries;

use crate::{
    Error, Ledger, outbox,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings, in_order},
    },
    sale::{
        self,
        locks::{self, Lock},
    },
};

/// The outcome of one claim.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Confirmation {
    Confirmed {
        waited: SignedDuration,
    },
    /// The order exists already.
    Repeat,
    /// No reservation matches.
    Unbacked,
    /// `voucher_stock` has too few units for it, so the quota admitted more units than exist.
    OutOfStock,
}

struct Candidate {
    claim: usize,
    order: Order,
    seq: i64,
    replaces: Option<uuid::Uuid>,
}

/// What one voucher's new orders take from its stock.
#[derive(Default)]
struct Sale {
    orders: i64,
    units: i64,
    highest_seq: i64,
}

impl Ledger {
    /// Confirms a batch and returns the outcome of each claim, in the same order. [`Error::Locked`]
    /// means that nothing was confirmed. The caller can retry at once with the claims of the
    /// vouchers that the error does not name.
    pub async fn confirm(&self, claims: &[Claim]) -> Result<Vec<Confirmation>, Error> {
        locks::without_waiting(|| self.try_confirm(claims, Tx::commit)).await
    }

    /// Says what [`Ledger::confirm`] would do, and changes nothing.
    pub async fn rehearse_confirm(&self, claims: &[Claim]) -> Result<Vec<Confirmation>, Error> {
        locks::patiently(|| self.try_confirm(claims, Tx::rollback)).await
    }

    async fn try_confirm<F: Future<Output = Result<(), Error>>>(
        &self,
        claims: &[Claim],
        end: impl FnOnce(Tx) -> F,
    ) -> Result<Vec<Confirmation>, Error> {
        let tx = self.begin_with_reads(TxSettings::LOCKING).await?;
        let outcomes = confirm(self, &tx, claims).await?;
        end(tx).await?;
        Ok(outcomes)
    }
}

pub(crate) async fn confirm(
    ledger: &Ledger,
    tx: &Tx,
    claims: &[Claim],
) -> Result<Vec<Confirmation>, Error> {
    let mut outcomes = vec![Confirmation::Unbacked; claims.len()];
    let ids = sale::distinct(claims.iter().map(|claim| &claim.voucher));
    // Reservations are read under the stock's lock, because an erasure holds that lock while it
    // changes their buyer.
    let reads = in_order(backed(tx, claims), sale::by_ids(tx, &ids));
    let (locked, (mut candidates, vouchers)) =
        ledger.lock_and_read(tx, Lock::Stock, &ids, reads).await?;
    let mut stock: HashMap<VoucherId, i64> =
        rows::each(&locked, |row| Ok((rows::id(row, "voucher_id")?, rows::get(row, "stock")?)))?;
    for Candidate { claim, order, .. } in &mut candidates {
        outcomes[*claim] = Confirmation::Repeat;
        if let Some(voucher) = vouchers.get(&order.voucher_id) {
            order.confirm(voucher);
        }
    }
    let replaced: Vec<_> = candidates.iter().filter_map(|candidate| candidate.replaces).collect();
    if !replaced.is_empty() {
        tx.execute(queries::ORDERS_RETIRE, &[&replaced]).await?;
    }
    let mut inserted = insert(tx, &candidates).await?;

    let (mut events, mut uncovered) = (Vec::with_capacity(inserted.len()), Vec::new());
    let mut sales: HashMap<&str, Sale> = HashMap::new();
    for Candidate { claim, order, seq, .. } in &candidates {
        if !inserted.remove(&order.id) && !uncovered.contains(&order.id.0) {
            continue;
        }
        let units = i64::from(order.quantity);
        outcomes[*claim] = match stock.get_mut(&order.voucher_id).filter(|left| **left >= units) {
            Some(left) => {
                *left -= units;
                let sale = sales.entry(order.voucher_id.as_str()).or_default();
                sale.orders += 1;
                sale.units += units;
                sale.highest_seq = sale.highest_seq.max(*seq);
                events.push(Event::of_order(
                    EventKind::OrderConfirmed,
                    order,
                    claims[*claim].trace.clone(),
                ));
                Confirmation::Confirmed {
                    waited: order.updated_at.duration_since(order.created_at),
                }
            }
            None => {
                uncovered.push(order.id.0);
                Confirmation::OutOfStock
            }
        };
    }
    if !uncovered.is_empty() {
        tx.execute(queries::ORDERS_WITHDRAW, &[&uncovered]).await?;
    }
    tokio::try_join!(decrement(tx, sales), outbox::append(tx, &events))?;
    Ok(outcomes)
}

async fn backed(tx: &Tx, claims: &[Claim]) -> Result<Vec<Candidate>, Error> {
    let ids = column(claims, |claim| claim.order.0);
    let found = tx.query(queries::RESERVATIONS_BY_IDS, &[&ids]).await?;
    let reservations: HashMap<OrderId, (Order, i64, _)> = rows::each(&found, |row| {
        let order = rows::reservation(row)?;
        Ok((order.id, (order, rows::get(row, "seq")?, rows::get(row, "replaces")?)))
    })?;
    let candidates = claims.iter().enumerate().filter_map(|(position, claim)| {
        let (order, seq, replaces) = reservations.get(&claim.order)?;
        let candidate =
            || Candidate { claim: position, order: order.clone(), seq: *seq, replaces: *replaces };
        claim.is_of(order).then(candidate)
    });
    Ok(candidates.collect())
}

async fn insert(tx: &Tx, candidates: &[Candidate]) -> Result<HashSet<OrderId>, Error> {
    let params: Params = &[
        &column(candidates, |new| new.order.id.0),
        &column(candidates, |new| new.order.voucher_id.as_str()),
        &column(candidates, |new| new.order.user_id.as_str()),
        &column(candidates, |new| new.order.created_at),
        &column(candidates, |new| new.order.updated_at),
        &column(candidates, |new| new.order.pay_by),
        &column(candidates, |new| new.order.quantity),
        &column(candidates, |new| new.order.price.map(|price| price.amount)),
        &column(candidates, |new| new.order.price.map(|price| price.currency.as_str())),
        &column(candidates, |new| new.order.source.as_str()),
        &column(candidates, |new| new.order.test),
    ];
    rows::each(&tx.query(queries::ORDERS_CONFIRM, params).await?, |row| rows::order_id(row, "id"))
}

async fn decrement(tx: &Tx, sales: HashMap<&str, Sale>) -> Result<(), Error> {
    let (ids, sales): (Vec<&str>, Vec<Sale>) = sales.into_iter().unzip();
    let params: Params = &[
        &ids,
        &column(&sales, |sale| sale.units),
        &column(&sales, |sale| sale.highest_seq),
        &column(&sales, |sale| sale.orders),
    ];
    let covered = tx.execute(queries::STOCK_DECREMENT, params).await?;
    if covered == ids.len() as u64 {
        Ok(())
    } else {
        Err(Error::Inconsistent("a locked stock did not cover its orders"))
    }
}
