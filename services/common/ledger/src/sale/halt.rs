//! The switch that stops the whole shop.
//!
//! Whatever a halt stops holds a shared lock from before it reads the switch until it commits. Turning the
//! switch takes that lock alone, so nothing that saw the shop open commits after a halt.

use jiff::Timestamp;
use seckill_domain::{Event, TraceContext, UserId, VoucherId};
use seckill_schema::queries;
use tokio_postgres::Row;

use crate::{
    Error, Ledger, outbox,
    postgres::{
        rows,
        tx::{Tx, TxSettings},
    },
    sale::{self, locks},
};

#[derive(Debug, Clone)]
pub struct Halt {
    pub reason: String,
    pub since: Timestamp,
    pub tills: bool,
    /// `None` if seckill halted by itself.
    pub by: Option<UserId>,
}

impl Ledger {
    pub async fn halt_in_force(&self) -> Result<Option<Halt>, Error> {
        self.read(TxSettings::QUICK, queries::HALT_READ, &[]).await?.first().map(halt).transpose()
    }

    /// Halts the shop, or changes the halt that is in force. Without `tills`, they stay as they are.
    pub async fn halt(&self, reason: &str, tills: Option<bool>) -> Result<Halt, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let halt = begin(&tx, reason, tills).await?;
        tx.commit().await.map(|()| halt)
    }

    /// Lifts the halt. After a failure, a repeat does what is left.
    pub async fn resume(&self, trace: &TraceContext) -> Result<(), Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        tx.execute(queries::HALT_LOCK, &[]).await?;
        tx.execute(queries::HALT_END, &[]).await?;
        tx.commit().await?;
        for row in self.read(TxSettings::BROWSE, queries::HALT_OWING_NEWS, &[]).await? {
            let id = rows::id(&row, "voucher_id")?;
            locks::patiently(|| self.announce_stock(&id, trace)).await?;
        }
        Ok(())
    }

    /// Publishes `back_in_stock` for units that came back while nobody could buy them.
    async fn announce_stock(&self, id: &VoucherId, trace: &TraceContext) -> Result<(), Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        let Some(mut voucher) = self.lock_gate(&tx, id).await? else { return tx.rollback().await };
        let Some(news) = voucher.changed(voucher.counters.available) else {
            return tx.rollback().await;
        };
        outbox::append(&tx, &[Event::of_voucher(news, &voucher, trace.clone())]).await?;
        sale::save_counters(&tx, &[&voucher]).await?;
        tx.commit().await
    }
}

pub(crate) async fn begin(tx: &Tx, reason: &str, tills: Option<bool>) -> Result<Halt, Error> {
    tx.execute(queries::HALT_LOCK, &[]).await?;
    let by = tx.actor.as_ref().map(|actor| actor.user().as_str());
    halt(rows::only(&tx.query(queries::HALT_BEGIN, &[&reason, &tills, &by]).await?)?)
}

fn halt(row: &Row) -> Result<Halt, Error> {
    Ok(Halt {
        reason: rows::get(row, "reason")?,
        since: rows::get(row, "since")?,
        tills: rows::get(row, "tills")?,
        by: rows::id_or_null(row, "actor")?,
    })
}
