//! Cancels a voucher. That holds from its commit on, and its orders follow in the background, as they do
//! after an edit that brings `redeem_until` forward.

use std::sync::LazyLock;

use seckill_domain::{
    Author, ChangeRequest, Event, EventKind, OrderChange, Outcome, TraceContext, Voucher,
    VoucherId, history::HistoryEntry,
};
use seckill_schema::queries;

use super::history;
use crate::{
    Batch, Error, Ledger, outbox,
    postgres::{
        rows::{self, column},
        tx::{Params, TxSettings},
    },
    sale::{self, locks},
};

impl Ledger {
    /// Returns the voucher, and whether this call cancelled it. `None` if there is no such voucher.
    pub async fn cancel_voucher(
        &self,
        id: &VoucherId,
        reason: &str,
        trace: &TraceContext,
    ) -> Result<Option<(Voucher, bool)>, Error> {
        locks::patiently(|| self.try_cancel(id, reason, trace)).await
    }

    async fn try_cancel(
        &self,
        id: &VoucherId,
        reason: &str,
        trace: &TraceContext,
    ) -> Result<Option<(Voucher, bool)>, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        // Payments and tills lock no row of the voucher, so this is what waits for those under way.
        tx.execute(queries::CALL_OFF_LOCK, &[&id.as_str()]).await?;
        let Some(before) = self.lock_gate(&tx, id).await? else {
            return tx.rollback().await.map(|()| None);
        };
        if before.is_cancelled() {
            return tx.commit().await.map(|()| Some((before, false)));
        }
        let mut after = before.clone();
        after.counters.cancelled_at = Some(after.server_time);
        after.counters.version += 1;
        let kind = EventKind::VoucherCancelled;
        let entry = HistoryEntry::of_voucher(kind, Some(&before), &after).noting("reason", reason);
        let (events, changed) = ([Event::of_voucher(kind, &after, trace.clone())], [&after]);
        let params: Params = &[&id.as_str(), &after.server_time];
        tokio::try_join!(
            tx.execute(queries::VOUCHERS_CANCEL, params),
            sale::save_counters(&tx, &changed),
            history::add_to_voucher(&tx, &after, &entry),
            outbox::append(&tx, &events)
        )?;
        tx.commit().await.map(|()| Some((after, true)))
    }

    /// Brings up to `limit` confirmed orders into line with their vouchers, passing over vouchers that someone
    /// keeps locked. `None` if there is none at present. `trace` is asked only if there are any.
    pub async fn call_off_orders(
        &self,
        limit: usize,
        trace: impl FnOnce() -> TraceContext,
    ) -> Result<Option<Batch<Outcome>>, Error> {
        let (trace, mut passed_over) = (LazyLock::new(trace), Vec::new());
        loop {
            let params: Params = &[&(limit as i64), &column(&passed_over, VoucherId::as_str)];
            let due = self.read(TxSettings::QUICK, queries::CALL_OFF_DUE, params).await?;
            if due.is_empty() {
                return self.write(queries::CALL_OFF_FINISH, &[]).await.map(|_| None);
            }
            let author = Author { trace: trace.clone(), ..Author::default() };
            let requests: Vec<ChangeRequest> = rows::each(&due, |row| {
                let (change, restocks) = match rows::get(row, "is_cancelled")? {
                    true => (OrderChange::End, Some(rows::id(row, "voucher_id")?)),
                    false => (OrderChange::Shorten, None),
                };
                let order = rows::order_id(row, "id")?;
                Ok(ChangeRequest { order, restocks, change, author: author.clone() })
            })?;
            match self.change_orders(&requests).await {
                Err(Error::Locked(vouchers)) => passed_over.extend(vouchers),
                result => return result.map(Some),
            }
        }
    }
}
