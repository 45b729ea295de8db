//! Replaces a user's id with a random one wherever Postgres has it. Every count stays as it is.
//!
//! Each voucher is a transaction of its own, so an erasure holds up a sale no longer than a cancel does.
//! One that is interrupted is finished by repeating it.

use seckill_domain::{
    Claim, EventKind, Order, OrderStatus, TraceContext, UserId, Voucher, VoucherId, line::Entry,
};
use seckill_schema::queries;

use crate::{
    Confirmation, Error, Ledger, StaleCopy, line,
    orders::{
        change::{self, Move},
        confirm,
    },
    outbox,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
    sale::{self, locks},
    upkeep::stale_copies,
};

const ROWS_AT_ONCE: i64 = 1_000;

/// What an erasure changed.
#[derive(Debug, Default)]
pub struct Erased {
    pub orders: usize,
    /// The copies in Redis that may still name the user. Each comes with the voucher as it is now,
    /// which keeps a delayed sync from bringing the user back.
    pub copies: Vec<(StaleCopy, Voucher)>,
}

impl Ledger {
    pub async fn erase(&self, user: &UserId, trace: &TraceContext) -> Result<Erased, Error> {
        let (alias, mut erased) = (UserId::for_erased(), Erased::default());
        let found =
            self.read(TxSettings::QUICK, queries::ERASURE_VOUCHERS, &[&user.as_str()]).await?;
        for row in &found {
            let voucher: VoucherId = rows::id(row, "voucher_id")?;
            let (orders, copy) =
                locks::patiently(|| self.erase_from(&voucher, user, &alias, trace)).await?;
            erased.orders += orders;
            erased.copies.push(copy);
        }
        let params: Params = &[&user.as_str(), &alias.as_str(), &ROWS_AT_ONCE];
        loop {
            let renamed = self.write(queries::ERASURE_RENAME_ACTOR, params).await?;
            if rows::get::<i64>(rows::only(&renamed)?, "most")? < ROWS_AT_ONCE {
                return Ok(erased);
            }
        }
    }

    /// This locks the orders after the quota, against the usual lock order. It cannot deadlock: it
    /// holds the stock's lock, and any transaction that locks an order and then the quota takes the
    /// stock's lock first.
    async fn erase_from(
        &self,
        id: &VoucherId,
        user: &UserId,
        alias: &UserId,
        trace: &TraceContext,
    ) -> Result<(usize, (StaleCopy, Voucher)), Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        let mut voucher = self
            .lock_voucher(&tx, id)
            .await?
            .ok_or(Error::Inconsistent("a voucher that was in use is gone"))?;
        let found = tx.query(queries::ERASURE_ORDERS, &[&user.as_str(), &id.as_str()]).await?;
        let orders: Vec<Order> = rows::each(&found, rows::order)?;
        self.confirm_reserved(&tx, &orders, trace).await?;

        let mut moves = Vec::with_capacity(orders.len());
        let now = sale::by_ids(&tx, &[id.as_str()]).await?[id].server_time;
        for order in &orders {
            let (before, _) = change::lock_order(&tx, order.id).await?;
            let after = Order { user_id: alias.clone(), ..before.next_version(now) };
            moves.push(Move::new(EventKind::OrderUpdated, &before, after));
        }
        tx.execute(
            queries::ERASURE_RENAME_ORDERS,
            &[&column(&orders, |order| order.id.0), &alias.as_str(), &now],
        )
        .await?;
        let [old, new] =
            [user, alias].map(|user| format!("\"user_id\":{}", serde_json::json!(user)));
        let keys = column(&orders, |order| order.id.to_string());
        outbox::unpack_keys(&tx, &[&keys[..], &[Entry::key(id, user)]].concat()).await?;
        tx.execute(queries::ERASURE_RENAME_IN_EVENTS, &[&keys, &old, &new]).await?;
        self.record_moves(&tx, &moves, trace).await?;

        line::erase(&tx, &mut voucher, user, alias, trace).await?;

        voucher.counters.version += 1;
        voucher.counters.erasures += 1;
        sale::save_counters(&tx, &[&voucher]).await?;
        let copy = stale_copies::add(&tx, id).await?;
        tx.commit().await?;
        Ok((orders.len(), (copy, voucher)))
    }

    /// Confirms the orders that are still reserved. When their messages reach the consumer, it
    /// ignores them as repeats.
    async fn confirm_reserved(
        &self,
        tx: &Tx,
        orders: &[Order],
        trace: &TraceContext,
    ) -> Result<(), Error> {
        let reserved = orders.iter().filter(|order| order.status == OrderStatus::Reserved);
        let claims: Vec<Claim> = reserved.map(|order| Claim::of(order, trace.clone())).collect();
        if !claims.is_empty()
            && confirm::confirm(self, tx, &claims).await?.contains(&Confirmation::OutOfStock)
        {
            return Err(Error::Inconsistent("the stock does not cover a reservation"));
        }
        Ok(())
    }
}
