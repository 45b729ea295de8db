//! The consumer's transaction: reservations become orders, once each, while the stock lasts.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::SignedDuration;
use seckill_domain::{
    Event, Order, OrderId, OrderStatus, TraceContext, UserId, Voucher, VoucherId,
};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    locks::{self, Lock},
    outbox,
    rows::{self, column},
    tx::{Params, Tx, TxSettings},
    vouchers,
};

/// What a message says was reserved. It is believed only if a reservation says the same.
#[derive(Debug, Clone)]
pub struct Claim {
    pub order: OrderId,
    pub voucher: VoucherId,
    pub user: UserId,
    pub trace: TraceContext,
}

/// What became of a claim.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Confirmation {
    Confirmed {
        waited: SignedDuration,
    },
    /// The order exists already.
    Repeat,
    /// No reservation matches.
    Unbacked,
    /// The stock guard refused it: the quota admitted more than there is.
    OutOfStock,
}

struct Candidate {
    claim: usize,
    order: Order,
    seq: i64,
}

impl Ledger {
    /// Confirms a batch and says what became of each claim, in their order. After [`Error::Locked`]
    /// nothing was confirmed, and the claims of the other vouchers can go again at once.
    pub async fn confirm(&self, claims: &[Claim]) -> Result<Vec<Confirmation>, Error> {
        locks::without_waiting(|| self.try_confirm(claims, Tx::commit)).await
    }

    /// Confirms one order for a caller who cannot wait for the consumer.
    pub async fn confirm_now(&self, claim: Claim) -> Result<Confirmation, Error> {
        let claims = [claim];
        Ok(locks::patiently(|| self.try_confirm(&claims, Tx::commit)).await?.remove(0))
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
        let tx = self.begin(TxSettings::LOCKING).await?;
        let outcomes = confirm(self, &tx, claims).await?;
        end(tx).await?;
        Ok(outcomes)
    }
}

async fn confirm(ledger: &Ledger, tx: &Tx, claims: &[Claim]) -> Result<Vec<Confirmation>, Error> {
    let mut outcomes = vec![Confirmation::Unbacked; claims.len()];
    // Reservations never change, so they are read before the lock is taken.
    let mut candidates = backed(tx, claims).await?;
    let ids = vouchers::distinct(claims.iter().map(|claim| &claim.voucher));
    let mut stock: HashMap<VoucherId, i64> =
        rows::each(&ledger.lock(tx, Lock::Stock, &ids).await?, |row| {
            Ok((rows::id(row, "voucher_id")?, rows::get(row, "stock")?))
        })?;
    let vouchers = vouchers::by_ids(tx, &ids).await?;
    for candidate in &mut candidates {
        outcomes[candidate.claim] = Confirmation::Repeat;
        stamp(&mut candidate.order, &vouchers);
    }
    let mut inserted = insert(tx, &candidates).await?;

    let (mut events, mut uncovered) = (Vec::with_capacity(inserted.len()), Vec::new());
    let mut sales: HashMap<&str, (i64, i64)> = HashMap::new();
    for Candidate { claim, order, seq } in &candidates {
        if !inserted.remove(&order.id) && !uncovered.contains(&order.id.0) {
            continue;
        }
        outcomes[*claim] = match stock.get_mut(&order.voucher_id).filter(|left| **left > 0) {
            Some(left) => {
                *left -= 1;
                let (units, highest_seq) = sales.entry(order.voucher_id.as_str()).or_default();
                (*units, *highest_seq) = (*units + 1, *seq.max(highest_seq));
                events.push(Event::of_order(order, claims[*claim].trace.clone()));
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
    let reservations: HashMap<OrderId, (Order, i64)> = rows::each(&found, |row| {
        let order = rows::reservation(row)?;
        Ok((order.id, (order, rows::get(row, "seq")?)))
    })?;
    let candidates = claims.iter().enumerate().filter_map(|(position, claim)| {
        let (order, seq) = reservations.get(&claim.order)?;
        (order.voucher_id == claim.voucher && order.user_id == claim.user).then(|| Candidate {
            claim: position,
            order: order.clone(),
            seq: *seq,
        })
    });
    Ok(candidates.collect())
}

/// The time to pay starts now, not at the purchase, so an outage of Kafka costs a buyer none of it.
fn stamp(order: &mut Order, vouchers: &BTreeMap<VoucherId, Voucher>) {
    let Some(voucher) = vouchers.get(&order.voucher_id) else { return };
    let now = voucher.server_time;
    order.status = OrderStatus::Confirmed;
    order.version = 2;
    order.updated_at = now;
    order.confirmed_at = Some(now);
    order.pay_by =
        voucher.pay_within_seconds.map(|within| now + SignedDuration::from_secs(within.into()));
}

async fn insert(tx: &Tx, candidates: &[Candidate]) -> Result<HashSet<OrderId>, Error> {
    let params: Params = &[
        &column(candidates, |new| new.order.id.0),
        &column(candidates, |new| new.order.voucher_id.as_str()),
        &column(candidates, |new| new.order.user_id.as_str()),
        &column(candidates, |new| new.order.created_at),
        &column(candidates, |new| new.order.updated_at),
        &column(candidates, |new| new.order.pay_by),
    ];
    rows::each(&tx.query(queries::ORDERS_CONFIRM, params).await?, |row| rows::order_id(row, "id"))
}

async fn decrement(tx: &Tx, sales: HashMap<&str, (i64, i64)>) -> Result<(), Error> {
    let (ids, (units, seqs)): (Vec<&str>, (Vec<i64>, Vec<i64>)) = sales.into_iter().unzip();
    let covered = tx.execute(queries::STOCK_DECREMENT, &[&ids, &units, &seqs]).await?;
    if covered == ids.len() as u64 {
        Ok(())
    } else {
        Err(Error::Inconsistent("a locked stock did not cover its orders"))
    }
}
