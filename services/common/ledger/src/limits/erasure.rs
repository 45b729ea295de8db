//! An erased person's hashes stay while the sale lasts, or an erasure would be a way to buy again.

use seckill_domain::{Order, UserId, VoucherId};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
};

const VOUCHERS_AT_ONCE: i64 = 200;
const HASHES_AT_ONCE: i64 = 1_000;

/// Gives to `alias` what the limits hold about the user for one voucher, of which they have `orders`.
pub(crate) async fn erase(
    tx: &Tx,
    voucher: &VoucherId,
    orders: &[Order],
    user: &UserId,
    alias: &UserId,
) -> Result<(), Error> {
    let orders = column(orders, |order| order.id.0);
    let params: Params = &[&voucher.as_str(), &user.as_str(), &alias.as_str(), &orders];
    tx.execute(queries::LIMITS_ERASE, params).await.map(drop)
}

impl Ledger {
    /// Looks at some of the vouchers after `after` that keep hashes of erased people, and drops the
    /// hashes where the sale has ended, and that of its whole group. Returns where to go on, or `None` to start again.
    pub async fn forget_erased_persons(
        &self,
        after: Option<&VoucherId>,
    ) -> Result<Option<VoucherId>, Error> {
        let params: Params = &[&after.map_or("", VoucherId::as_str), &VOUCHERS_AT_ONCE];
        let found = self.read(TxSettings::QUICK, queries::LIMITS_WITH_ERASED, params).await?;
        let mut ids: Vec<VoucherId> = rows::each(&found, |row| rows::id(row, "voucher_id"))?;
        if ids.is_empty() {
            return Ok(None);
        }
        let mut ended = self.vouchers(&ids).await?;
        ended.retain(|voucher| voucher.has_ended());
        if !ended.is_empty() {
            let params: Params = &[&column(&ended, |it| it.id.as_str()), &HASHES_AT_ONCE];
            if self.write(queries::LIMITS_FORGET, params).await?.len() as i64 == HASHES_AT_ONCE {
                return Ok(after.cloned());
            }
        }
        Ok(ids.pop().filter(|_| found.len() as i64 == VOUCHERS_AT_ONCE))
    }
}
