//! The copies that Redis has to drop after an erasure or a deletion. They are recorded in the same
//! transaction as the change. So after a crash or an outage of Redis, they are still dropped, only
//! later.

use seckill_domain::VoucherId;
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Tx, TxSettings},
    },
};

#[derive(Debug, Clone)]
pub struct StaleCopy {
    id: i64,
    pub voucher: VoucherId,
}

pub(crate) async fn add(tx: &Tx, voucher: &VoucherId) -> Result<StaleCopy, Error> {
    let added = tx.query(queries::STALE_COPIES_ADD, &[&voucher.as_str()]).await?;
    Ok(StaleCopy { id: rows::get(rows::only(&added)?, "id")?, voucher: voucher.clone() })
}

impl Ledger {
    pub async fn stale_copies(&self, limit: i64) -> Result<Vec<StaleCopy>, Error> {
        rows::each(
            &self.read(TxSettings::QUICK, queries::STALE_COPIES_PAGE, &[&limit]).await?,
            |row| {
                Ok(StaleCopy { id: rows::get(row, "id")?, voucher: rows::id(row, "voucher_id")? })
            },
        )
    }

    /// Notes that Redis has dropped these copies.
    pub async fn clear_stale_copies(&self, copies: &[StaleCopy]) -> Result<(), Error> {
        self.write(queries::STALE_COPIES_REMOVE, &[&column(copies, |copy| copy.id)]).await.map(drop)
    }
}
