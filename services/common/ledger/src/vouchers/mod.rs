//! Vouchers, and the statements about them that other transactions share.

mod change;
mod read;

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use seckill_domain::{Voucher, VoucherId, line::Line};
use seckill_schema::queries;

pub use self::{
    change::Deleted,
    read::{VoucherOrder, VoucherSearch},
};
use crate::{
    Error, line,
    rows::{self, column},
    tx::{Params, Tx},
};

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
