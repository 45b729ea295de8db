//! Remembers the tokens that a public key has verified, since a buyer who retries sends the same one.

use jiff::Timestamp;
use moka::{policy::EvictionPolicy, sync::Cache};
use sha2::{Digest, Sha256};

use super::claims::Claims;

/// Room for about 100,000 tokens. When it is full, the least recently used one is dropped.
const MOST_BYTES: u64 = 32 << 20;
/// What an entry takes beside its user and its scopes.
const ENTRY_BYTES: usize = 300;

/// Stands for a token, so that none is kept in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub(super) fn of(token: &str) -> Self {
        Self(Sha256::digest(token).into())
    }
}

pub(super) struct Verified(Cache<Fingerprint, Claims>);

impl Default for Verified {
    fn default() -> Self {
        let weigh = |_: &Fingerprint, Claims { account, .. }: &Claims| {
            (ENTRY_BYTES + account.user.as_str().len() + account.scopes.as_lines().len()) as u32
        };
        let cache = Cache::builder().max_capacity(MOST_BYTES).weigher(weigh);
        Self(cache.eviction_policy(EvictionPolicy::lru()).build())
    }
}

impl Verified {
    pub(super) fn add(&self, token: Fingerprint, claims: &Claims) {
        self.0.insert(token, claims.clone());
    }

    /// Gives nothing for a token that has expired since.
    pub(super) fn claims_of(&self, token: &Fingerprint) -> Option<Claims> {
        self.0.get(token).filter(|claims| Timestamp::now().as_second() < claims.expires_at)
    }
}
