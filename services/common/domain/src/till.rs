//! A till that was paired, and so needs no login service.

use std::{fmt, str::FromStr};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{InvalidId, StoreId, UserId, redemption::Code};

/// How long a pairing code works.
pub const TIME_TO_PAIR: SignedDuration = SignedDuration::from_mins(15);
/// It tells a key from a JWT, and lets a scanner of leaked secrets know one.
const KEY_PREFIX: &str = "seckill_till_";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct TillId(pub Uuid);

impl TillId {
    pub fn generate() -> Self {
        Self(Uuid::now_v7())
    }

    /// The name under which the till acts.
    pub fn user(self) -> UserId {
        format!("till:{self}").parse().expect("it is short and has no control characters")
    }
}

impl FromStr for TillId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        text.parse().map(Self).map_err(|_| InvalidId::Till)
    }
}

impl fmt::Display for TillId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A device that can redeem codes for one store.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Till {
    #[schema(value_type = String, format = "uuid")]
    pub id: TillId,
    /// What the journal, histories and events call it.
    #[schema(value_type = String)]
    pub user_id: UserId,
    #[schema(example = "Front desk")]
    pub name: String,
    #[schema(value_type = String, example = "bund")]
    pub store: StoreId,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// Null until its pairing code is used.
    #[schema(value_type = Option<String>, format = DateTime, required)]
    pub paired_at: Option<Timestamp>,
    /// Its latest request, to within 10 s. Null if it has made none.
    #[schema(value_type = Option<String>, format = DateTime, required)]
    pub last_used_at: Option<Timestamp>,
    /// Null unless it was revoked.
    #[schema(value_type = Option<String>, format = DateTime, required)]
    pub revoked_at: Option<Timestamp>,
}

/// Stands for a key or a pairing code. Both are random, so a plain hash cannot be searched.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SecretHash(pub [u8; 32]);

impl SecretHash {
    /// `None` if the token is not meant as a till's key.
    pub fn of_key(token: &str) -> Option<Self> {
        token.starts_with(KEY_PREFIX).then(|| Self::of(token))
    }

    pub fn of_pairing_code(code: &Code) -> Self {
        Self::of(code.expose())
    }

    fn of(secret: &str) -> Self {
        Self(Sha256::digest(secret).into())
    }
}

/// A key of 256 random bits, and its hash.
pub fn new_key() -> (String, SecretHash) {
    let key = format!("{KEY_PREFIX}{}", hex::encode(rand::random::<[u8; 32]>()));
    let hash = SecretHash::of(&key);
    (key, hash)
}
