//! Creating, editing, deleting and reading vouchers.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use jiff::Timestamp;
use seckill_domain::{
    EditRefusal, Event, EventKind, Limits, Offer, TraceContext, Voucher, VoucherEdit, VoucherId,
    VoucherState, VoucherTerms, history::HistoryEntry, line::Line,
};
use seckill_schema::queries::{self, Query};
use tokio_postgres::types::Json;

use crate::{
    Error, Ledger, StaleCopy, history, line, locks, outbox,
    rows::{self, column},
    stale_copies,
    tx::{Params, Tx, TxSettings},
};

/// Which vouchers to list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct VoucherSearch {
    pub state: Option<VoucherState>,
    pub with_unlisted: bool,
    pub order: VoucherOrder,
    /// The last voucher of the page before. Its time of creation matters only to an order by age.
    pub after: Option<(VoucherId, Timestamp)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum VoucherOrder {
    #[default]
    ById,
    OldestFirst,
    NewestFirst,
}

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

    /// Applies an edit under the locks that sales take, so that it erases none of them.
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

    /// The time on the clock that opens and ends sales.
    pub async fn time(&self) -> Result<Timestamp, Error> {
        rows::get(
            rows::only(&self.read(TxSettings::QUICK, queries::SERVER_TIME, &[]).await?)?,
            "now",
        )
    }

    /// Those of the vouchers that exist.
    pub async fn vouchers(&self, ids: &[VoucherId]) -> Result<Vec<Voucher>, Error> {
        let ids = column(ids, VoucherId::as_str);
        rows::each(
            &self.read(TxSettings::QUICK, queries::VOUCHERS_BY_IDS, &[&ids]).await?,
            rows::voucher,
        )
    }

    /// Vouchers in id order.
    pub async fn voucher_page(
        &self,
        after: Option<&VoucherId>,
        limit: usize,
    ) -> Result<Vec<Voucher>, Error> {
        let after = after.map(|id| (id.clone(), Timestamp::UNIX_EPOCH));
        self.search_vouchers(
            &VoucherSearch { with_unlisted: true, after, ..VoucherSearch::default() },
            limit,
        )
        .await
    }

    pub async fn search_vouchers(
        &self,
        search: &VoucherSearch,
        limit: usize,
    ) -> Result<Vec<Voucher>, Error> {
        let order = match search.order {
            VoucherOrder::ById => "id",
            VoucherOrder::OldestFirst => "created_at",
            VoucherOrder::NewestFirst => "-created_at",
        };
        let (after, at) = search.after.as_ref().map(|(id, at)| (id.as_str(), at)).unzip();
        let state = search.state.map(VoucherState::as_str);
        let tx = self.begin(TxSettings::SEARCH).await?;
        let params: Params = &[&after, &(limit as i64), &search.with_unlisted, &state, &order, &at];
        let ids: Vec<VoucherId> =
            rows::each(&tx.query(queries::VOUCHERS_SEARCH, params).await?, |row| {
                rows::id(row, "id")
            })?;
        let mut found = by_ids(&tx, &column(&ids, VoucherId::as_str)).await?;
        tx.rollback().await?;
        Ok(ids.iter().filter_map(|id| found.remove(id)).collect())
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

/// Stores the counters and the lines of vouchers that were read under the quota's lock.
pub(crate) async fn save_counters(tx: &Tx, vouchers: &[&Voucher]) -> Result<(), Error> {
    let params: Params = &[
        &column(vouchers, |voucher| voucher.id.as_str()),
        &column(vouchers, |voucher| voucher.version),
        &column(vouchers, |voucher| voucher.available),
        &column(vouchers, |voucher| voucher.taken),
        &column(vouchers, |voucher| voucher.units_taken),
        &column(vouchers, |voucher| voucher.written_off),
        &column(vouchers, |voucher| voucher.erasures),
        &column(vouchers, |voucher| voucher.owes_back_in_stock),
    ];
    let with_line = vouchers.iter().filter(|voucher| voucher.line != Line::default());
    let lines = try_join_all(with_line.map(|voucher| line::save(tx, voucher)));
    tokio::try_join!(tx.execute(queries::QUOTA_SAVE, params), lines).map(drop)
}

pub(crate) fn distinct<'a>(ids: impl Iterator<Item = &'a VoucherId>) -> Vec<&'a str> {
    let mut ids: Vec<&str> = ids.map(VoucherId::as_str).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

pub(crate) async fn by_ids(tx: &Tx, ids: &[&str]) -> Result<BTreeMap<VoucherId, Voucher>, Error> {
    let found = tx.query(queries::VOUCHERS_BY_IDS, &[&ids]).await?;
    rows::each(&found, |row| rows::voucher(row).map(|voucher| (voucher.id.clone(), voucher)))
}
