//! Creating, editing and reading vouchers.

use std::collections::BTreeMap;

use seckill_domain::{
    EditRefusal, Event, EventKind, TraceContext, Voucher, VoucherEdit, VoucherId, VoucherTerms,
};
use seckill_schema::queries::{self, Query};

use crate::{
    Error, Ledger,
    locks::{self, Lock},
    outbox,
    rows::{self, column},
    tx::{Tx, TxSettings},
};

impl Ledger {
    /// Returns `None` if the id is taken.
    pub async fn create_voucher(
        &self,
        id: &VoucherId,
        terms: &VoucherTerms,
        trace: TraceContext,
    ) -> Result<Option<Voucher>, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let Some(voucher) = set_terms(&tx, queries::VOUCHERS_CREATE, id, terms).await? else {
            return tx.rollback().await.map(|()| None);
        };
        outbox::append(&tx, &[Event::of_voucher(EventKind::VoucherCreated, &voucher, trace)])
            .await?;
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
        let ids = [id.as_str()];
        self.lock(&tx, Lock::Stock, &ids).await?;
        self.lock(&tx, Lock::Quota, &ids).await?;
        let Some(before) = by_ids(&tx, &ids).await?.remove(id) else {
            return tx.rollback().await.map(|()| Err(EditRefusal::NotFound));
        };
        let terms = match edit.apply_to(&before) {
            Ok(terms) if terms != before.terms() => terms,
            unchanged => return tx.rollback().await.map(|()| unchanged.map(|_| before)),
        };
        let after = set_terms(&tx, queries::VOUCHERS_EDIT, id, &terms).await?;
        let after = after.ok_or(Error::Inconsistent("a locked voucher is gone"))?;
        let mut events = vec![Event::of_voucher(EventKind::VoucherUpdated, &after, trace.clone())];
        events.extend(Event::of_stock(before.available, &after, trace));
        outbox::append(&tx, &events).await?;
        tx.commit().await?;
        Ok(Ok(after))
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
        let after = after.map_or("", VoucherId::as_str);
        let found = self
            .read(TxSettings::QUICK, queries::VOUCHERS_PAGE, &[&after, &(limit as i64)])
            .await?;
        rows::each(&found, rows::voucher)
    }
}

/// Creates or edits with the given statement, and reads the voucher back if it changed a row.
async fn set_terms(
    tx: &Tx,
    statement: Query,
    id: &VoucherId,
    terms: &VoucherTerms,
) -> Result<Option<Voucher>, Error> {
    let VoucherTerms { name, total, starts_at, ends_at, pay_within_seconds, paused } = terms;
    let key = id.as_str();
    let changed = tx
        .execute(statement, &[&key, name, total, pay_within_seconds, starts_at, ends_at, paused])
        .await?;
    Ok(if changed == 0 { None } else { by_ids(tx, &[key]).await?.remove(id) })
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
