//! What the reconciler reads to rebuild Redis and to measure. None of it reads a voucher that sleeps.
//!
//! A voucher is awake for 10 to 15 s after a change, or after a buyer reached Postgres because
//! Redis could not answer. It is then checked until its reservations are settled and its counters
//! agree. After that, it costs no work.

use std::time::Duration;

use seckill_domain::{Attempt, UserId, Voucher, VoucherId};
use seckill_schema::queries::{self, Query};

use crate::{
    Error, Ledger,
    postgres::{rows, tx::TxSettings},
};

#[derive(Debug, Clone)]
pub struct StockLevel {
    pub voucher: VoucherId,
    pub total: i64,
    pub free: i64,
    /// Units that await the consumer.
    pub unconfirmed: i64,
    pub written_off: i64,
    /// Entries in its line.
    pub waiting: i64,
}

/// A reservation, as Redis needs it.
#[derive(Debug, Clone)]
pub struct KnownBuyer {
    pub user: UserId,
    pub attempt: Attempt,
    pub quantity: i32,
}

impl Ledger {
    /// The vouchers that are awake. It returns all that changed within `recent`. The
    /// others are divided into `turns` groups, and it returns group number `turn`.
    pub async fn awake_vouchers(
        &self,
        recent: Duration,
        turn: i32,
        turns: i32,
    ) -> Result<Vec<Voucher>, Error> {
        let recent = recent.as_secs_f64();
        let found =
            self.read(TxSettings::BROWSE, queries::QUOTA_LIVE, &[&recent, &turn, &turns]).await?;
        let ids: Vec<VoucherId> = rows::each(&found, |row| rows::id(row, "voucher_id"))?;
        if ids.is_empty() { Ok(Vec::new()) } else { self.vouchers(&ids).await }
    }

    /// The reservations with `after < seq <= up_to`.
    pub async fn buyers(
        &self,
        voucher: &VoucherId,
        after: i64,
        up_to: i64,
    ) -> Result<Vec<KnownBuyer>, Error> {
        let query = queries::RESERVATIONS_RANGE;
        let found = self
            .read_to_tell(TxSettings::QUICK, query, &[&voucher.as_str(), &after, &up_to])
            .await?;
        rows::each(&found, |row| {
            Ok(KnownBuyer {
                user: rows::id(row, "user_id")?,
                attempt: rows::attempt(row)?,
                quantity: rows::get(row, "quantity")?,
            })
        })
    }

    /// The counters of the `limit` vouchers that were awake last.
    pub async fn stock_levels(&self, limit: i64) -> Result<Vec<StockLevel>, Error> {
        rows::each(&self.read(TxSettings::BROWSE, queries::STOCK_LEVELS, &[&limit]).await?, |row| {
            Ok(StockLevel {
                voucher: rows::id(row, "id")?,
                total: rows::get(row, "total")?,
                free: rows::get(row, "free")?,
                unconfirmed: rows::get(row, "unconfirmed")?,
                written_off: rows::get(row, "written_off")?,
                waiting: rows::get(row, "waiting")?,
            })
        })
    }

    /// The vouchers whose counters contradict each other, in id order.
    pub async fn mismatched_vouchers(&self) -> Result<Vec<VoucherId>, Error> {
        let found = self.read(TxSettings::BROWSE, queries::STOCK_MISMATCHED, &[]).await?;
        let mut ids: Vec<VoucherId> = rows::each(&found, |row| rows::id(row, "id"))?;
        ids.sort_unstable();
        Ok(ids)
    }

    /// Stops checking up to `limit` sleeping vouchers that are in order. Returns how many.
    pub async fn mark_checked(&self, limit: u64) -> Result<u64, Error> {
        self.tidy(queries::QUOTA_MARK_CHECKED, limit).await
    }

    /// Checks up to `limit` sleeping vouchers again, whose start or end has come. Returns how many.
    pub async fn recheck(&self, limit: u64) -> Result<u64, Error> {
        self.tidy(queries::QUOTA_RECHECK, limit).await
    }

    /// Runs a statement that changes up to `limit` rows, and that is simply run again if it is lost.
    pub(crate) async fn tidy(&self, query: Query, limit: u64) -> Result<u64, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let changed = tx.execute(query, &[&limit.cast_signed()]).await?;
        tx.commit_lazily().await.map(|()| changed)
    }
}
