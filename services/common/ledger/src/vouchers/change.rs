//! Creating, editing and deleting vouchers.

use seckill_domain::{
    EditRefusal, Event, EventKind, Limits, Offer, TraceContext, Voucher, VoucherEdit, VoucherId,
    VoucherTerms, history::HistoryEntry, line::Line,
};
use seckill_schema::queries::{self, Query};
use tokio_postgres::types::Json;

use super::{by_ids, save_counters};
use crate::{
    Error, Ledger, StaleCopy, history, line, locks, outbox, stale_copies,
    tx::{Params, Tx, TxSettings},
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
        terms: &VoucherTerms,
        trace: TraceContext,
    ) -> Result<Option<Voucher>, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        tx.execute(queries::VOUCHERS_LOCK_ID, &[&id.as_str()]).await?;
        let Some(mut voucher) = set_terms(&tx, queries::VOUCHERS_CREATE, id, terms).await? else {
            return tx.rollback().await.map(|()| None);
        };
        line::follow_terms(&tx, &Line::default(), &mut voucher).await?;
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
            Ok(terms) if terms != before.terms() => terms,
            unchanged => return tx.rollback().await.map(|()| unchanged.map(|_| before)),
        };
        let after = set_terms(&tx, queries::VOUCHERS_EDIT, id, &terms).await?;
        let mut after = after.ok_or(Error::Inconsistent("a locked voucher is gone"))?;
        line::follow_terms(&tx, &before.line, &mut after).await?;
        let news = after.stock_news(before.available);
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
            Some(voucher) if voucher.taken > 0 || voucher.line.ever_had_entries() => {
                return tx.rollback().await.map(|()| Deleted::HasOrders);
            }
            Some(voucher) => voucher,
        };
        let last = Voucher {
            version: before.version + 1,
            revision: before.revision + 1,
            ..before.clone()
        };
        tx.execute(queries::VOUCHERS_DELETE, &[&id.as_str()]).await?;
        record(&tx, EventKind::VoucherDeleted, Some(&before), &last, trace).await?;
        let copy = stale_copies::add(&tx, id).await?;
        tx.commit().await?;
        Ok(Deleted::Done(copy))
    }
}

/// Creates or edits with the given statement, and reads the voucher back if it changed a row.
async fn set_terms(
    tx: &Tx,
    statement: Query,
    id: &VoucherId,
    terms: &VoucherTerms,
) -> Result<Option<Voucher>, Error> {
    let VoucherTerms {
        name,
        total,
        starts_at,
        ends_at,
        pay_within_seconds,
        paused,
        offer,
        limits,
        line,
        seed_source,
    } = terms;
    let Offer { price, metadata, listed, redeem_until } = offer;
    let Limits { max_quantity, max_rebuys, members } = limits;
    let key = id.as_str();
    let params: Params = &[
        &key,
        name,
        total,
        pay_within_seconds,
        starts_at,
        ends_at,
        paused,
        &price.map(|price| price.amount),
        &price.map(|price| price.currency.as_str()),
        &Json(metadata),
        listed,
        redeem_until,
        max_quantity,
        max_rebuys,
        &members.as_ref().map(|members| &members.scope),
        &members.as_ref().and_then(|members| members.until),
        &line.as_str(),
        seed_source,
    ];
    let changed = tx.execute(statement, params).await?;
    Ok(if changed == 0 { None } else { by_ids(tx, &[key]).await?.remove(id) })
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
