//! Vouchers and their sale. This file has the statements about vouchers that other subjects share.

pub(crate) mod admit;
mod blocks;
mod change;
pub(crate) mod halt;
pub(crate) mod locks;
mod read;
mod stats;

use std::collections::BTreeMap;

use seckill_domain::{Voucher, VoucherId, line::LineKind};
use seckill_schema::queries;

pub use self::{
    admit::Admission,
    blocks::Block,
    change::Deleted,
    halt::Halt,
    read::{VoucherOrder, VoucherPage, VoucherSearch},
    stats::{Count, Money, Stats},
};
use crate::{
    Error,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx},
    },
};

/// Stores the counters and the lines of vouchers that were read under the quota's lock.
pub(crate) async fn save_counters(tx: &Tx, vouchers: &[&Voucher]) -> Result<(), Error> {
    let params: Params = &[
        &column(vouchers, |voucher| voucher.id.as_str()),
        &column(vouchers, |voucher| voucher.counters.version),
        &column(vouchers, |voucher| voucher.counters.available),
        &column(vouchers, |voucher| voucher.counters.taken),
        &column(vouchers, |voucher| voucher.counters.units_taken),
        &column(vouchers, |voucher| voucher.counters.written_off),
        &column(vouchers, |voucher| voucher.counters.erasures),
        &column(vouchers, |voucher| voucher.counters.owes_back_in_stock),
    ];
    let mut with_line = vouchers.to_vec();
    with_line.retain(|it| it.terms.line != LineKind::Off || it.line.ever_had_entries());
    tokio::try_join!(tx.execute(queries::QUOTA_SAVE, params), save_lines(tx, &with_line)).map(drop)
}

/// Stores the lines of vouchers that were read under the quota's lock.
pub(crate) async fn save_lines(tx: &Tx, vouchers: &[&Voucher]) -> Result<(), Error> {
    if vouchers.is_empty() {
        return Ok(());
    }
    let array = |counts: &[i64]| format!("{{{}}}", column(counts, i64::to_string).join(","));
    let params: Params = &[
        &column(vouchers, |voucher| voucher.id.as_str()),
        &column(vouchers, |voucher| voucher.line.stage.as_str()),
        &column(vouchers, |voucher| array(voucher.line.waiting.counts())),
        &column(vouchers, |voucher| voucher.line.tickets),
        &column(vouchers, |voucher| voucher.line.arrivals),
        &column(vouchers, |voucher| voucher.line.placed),
        &column(vouchers, |voucher| voucher.line_due_at()),
    ];
    tx.execute(queries::QUOTA_SAVE_LINES, params).await.map(drop)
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
