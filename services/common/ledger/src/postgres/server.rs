//! Checks the server that a role has reached, and records that an api is alive on it. Both also let a
//! running role notice that a later release has taken over.

use std::time::Instant;

use seckill_domain::{History, deadlines};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    postgres::{
        barrier::Server,
        rows,
        tx::{Params, TxSettings, in_order},
    },
};

impl Ledger {
    /// Fails unless Postgres answers, has the tables and can commit.
    ///
    /// A role that only reads has to call this regularly. An old primary whose standby was promoted
    /// answers reads as before, and only a commit that hangs makes the role look for the new one.
    pub async fn probe(&self) -> Result<(), Error> {
        self.schema_state().await?;
        self.confirm_primary().await.map(drop)
    }

    /// Fails unless the server in use can commit, which a replaced primary cannot. Returns the time since
    /// which no other server has answered this role, if one ever has.
    pub async fn confirm_primary(&self) -> Result<Option<Instant>, Error> {
        let tx = self.begin_with_reads(TxSettings::QUICK).await?;
        let server = Server::of(&tx).await?;
        if server.is_read_only {
            tx.distrust_server();
            return Err(Error::ReadOnly);
        }
        tx.rollback().await?;
        self.pass_barrier(server).await?;
        Ok(self.hosts.answering.alone_since())
    }

    /// Records that buyers can pay just now. It is a real commit, so it also proves that they can.
    pub async fn heartbeat(&self) -> Result<(), Error> {
        let beat = self.beat().await;
        if let Err(Error::Statement { .. }) = beat {
            // After a switch to a later version, every write is refused.
            self.schema_state().await?;
        }
        beat
    }

    /// The first beat of a new history also starts the wait for its comparison, so that the sale goes on
    /// although no reconciler runs.
    async fn beat(&self) -> Result<(), Error> {
        let gaps: Params =
            &[&deadlines::OUTAGE.as_secs_f64(), &deadlines::LONGEST_GRACE.as_secs_f64()];
        let wait: Params = &[&deadlines::UNATTENDED_LOSS_CHECK.as_secs_f64()];
        let tx = self.begin(TxSettings::QUICK).await?;
        in_order(tx.execute(queries::SERVER_HEARTBEAT, gaps), tx.execute(queries::LOSS_WAIT, wait))
            .await?;
        tx.commit().await
    }

    pub async fn history(&self) -> Result<History, Error> {
        rows::history(rows::only(&self.read(TxSettings::QUICK, queries::SERVER_STATE, &[]).await?)?)
    }
}
