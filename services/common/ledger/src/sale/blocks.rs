//! The list of buyers who may not buy. The writer reads it in the transaction that admits.

use jiff::Timestamp;
use seckill_domain::UserId;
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
    pub created_at: Timestamp,
}

impl Ledger {
    /// Blocks a buyer, replacing any earlier block.
    pub async fn block(
        &self,
        user: &UserId,
        until: Option<Timestamp>,
        reason: Option<&str>,
    ) -> Result<Block, Error> {
        block(rows::only(
            &self.write(queries::BLOCKS_PUT, &[&user.as_str(), &until, &reason]).await?,
        )?)
    }

    pub async fn unblock(&self, user: &UserId) -> Result<(), Error> {
        self.write(queries::BLOCKS_DELETE, &[&user.as_str()]).await.map(drop)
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
        created_at: rows::get(row, "created_at")?,
    })
}
