//! Finds the till that a key or a pairing code belongs to.

use std::time::Instant;

use moka::sync::Cache;
use seckill_domain::{
    redemption,
    till::{SecretHash, Till, TillId},
};
use seckill_ledger::Ledger;

use super::{
    Account, Guesses, Login,
    blocks::{MAX_CALLERS, QUERY_GAP, TRUST},
    caller::STORE_SCOPE,
};
use crate::{
    lookup::Lookup,
    problem::{Code, Problem},
    request,
    workers::Workers,
};

pub(crate) struct Tills {
    /// Each with the time at which its key was last known to work.
    known: Cache<SecretHash, (Account, Instant)>,
    stored: Lookup<SecretHash, Till>,
    unpaired: Lookup<SecretHash, TillId>,
    /// Those who pair have no name yet, so guesses are counted by how they begin. A stranger then
    /// cannot lock out a code that they have not seen.
    guesses: Guesses<String>,
}

impl Tills {
    pub(crate) fn start(ledger: Ledger, for_anyone: Ledger, workers: &mut Workers) -> Self {
        let read = async |ledger: Ledger, keys: Vec<SecretHash>| ledger.tills_of(&keys).await;
        let unpaired =
            async |ledger: Ledger, codes: Vec<SecretHash>| ledger.unpaired_tills(&codes).await;
        Self {
            known: Cache::builder().max_capacity(MAX_CALLERS).time_to_live(TRUST).build(),
            stored: Lookup::start(workers, "read_tills", ledger, QUERY_GAP, read),
            unpaired: Lookup::start(workers, "read_pairings", for_anyone, QUERY_GAP, unpaired),
            guesses: Guesses::new(),
        }
    }

    /// It fails if Postgres cannot be asked, so an outage brings no revoked key back.
    pub(super) async fn account_of(&self, key: SecretHash) -> Result<Account, Problem> {
        if let Some((account, _)) = self.known.get(&key).filter(|(_, at)| at.elapsed() < TRUST) {
            return Ok(account);
        }
        let asked_at = Instant::now();
        let unknown = || {
            request::note_absence();
            Code::Unauthenticated.because("no till has this key, or the till was revoked")
        };
        let till = self.stored.get(key).await?.ok_or_else(unknown)?;
        let scopes =
            ["seckill:redeem", &format!("{STORE_SCOPE}{}", till.store)].into_iter().collect();
        let account = Account { login: Login::Staff, user: till.user_id, scopes };
        self.known.insert(key, (account.clone(), asked_at));
        Ok(account)
    }

    /// The till that a pairing code still works for.
    pub(crate) async fn awaiting(&self, typed: &str) -> Result<Option<TillId>, Problem> {
        if let Some(code) = redemption::Code::read(typed) {
            let find = async { Ok(self.unpaired.get(SecretHash::of_pairing_code(&code)).await?) };
            let found = self.guesses.check(&code.expose()[..4].to_owned(), find).await?;
            if found.is_some() {
                return Ok(found);
            }
        }
        // All wrong codes share one more allowance, however they begin.
        self.guesses.check(&String::new(), async { Ok(None) }).await
    }

    /// Lets a revocation that this api has just stored take effect here at once.
    pub(crate) fn forget(&self) {
        self.known.invalidate_all();
    }
}
