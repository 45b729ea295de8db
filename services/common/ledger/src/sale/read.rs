//! Reading and listing vouchers.

use jiff::Timestamp;
use seckill_domain::{Terms, Voucher, VoucherId, VoucherState};
use seckill_schema::queries;

use super::by_ids;
use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, TxSettings},
    },
};

/// A page ends early once it has this much of what can make a voucher large.
const PAGE_BYTES: usize = 8 << 20;
const READ_AT_ONCE: usize = 128;

#[derive(Debug, Default)]
pub struct VoucherPage {
    pub vouchers: Vec<Voucher>,
    pub has_more: bool,
}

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

impl Ledger {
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

    pub async fn voucher(&self, id: &VoucherId) -> Result<Option<Voucher>, Error> {
        Ok(self.vouchers(std::slice::from_ref(id)).await?.pop())
    }

    pub async fn search_vouchers(
        &self,
        search: &VoucherSearch,
        limit: usize,
    ) -> Result<VoucherPage, Error> {
        let order = match search.order {
            VoucherOrder::ById => "id",
            VoucherOrder::OldestFirst => "created_at",
            VoucherOrder::NewestFirst => "-created_at",
        };
        let (after, at) = search.after.as_ref().map(|(id, at)| (id.as_str(), at)).unzip();
        let state = search.state.map(VoucherState::as_str);
        let tx = self.begin(TxSettings::SEARCH).await?;
        let params: Params =
            &[&after, &(limit as i64 + 1), &search.with_unlisted, &state, &order, &at];
        let ids: Vec<VoucherId> =
            rows::each(&tx.query(queries::VOUCHERS_SEARCH, params).await?, |row| {
                rows::id(row, "id")
            })?;
        let (mut vouchers, mut bytes) = (Vec::new(), 0);
        for ids in ids[..limit.min(ids.len())].chunks(READ_AT_ONCE) {
            let mut found = by_ids(&tx, &column(ids, VoucherId::as_str)).await?;
            for voucher in ids.iter().filter_map(|id| found.remove(id)) {
                if bytes < PAGE_BYTES {
                    bytes += bulk(&voucher.terms);
                    vouchers.push(voucher);
                }
            }
            if bytes >= PAGE_BYTES {
                break;
            }
        }
        tx.rollback().await?;
        Ok(VoucherPage { has_more: vouchers.len() < ids.len(), vouchers })
    }
}

/// The bytes of the terms that can be large.
fn bulk(terms: &Terms) -> usize {
    let metadata = terms.metadata.iter().map(|(key, value)| key.len() + value.len());
    let stores = terms.stores.iter().flatten().map(|store| store.as_str().len());
    metadata.chain(stores).sum()
}
