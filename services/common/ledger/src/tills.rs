//! Paired tills. Only hashes of their secrets are stored.

use std::collections::HashMap;

use seckill_domain::{
    StoreId,
    till::{SecretHash, TIME_TO_PAIR, Till, TillId},
};
use seckill_schema::queries;
use tokio_postgres::Row;

use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, TxSettings},
    },
};

impl Ledger {
    pub async fn create_till(
        &self,
        name: &str,
        store: &StoreId,
        pairing: SecretHash,
    ) -> Result<Till, Error> {
        let params: Params = &[&TillId::generate().0, &name, &store.as_str(), &&pairing.0[..]];
        till(rows::only(&self.write(queries::TILLS_CREATE, params).await?)?)
    }

    /// Oldest first.
    pub async fn till_page(&self, after: Option<TillId>, limit: usize) -> Result<Vec<Till>, Error> {
        let params: Params = &[&after.map(|id| id.0).unwrap_or_default(), &(limit as i64)];
        rows::each(&self.read(TxSettings::QUICK, queries::TILLS_PAGE, params).await?, till)
    }

    /// The tills that these pairing codes still work for.
    pub async fn unpaired_tills(
        &self,
        pairings: &[SecretHash],
    ) -> Result<HashMap<SecretHash, TillId>, Error> {
        let params: Params = &[&column(pairings, |hash| &hash.0[..]), &TIME_TO_PAIR.as_secs_f64()];
        let found = self.read(TxSettings::QUICK, queries::TILLS_UNPAIRED, params).await?;
        rows::each(&found, |row| Ok((hash(row, "pairing_hash")?, TillId(rows::get(row, "id")?))))
    }

    /// `None` if the till has been paired or revoked meanwhile.
    pub async fn pair_till(&self, id: TillId, key: SecretHash) -> Result<Option<Till>, Error> {
        self.write(queries::TILLS_PAIR, &[&id.0, &&key.0[..]]).await?.first().map(till).transpose()
    }

    /// Says whether there is such a till.
    pub async fn revoke_till(&self, id: TillId) -> Result<bool, Error> {
        Ok(!self.write(queries::TILLS_REVOKE, &[&id.0]).await?.is_empty())
    }

    /// The tills that have these keys. It notes that they are in use.
    pub async fn tills_of(&self, keys: &[SecretHash]) -> Result<HashMap<SecretHash, Till>, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let found = tx.query(queries::TILLS_OF_KEYS, &[&column(keys, |key| &key.0[..])]).await?;
        tx.commit_lazily().await?;
        rows::each(&found, |row| Ok((hash(row, "key_hash")?, till(row)?)))
    }
}

fn hash(row: &Row, name: &str) -> Result<SecretHash, Error> {
    let hash = rows::get::<&[u8]>(row, name)?.try_into();
    hash.map(SecretHash).map_err(|_| Error::Inconsistent("a till's hash is malformed"))
}

fn till(row: &Row) -> Result<Till, Error> {
    let id = TillId(rows::get(row, "id")?);
    Ok(Till {
        id,
        user_id: id.user(),
        name: rows::get(row, "name")?,
        store: rows::id(row, "store")?,
        created_at: rows::get(row, "created_at")?,
        paired_at: rows::get(row, "paired_at")?,
        last_used_at: rows::get(row, "last_used_at")?,
        revoked_at: rows::get(row, "revoked_at")?,
    })
}
