//! The list of blocked users. The writer reads it in the transaction that admits.

use jiff::Timestamp;
use seckill_domain::{Stops, UserId};
use seckill_schema::queries;
use tokio_postgres::Row;

use crate::{
    Error, Ledger,
    postgres::{rows, tx::TxSettings},
};

#[derive(Debug, Clone)]
pub struct Block {
    pub user: UserId,
    pub until: Option<Timestamp>,
    pub reason: Option<String>,
    /// `None` stops both buying and powers.
    pub stops: Option<Stops>,
    pub created_at: Timestamp,
}

impl Ledger {
    /// Blocks a user, replacing any earlier block. `None` if `stops` would lift a part of a block in
    /// force, which may be meant for another login's user of this id.
    pub async fn block(
        &self,
        user: &UserId,
        until: Option<Timestamp>,
        reason: Option<&str>,
        stops: Option<Stops>,
    ) -> Result<Option<Block>, Error> {
        let stops = stops.map(<&str>::from);
        let stored =
            self.write(queries::BLOCKS_PUT, &[&user.as_str(), &until, &reason, &stops]).await?;
        stored.first().map(block).transpose()
    }

    /// Those of the users who may not act as staff, as a till or for buyers.
    pub async fn without_powers(&self, users: &[UserId]) -> Result<Vec<UserId>, Error> {
        let users = rows::column(users, UserId::as_str);
        let found = self.read(TxSettings::QUICK, queries::BLOCKS_WITHOUT_POWERS, &[&users]).await?;
        rows::each(&found, |row| rows::id(row, "user_id"))
    }

    pub(crate) async fn block_on(&self, user: &UserId) -> Result<Option<Block>, Error> {
        let found =
            self.read(TxSettings::QUICK, queries::BLOCKS_OF_USER, &[&user.as_str()]).await?;
        found.first().map(block).transpose()
    }

    pub async fn unblock(&self, user: &UserId) -> Result<(), Error> {
        self.write(queries::BLOCKS_DELETE, &[&user.as_str()]).await.map(drop)
    }

    /// Deletes up to `limit` blocks that have ended, so that no list passes over them. Returns how many.
    pub async fn delete_ended_blocks(&self, limit: u64) -> Result<u64, Error> {
        self.tidy(queries::BLOCKS_DELETE_ENDED, limit).await
    }

    /// The blocks in force, in order of user id.
    pub async fn block_page(
        &self,
        after: Option<&UserId>,
        limit: usize,
    ) -> Result<Vec<Block>, Error> {
        let after = after.map_or("", UserId::as_str);
        let found =
            self.read(TxSettings::BROWSE, queries::BLOCKS_PAGE, &[&after, &(limit as i64)]).await?;
        rows::each(&found, block)
    }
}

fn block(row: &Row) -> Result<Block, Error> {
    Ok(Block {
        user: rows::id(row, "user_id")?,
        until: rows::get(row, "until")?,
        reason: rows::get(row, "reason")?,
        stops: rows::id_or_null(row, "stops")?,
        created_at: rows::get(row, "created_at")?,
    })
}
