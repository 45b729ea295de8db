//! Finds the till that a key belongs to.

use std::time::Instant;

use moka::sync::Cache;
use seckill_domain::till::{SecretHash, Till};
use seckill_ledger::Ledger;

use super::{
    Account, Guesses, Login,
    blocks::{MAX_CALLERS, QUERY_GAP, TRUST},
    caller::STORE_SCOPE,
};
use crate::{
    lookup::Lookup,
    problem::{Code, Problem},
    workers::Workers,
};

pub(crate) struct Tills {
    /// Each with the time at which its key was last known to work.
    known: Cache<SecretHash, (Account, Instant)>,
    stored: Lookup<SecretHash, Till>,
    /// Those who pair have no name yet, so they share one allowance.
    pub pairings: Guesses<()>,
}

impl Tills {
    pub(crate) fn start(ledger: Ledger, workers: &mut Workers) -> Self {
        let read = async |ledger: Ledger, keys: Vec<SecretHash>| ledger.tills_of(&keys).await;
        Self {
            known: Cache::builder().max_capacity(MAX_CALLERS).time_to_live(TRUST).build(),
            stored: Lookup::start(workers, "read_tills", ledger, QUERY_GAP, read),
            pairings: Guesses::new(),
        }
    }

    /// It fails if Postgres cannot be asked, so an outage brings no revoked key back.
    pub(super) async fn account_of(&self, key: SecretHash) -> Result<Account, Problem> {
        if let Some((account, _)) = self.known.get(&key).filter(|(_, at)| at.elapsed() < TRUST) {
            return Ok(account);
        }
        let asked_at = Instant::now();
        let unknown =
            || Code::Unauthenticated.because("no till has this key, or the till was revoked");
        let till = self.stored.get(key).await?.ok_or_else(unknown)?;
        let scopes =
            ["seckill:redeem", &format!("{STORE_SCOPE}{}", till.store)].into_iter().collect();
        let account = Account { login: Login::Staff, user: till.user_id, scopes };
        self.known.insert(key, (account.clone(), asked_at));
        Ok(account)
    }

    /// Lets a revocation that this api has just stored take effect here at once.
    pub(crate) fn forget(&self) {
        self.known.invalidate_all();
    }
}
