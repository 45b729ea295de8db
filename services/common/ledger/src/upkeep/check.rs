//! Which roles are at work, and which sales are coming.

use jiff::Timestamp;
use seckill_domain::VoucherId;
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    postgres::{rows, tx::TxSettings},
};

/// A sale that has a time to start, and that sells nothing then.
#[derive(Debug)]
pub struct StalledSale {
    pub voucher: VoucherId,
    pub starts_at: Timestamp,
    /// If not, it has no units.
    pub is_paused: bool,
}

impl Ledger {
    /// Records that these roles are ready.
    pub async fn see_roles(&self, roles: &[&str]) -> Result<(), Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        tx.execute(queries::CHECK_SEE_ROLES, &[&roles]).await?;
        tx.commit_lazily().await
    }

    /// When each role was last ready, on the clock of [`Ledger::time`].
    pub async fn roles_seen(&self) -> Result<Vec<(String, Timestamp)>, Error> {
        let found = self.read(TxSettings::QUICK, queries::CHECK_ROLES_SEEN, &[]).await?;
        rows::each(&found, |row| Ok((rows::get(row, "role")?, rows::get(row, "seen_at")?)))
    }

    /// The vouchers whose sales start next, the soonest first.
    pub async fn next_sales(&self, limit: i64) -> Result<Vec<VoucherId>, Error> {
        let found = self.read(TxSettings::QUICK, queries::CHECK_NEXT_SALES, &[&limit]).await?;
        rows::each(&found, |row| rows::id(row, "id"))
    }

    pub async fn stalled_sales(&self, limit: i64) -> Result<Vec<StalledSale>, Error> {
        let found = self.read(TxSettings::BROWSE, queries::CHECK_STALLED_SALES, &[&limit]).await?;
        rows::each(&found, |row| {
            Ok(StalledSale {
                voucher: rows::id(row, "id")?,
                starts_at: rows::get(row, "starts_at")?,
                is_paused: rows::get(row, "paused")?,
            })
        })
    }
}
