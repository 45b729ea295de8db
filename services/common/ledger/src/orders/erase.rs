//! Replaces a user's id with a random one wherever Postgres has it, and cancels their unpaid orders.
//!
//! Each voucher is a transaction of its own, so an erasure holds up a sale no longer than a cancel does.
//! One that is interrupted is finished by repeating it.

use seckill_domain::{
    Claim, EventKind, Order, OrderId, OrderStatus, Record, Stops, TraceContext, UserId, Voucher,
    VoucherId, Who, line::Entry,
};
use seckill_schema::queries;

use crate::{
    Confirmation, Error, Ledger, StaleCopy, limits, line,
    orders::{change, confirm},
    outbox::Whereabouts,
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
    pub cancelled: Vec<Order>,
    /// The paid and the free orders, which stay live.
    pub kept: Vec<OrderId>,
    /// The copies in Redis that may still name the user. Each comes with the voucher as it is now,
    /// which keeps a delayed sync from bringing the user back.
    pub copies: Vec<(StaleCopy, Voucher)>,
}

impl Ledger {
    /// `None` if the user is blocked. Without their id, the block could no longer stop them.
    /// Without `who`, the id is erased both as a customer's and as that of staff.
    pub async fn erase(
        &self,
        user: &UserId,
        who: Option<Who>,
        trace: &TraceContext,
    ) -> Result<Option<Erased>, Error> {
        let others_block = who.map(|who| match who {
            Who::Customer => <&str>::from(Stops::Powers),
            Who::Staff => Stops::Buying.into(),
        });
        let params: Params = &[&user.as_str(), &others_block];
        if !self.read(TxSettings::QUICK, queries::ERASURE_IS_BLOCKED, params).await?.is_empty() {
            return Ok(None);
        }
        let (alias, mut erased) = (UserId::for_erased(), Erased::default());
        let mut vouchers = Vec::new();
        let keys = async {
            if who == Some(Who::Staff) {
                return Ok(Vec::new());
            }
            let params: Params = &[&user.as_str()];
            let found = self.read(TxSettings::QUICK, queries::ERASURE_VOUCHERS, params).await?;
            vouchers = rows::each(&found, |row| rows::id::<VoucherId>(row, "voucher_id"))?;
            let found = self.read(TxSettings::QUICK, queries::ERASURE_ORDER_IDS, params).await?;
            let mut keys: Vec<String> =
                rows::each(&found, |row| Ok(rows::order_id(row, "order_id")?.to_string()))?;
            keys.extend(vouchers.iter().map(|voucher| Entry::key(voucher, user)));
            Ok(keys)
        };
        let events = self.locate_events(keys).await?;
        for voucher in &vouchers {
            let part =
                locks::patiently(|| self.erase_from(voucher, user, &alias, &events, trace)).await?;
            erased.orders += part.orders;
            erased.cancelled.extend(part.cancelled);
            erased.kept.extend(part.kept);
            erased.copies.extend(part.copies);
        }
        if who != Some(Who::Staff) {
            self.rename_in_failures(user, &alias).await?;
        }
        let as_staff = who != Some(Who::Customer);
        let params: Params = &[&user.as_str(), &alias.as_str(), &ROWS_AT_ONCE, &as_staff];
        loop {
            let renamed = self.write(queries::ERASURE_RENAME_ACTOR, params).await?;
            if rows::get::<i64>(rows::only(&renamed)?, "most")? < ROWS_AT_ONCE {
                return Ok(Some(erased));
            }
        }
    }

    /// This locks the orders after the quota, against the usual lock order. It cannot deadlock,
    /// because it does not wait for them.
    async fn erase_from(
        &self,
        id: &VoucherId,
        user: &UserId,
        alias: &UserId,
        events: &Whereabouts,
        trace: &TraceContext,
    ) -> Result<Erased, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        let gone = || Error::Inconsistent("a voucher that was in use is gone");
        let now = self.lock_voucher(&tx, id).await?.ok_or_else(gone)?.server_time;
        let found = tx.query(queries::ERASURE_ORDERS, &[&user.as_str(), &id.as_str()]).await?;
        let orders: Vec<Order> = rows::each(&found, rows::order)?;
        self.confirm_reserved(&tx, &orders, trace).await?;

        let mut erased = Erased { orders: orders.len(), ..Erased::default() };
        let locked = change::lock(&tx, &column(&orders, |order| order.id)).await?;
        if locked.len() < orders.len() {
            return tx.rollback().await.and(Err(Error::Locked(vec![id.clone()])));
        }
        let (author, mut records) = (tx.author(trace), Vec::with_capacity(orders.len()));
        for mut before in locked {
            if before.status == OrderStatus::Confirmed && !before.is_free() {
                // Nobody could pay for it any more, so its units would be stuck.
                let cancel = [before.ended(OrderStatus::Cancelled, now, &author)];
                before = cancel[0].order.clone();
                change::save(&tx, &[&before]).await?;
                self.store_records(&tx, &cancel).await?;
                erased.cancelled.push(before.clone());
            }
            erased.kept.extend(before.status.is_live().then_some(before.id));
            let after = Order { user_id: alias.clone(), ..before.next_version(now) };
            records.push(Record::new(EventKind::OrderUpdated, &before, after, &author));
        }
        tx.execute(
            queries::ERASURE_RENAME_ORDERS,
            &[&column(&orders, |order| order.id.0), &alias.as_str(), &now, &user.as_str()],
        )
        .await?;
        let [old, new] =
            [user, alias].map(|user| format!("\"user_id\":{}", serde_json::json!(user)));
        let keys = column(&orders, |order| order.id.to_string());
        let waiting = events.unpack(&tx, &[&keys[..], &[Entry::key(id, user)]].concat()).await?;
        tx.execute(queries::ERASURE_RENAME_IN_EVENTS, &[&keys, &old, &new, &waiting]).await?;
        self.store_records(&tx, &records).await?;

        let mut voucher = sale::by_ids(&tx, &[id.as_str()]).await?.remove(id).ok_or_else(gone)?;
        limits::erase(&tx, id, &orders, user, alias).await?;
        line::erase(&tx, &mut voucher, user, alias, &waiting, trace).await?;

        voucher.counters.version += 1;
        voucher.counters.erasures += 1;
        sale::save_counters(&tx, &[&voucher]).await?;
        let copy = stale_copies::add(&tx, id).await?;
        tx.commit().await?;
        Ok(Erased { copies: vec![(copy, voucher)], ..erased })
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
