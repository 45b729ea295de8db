//! What the reconciler reads to rebuild Redis, and to find and resend lost reservations.

use std::time::Duration;

use jiff::Timestamp;
use seckill_domain::{Event, OrderId, Quota, TraceContext, UserId, VoucherId};
use seckill_schema::queries;

use crate::{
    Error, Ledger, outbox,
    rows::{self, column},
    tx::TxSettings,
};

/// The reservations that were not known to be confirmed at one moment.
#[derive(Debug, Clone)]
pub struct Unsettled {
    pub vouchers: Vec<UnsettledVoucher>,
    /// Each of them that was still in the outbox has an outbox id up to this.
    pub newest_outbox_id: i64,
    pub at: Timestamp,
}

/// The reservations with `settled_seq < seq <= taken`.
#[derive(Debug, Clone)]
pub struct UnsettledVoucher {
    pub id: VoucherId,
    pub settled_seq: i64,
    pub taken: i64,
}

#[derive(Debug, Clone)]
pub struct StockLevel {
    pub voucher: VoucherId,
    pub total: i64,
    pub free: i64,
    pub unconfirmed: i64,
}

impl Ledger {
    /// The quota of vouchers that have not ended: those that changed within `recent`, and the share
    /// of the others whose turn it is.
    pub async fn live_quotas(
        &self,
        recent: Duration,
        turn: i32,
        turns: i32,
    ) -> Result<Vec<(VoucherId, Quota)>, Error> {
        let recent = recent.as_secs_f64();
        let found =
            self.read(TxSettings::SURVEY, queries::QUOTA_LIVE, &[&recent, &turn, &turns]).await?;
        rows::each(&found, |row| Ok((rows::id(row, "id")?, rows::quota(row)?)))
    }

    /// The buyers with `after < seq <= up_to`, and their orders.
    pub async fn buyers(
        &self,
        voucher: &VoucherId,
        after: i64,
        up_to: i64,
    ) -> Result<Vec<(UserId, OrderId)>, Error> {
        let query = queries::RESERVATIONS_RANGE;
        let found = self
            .read_to_tell(TxSettings::QUICK, query, &[&voucher.as_str(), &after, &up_to])
            .await?;
        rows::each(&found, |row| Ok((rows::id(row, "user_id")?, rows::order_id(row, "order_id")?)))
    }

    /// Compares counters only. `None` means that every reservation is confirmed.
    pub async fn unsettled(&self) -> Result<Option<Unsettled>, Error> {
        let found = self.read(TxSettings::SURVEY, queries::STOCK_UNSETTLED, &[]).await?;
        let Some(first) = found.first() else { return Ok(None) };
        let vouchers = rows::each(&found, |row| {
            Ok(UnsettledVoucher {
                id: rows::id(row, "voucher_id")?,
                settled_seq: rows::get(row, "settled_seq")?,
                taken: rows::get(row, "taken")?,
            })
        })?;
        let newest_outbox_id = rows::get(first, "newest_outbox_id")?;
        Ok(Some(Unsettled { vouchers, newest_outbox_id, at: rows::get(first, "now")? }))
    }

    /// The reservations with `after < seq <= up_to` that have no order, with their seq, lowest first.
    pub async fn unconfirmed(
        &self,
        voucher: &VoucherId,
        after: i64,
        up_to: i64,
    ) -> Result<Vec<(OrderId, i64)>, Error> {
        let query = queries::RESERVATIONS_UNCONFIRMED;
        let found =
            self.read(TxSettings::QUICK, query, &[&voucher.as_str(), &after, &up_to]).await?;
        rows::each(&found, |row| Ok((rows::order_id(row, "order_id")?, rows::get(row, "seq")?)))
    }

    /// Records that every reservation up to `seq` is confirmed, so that none is looked at again.
    pub async fn settle(&self, voucher: &VoucherId, seq: i64) -> Result<(), Error> {
        self.write(queries::STOCK_SETTLE, &[&voucher.as_str(), &seq]).await.map(drop)
    }

    /// Puts reservations that were lost as of `lost_at` back into the outbox under their first event
    /// id, unless they were resent too recently. Returns how many it put back.
    pub async fn resend(
        &self,
        lost: &[OrderId],
        lost_at: Timestamp,
        trace: &TraceContext,
    ) -> Result<usize, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let ids = column(lost, |id| id.0);
        let claimed = tx.query(queries::RESERVATIONS_CLAIM_RESEND, &[&ids, &lost_at]).await?;
        let events: Vec<Event> = rows::each(&claimed, |row| {
            let own: Option<String> = rows::get(row, "traceparent")?;
            let trace =
                own.map_or_else(|| trace.clone(), |parent| TraceContext { parent, state: None });
            Ok(Event::of_order(&rows::reservation(row)?, trace))
        })?;
        outbox::append(&tx, &events).await?;
        tx.commit().await?;
        Ok(events.len())
    }

    /// The counters of the `limit` current vouchers that changed last.
    pub async fn stock_levels(&self, limit: i64) -> Result<Vec<StockLevel>, Error> {
        rows::each(&self.read(TxSettings::SURVEY, queries::STOCK_LEVELS, &[&limit]).await?, |row| {
            Ok(StockLevel {
                voucher: rows::id(row, "id")?,
                total: rows::get(row, "total")?,
                free: rows::get(row, "free")?,
                unconfirmed: rows::get(row, "unconfirmed")?,
            })
        })
    }

    /// The vouchers whose counters contradict each other.
    pub async fn mismatched_vouchers(&self) -> Result<Vec<VoucherId>, Error> {
        let found = self.read(TxSettings::SURVEY, queries::STOCK_MISMATCHED, &[]).await?;
        rows::each(&found, |row| rows::id(row, "id"))
    }
}
