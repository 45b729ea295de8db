//! One transaction decides a whole batch of changes, over any number of orders.
//!
//! The requests are applied in arrival order under the orders' locks, so a batch means what they would have
//! meant one after the other. It waits for no order's lock, and only a batch that can put units back on sale
//! locks a voucher. So a payment waits for no other change of an order, and for no halt.

use std::collections::{BTreeMap, HashMap};

use seckill_domain::{
    ChangeRequest, Dossier, Order, OrderChange, OrderId, OrderStatus, Outcome, Voucher, VoucherId,
};
use seckill_schema::queries;

use super::{codes, journal};
use crate::{
    Answer, Batch, Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings, in_order},
    },
    sale::{
        self,
        locks::{self, Lock},
    },
};

/// What a batch is decided from.
struct Found {
    /// `None` for an order that someone else has locked.
    dossiers: HashMap<OrderId, Option<Dossier>>,
    vouchers: BTreeMap<VoucherId, Voucher>,
}

impl Ledger {
    /// [`Error::Locked`] means that nothing was decided. The caller can retry at once with the requests
    /// that restock none of the vouchers which the error names.
    pub async fn change_orders(&self, requests: &[ChangeRequest]) -> Result<Batch<Outcome>, Error> {
        locks::without_waiting(|| self.try_change(requests)).await
    }

    async fn try_change(&self, requests: &[ChangeRequest]) -> Result<Batch<Outcome>, Error> {
        let tx = self.begin_with_reads(TxSettings::LOCKING).await?;
        let Found { mut dossiers, vouchers } = self.lock_and_find(&tx, requests).await?;
        let (mut answers, mut records) = (Vec::with_capacity(requests.len()), Vec::new());
        let mut new_codes = BTreeMap::new();
        for request in requests {
            let dossier = match dossiers.get_mut(&request.order) {
                Some(Some(dossier)) => dossier,
                missing => {
                    answers.push(if missing.is_some() { Answer::Later } else { Answer::NotFound });
                    continue;
                }
            };
            let voucher = vouchers.get(&dossier.order.voucher_id);
            let voucher = voucher.ok_or(Error::Inconsistent("an order has no voucher"))?;
            // No goods are handed over on the word of rows that may have gone back in time.
            if request.is_at_till() && voucher.shop.awaits_check {
                answers.push(Answer::Later);
                continue;
            }
            let (outcome, record) = dossier.apply(request, voucher);
            if let (OrderChange::ReplaceCode(code), Some(_)) = (&request.change, &record) {
                new_codes.insert(request.order, code);
            }
            answers.push(Answer::Decided(outcome));
            records.extend(record);
        }
        let changed: BTreeMap<OrderId, &Order> = records
            .iter()
            .filter(|it| it.kind.is_some())
            .map(|it| (it.order.id, &it.order))
            .collect();
        let changed = Vec::from_iter(changed.into_values());
        let ((), (), vouchers) = tokio::try_join!(
            save(&tx, &changed),
            codes::replace(&tx, &new_codes),
            self.store_records(&tx, &records)
        )?;
        // A refusal and a repeat depend on the rows that were read. The commit is the barrier that
        // makes sure that the standby has them.
        tx.commit().await?;
        Ok(Batch { answers, vouchers })
    }

    async fn lock_and_find(&self, tx: &Tx, requests: &[ChangeRequest]) -> Result<Found, Error> {
        let ids = column(requests, |request| request.order);
        let stocks = sale::distinct(requests.iter().filter_map(|it| it.restocks.as_ref()));
        let at_tills: Vec<_> =
            requests.iter().filter(|it| it.is_at_till()).map(|it| it.order).collect();
        // A halt stops only the tills.
        let keep_halt_out = async {
            if at_tills.is_empty() { Ok(0) } else { tx.execute(queries::HALT_KEEP_OUT, &[]).await }
        };
        let lock_orders = in_order(keep_halt_out, lock(tx, &ids));
        let (_, locked) = match stocks.is_empty() {
            true => lock_orders.await?,
            false => self.lock_and_read(tx, Lock::Stock, &stocks, lock_orders).await?.1,
        };
        let mut dossiers: HashMap<OrderId, Option<Dossier>> =
            locked.into_iter().map(|order| (order.id, Some(Dossier::new(order)))).collect();
        let missing: Vec<_> =
            ids.iter().filter(|id| !dossiers.contains_key(id)).map(|id| id.0).collect();
        if !missing.is_empty() {
            // A reserved order has no row to lock, and no request can change it.
            let params: Params = &[&missing];
            let (found, _) = tokio::try_join!(
                tx.query(queries::ORDERS_BY_IDS, params),
                tx.query(queries::SERVER_BARRIER, &[])
            )?;
            for order in rows::each::<_, Vec<Order>>(&found, rows::order)? {
                let is_reserved = order.status == OrderStatus::Reserved;
                dossiers.insert(order.id, is_reserved.then(|| Dossier::new(order)));
            }
        }

        let of_vouchers: Vec<VoucherId> =
            dossiers.values().flatten().map(|it| it.order.voucher_id.clone()).collect();
        let of_vouchers = sale::distinct(of_vouchers.iter());
        let params: Params = &[&of_vouchers];
        let ((_, vouchers), mut codes, mut histories) = tokio::try_join!(
            in_order(
                tx.execute(queries::CALL_OFF_KEEP_OUT, params),
                sale::by_ids(tx, &of_vouchers)
            ),
            codes::of_orders(tx, &at_tills),
            journal::of_orders(tx, &ids)
        )?;
        for dossier in dossiers.values_mut().flatten() {
            (dossier.journal, dossier.notes) =
                histories.remove(&dossier.order.id).unwrap_or_default();
            dossier.code = codes.remove(&dossier.order.id);
        }
        Ok(Found { dossiers, vouchers })
    }
}

/// Locks those of the orders that have a row, unless someone else has locked it.
pub(super) async fn lock(tx: &Tx, ids: &[OrderId]) -> Result<Vec<Order>, Error> {
    rows::each(&tx.query(queries::ORDERS_LOCK, &[&column(ids, |id| id.0)]).await?, rows::order)
}

/// Stores locked orders, each once.
pub(super) async fn save(tx: &Tx, orders: &[&Order]) -> Result<(), Error> {
    if orders.is_empty() {
        return Ok(());
    }
    let params: Params = &[
        &column(orders, |order| order.id.0),
        &column(orders, |order| order.status.as_str()),
        &column(orders, |order| order.version),
        &column(orders, |order| order.updated_at),
        &column(orders, |order| order.pay_by),
        &column(orders, |order| order.paid_at),
        &column(orders, |order| &order.payment_reference),
        &column(orders, |order| order.redeemed),
        &column(orders, |order| order.refunded),
        &column(orders, |order| order.refunded_at),
        &column(orders, |order| order.written_off),
    ];
    tx.execute(queries::ORDERS_SAVE, params).await.map(drop)
}
