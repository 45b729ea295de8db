//! Compares what was published with what is stored, and halts the shop if commits have been lost.

use std::time::Duration;

use jiff::Timestamp;
use seckill_domain::{
    History, UserId,
    loss::{SealKey, Told},
};
use seckill_schema::queries;
use tokio::sync::mpsc;

use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, TxSettings},
    },
    sale::halt,
};

const EVENTS_AT_ONCE: usize = 1_000;

/// How far the comparison has got.
pub struct LossCheck {
    pub history: History,
    pub is_done: bool,
    /// The histories since the last comparison. What Postgres lacks may be older than all their events.
    pub unchecked: Vec<History>,
    pub key: SealKey,
    /// Whatever was lost up to then belongs to a loss before the latest.
    pub earlier_losses_until: Option<Timestamp>,
}

/// A change that was published and is not stored.
#[derive(Debug)]
pub struct Loss {
    pub told: Told,
    /// `None` unless the change is that of an order which is stored.
    pub stored_user: Option<UserId>,
}

impl Ledger {
    pub async fn loss_check(&self) -> Result<LossCheck, Error> {
        let found = self.read(TxSettings::QUICK, queries::LOSS_STATE, &[]).await?;
        let row = rows::only(&found)?;
        let (history, earlier) = (rows::history(row)?, rows::get::<Vec<i64>>(row, "unchecked")?);
        let earlier = earlier.into_iter().map(|id| History(rows::with_version(id)));
        Ok(LossCheck {
            history,
            is_done: rows::get(row, "is_checked")?,
            unchecked: earlier.chain([history]).collect(),
            key: SealKey::new(rows::get(row, "seal_key")?),
            earlier_losses_until: rows::get(row, "earlier_losses_until")?,
        })
    }

    /// Lets the sale go on after this time at the latest, although the comparison is not done.
    pub async fn wait_for_loss_check(&self, most: Duration) -> Result<(), Error> {
        self.write(queries::LOSS_WAIT, &[&most.as_secs_f64()]).await.map(drop)
    }

    pub async fn finish_loss_check(&self, history: History) -> Result<(), Error> {
        self.write(queries::LOSS_FINISH, &[&rows::with_version(history.0)]).await.map(drop)
    }

    /// Gives `found` each of the events whose change is not stored.
    pub async fn find_losses(
        &self,
        mut events: mpsc::Receiver<Told>,
        mut found: impl FnMut(Loss),
    ) -> Result<(), Error> {
        let mut batch = Vec::new();
        while events.recv_many(&mut batch, EVENTS_AT_ONCE).await > 0 {
            let params: Params = &[
                &column(&batch, |told| told.order.as_ref().map(|order| order.id.0)),
                &column(&batch, |told| told.version),
                &column(&batch, |told| told.at),
                &column(&batch, |told| told.voucher.as_str()),
            ];
            for row in self.read(TxSettings::QUICK, queries::LOSS_FIND, params).await? {
                let told = batch[rows::index(&row)?].clone();
                found(Loss { told, stored_user: rows::id_or_null(&row, "user_id")? });
            }
            batch.clear();
        }
        Ok(())
    }

    /// Halts the shop and its tills, because `history` lacks a change that was made at `at`. A loss that
    /// has halted the shop before does not do so again. Says whether this one did.
    pub async fn halt_for_loss(
        &self,
        history: History,
        at: Timestamp,
        reason: &str,
    ) -> Result<bool, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let params: Params = &[&rows::with_version(history.0), &at];
        if tx.execute(queries::LOSS_REPORT, params).await? == 0 {
            return tx.rollback().await.map(|()| false);
        }
        halt::begin(&tx, reason, Some(true)).await?;
        tx.commit().await.map(|()| true)
    }
}
