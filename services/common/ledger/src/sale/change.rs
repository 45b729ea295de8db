//! Creating, editing and deleting vouchers.

use seckill_domain::{
    EditRefusal, Event, EventKind, Terms, TraceContext, Voucher, VoucherEdit, VoucherId,
    history::HistoryEntry,
};
use seckill_schema::queries;
use tokio_postgres::types::Json;

use super::{by_ids, save_counters};
use crate::{
    Error, Ledger, StaleCopy, line,
    orders::history,
    outbox,
    postgres::tx::{Tx, TxSettings},
    sale::locks,
    upkeep::stale_copies,
};

/// What a deletion came to.
#[derive(Debug)]
pub enum Deleted {
    Done(StaleCopy),
    NotFound,
    HasOrders,
}

impl Ledger {
    /// Returns `None` if the id is taken.
    pub async fn create_voucher(
        &self,
        id: &VoucherId,
        terms: &Terms,
        trace: TraceContext,
    ) -> Result<Option<Voucher>, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        tx.execute(queries::VOUCHERS_LOCK_ID, &[&id.as_str()]).await?;
        if tx.execute(queries::VOUCHERS_CREATE, &[&id.as_str()]).await? == 0 {
            return tx.rollback().await.map(|()| None);
        }
        let voucher = set_terms(&tx, id, &Terms::default(), terms).await?;
        record(&tx, EventKind::VoucherCreated, None, &voucher, &trace).await?;
        tx.commit().await?;
        Ok(Some(voucher))
    }

    /// Applies an edit under the same locks that sales take, so that it cannot overwrite a sale
    /// that happens at the same time.
    pub async fn edit_voucher(
        &self,
        id: &VoucherId,
        edit: &VoucherEdit,
        trace: TraceContext,
    ) -> Result<Result<Voucher, EditRefusal>, Error> {
        locks::patiently(|| self.try_edit(id, edit, &trace)).await
    }

    async fn try_edit(
        &self,
        id: &VoucherId,
        edit: &VoucherEdit,
        trace: &TraceContext,
    ) -> Result<Result<Voucher, EditRefusal>, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        let Some(before) = self.lock_voucher(&tx, id).await? else {
            return tx.rollback().await.map(|()| Err(EditRefusal::NotFound));
        };
        let terms = match edit.apply_to(&before) {
            Ok(terms) if terms != before.terms => terms,
            unchanged => return tx.rollback().await.map(|()| unchanged.map(|_| before)),
        };
        let mut after = set_terms(&tx, id, &before.terms, &terms).await?;
        let news = after.stock_news(before.counters.available);
        record(&tx, EventKind::VoucherUpdated, Some(&before), &after, trace).await?;
        let news = Vec::from_iter(news.map(|kind| Event::of_voucher(kind, &after, trace.clone())));
        let changed = [&after];
        tokio::try_join!(outbox::append(&tx, &news), save_counters(&tx, &changed))?;
        tx.commit().await?;
        Ok(Ok(after))
    }

    /// Deletes a voucher that nobody ever had an order or an entry for. Its history stays.
    pub async fn delete_voucher(
        &self,
        id: &VoucherId,
        trace: TraceContext,
    ) -> Result<Deleted, Error> {
        locks::patiently(|| self.try_delete(id, &trace)).await
    }

    async fn try_delete(&self, id: &VoucherId, trace: &TraceContext) -> Result<Deleted, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        tx.execute(queries::VOUCHERS_LOCK_ID, &[&id.as_str()]).await?;
        let before = match self.lock_voucher(&tx, id).await? {
            None => return tx.rollback().await.map(|()| Deleted::NotFound),
            Some(voucher) if voucher.counters.taken > 0 || voucher.line.ever_had_entries() => {
                return tx.rollback().await.map(|()| Deleted::HasOrders);
            }
            Some(voucher) => voucher,
        };
        let mut last = before.clone();
        last.counters.version += 1;
        last.counters.revision += 1;
        tx.execute(queries::VOUCHERS_DELETE, &[&id.as_str()]).await?;
        record(&tx, EventKind::VoucherDeleted, Some(&before), &last, trace).await?;
        let copy = stale_copies::add(&tx, id).await?;
        tx.commit().await?;
        Ok(Deleted::Done(copy))
    }
}

/// Stores new terms, and reads the voucher back.
async fn set_terms(tx: &Tx, id: &VoucherId, before: &Terms, new: &Terms) -> Result<Voucher, Error> {
    tx.execute(queries::VOUCHERS_SET_TERMS, &[&id.as_str(), &Json(new)]).await?;
    let voucher = by_ids(tx, &[id.as_str()]).await?.remove(id);
    let mut voucher = voucher.ok_or(Error::Inconsistent("a locked voucher is gone"))?;
    line::follow_terms(tx, before, &mut voucher).await?;
    Ok(voucher)
}

/// Stores the event and the history of a change.
async fn record(
    tx: &Tx,
    kind: EventKind,
    before: Option<&Voucher>,
    after: &Voucher,
    trace: &TraceContext,
) -> Result<(), Error> {
    let (entry, events) = (
        HistoryEntry::of_voucher(kind, before, after),
        [Event::of_voucher(kind, after, trace.clone())],
    );
    tokio::try_join!(history::add_to_voucher(tx, after, &entry), outbox::append(tx, &events))
        .map(drop)
}
