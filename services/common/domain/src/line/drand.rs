//! drand, a public source of randomness. Each round of a chain is a signature that nobody knows before
//! the round is due, and that anyone can check afterwards. A round has exactly one valid signature.

use std::{fmt, str::FromStr};

use blst::{
    BLST_ERROR,
    min_sig::{PublicKey, Signature},
};
use hex::FromHex;
use jiff::Timestamp;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::Terms;

/// The `seed_source` with which a shop asks for a round.
pub const DRAND: &str = "drand";
/// A draw's round is due at least this long after its entries have closed.
const MARGIN_SECONDS: i64 = 60;
/// What the scheme `bls-unchained-g1-rfc9380` signs under.
const DOMAIN: &[u8] = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";
const SCHEME: &str = "bls-unchained-g1-rfc9380";

const QUICKNET_HASH: &str = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";
const QUICKNET_KEY: &str = "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c\
                            8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb\
                            5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a";

/// A chain whose rounds are trusted. The default is quicknet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chain {
    hash: [u8; 32],
    public_key: [u8; 96],
    /// When round 1 was due, in seconds since 1970.
    genesis: i64,
    period_seconds: i64,
}

impl Default for Chain {
    fn default() -> Self {
        Self {
            hash: FromHex::from_hex(QUICKNET_HASH).expect("it is hex"),
            public_key: FromHex::from_hex(QUICKNET_KEY).expect("it is hex"),
            genesis: 1_692_803_367,
            period_seconds: 3,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidChain {
    #[error("expected the JSON that a drand relay gives at /CHAIN_HASH/info: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the chain must have the scheme {SCHEME}, as quicknet does")]
    Scheme,
    #[error("the chain's {0} is not valid")]
    Field(&'static str),
    #[error("the chain has quicknet's hash, but not quicknet's key and times")]
    FalseQuicknet,
}

impl FromStr for Chain {
    type Err = InvalidChain;

    fn from_str(json: &str) -> Result<Self, InvalidChain> {
        #[derive(Deserialize)]
        struct Info {
            hash: String,
            public_key: String,
            genesis_time: u32,
            period: std::num::NonZeroU32,
            #[serde(rename = "schemeID")]
            scheme: String,
        }
        let info: Info = serde_json::from_str(json)?;
        if info.scheme != SCHEME {
            return Err(InvalidChain::Scheme);
        }
        let key = <[u8; 96]>::from_hex(info.public_key).ok();
        let key = key.filter(|key| PublicKey::key_validate(key).is_ok());
        let chain = Self {
            hash: FromHex::from_hex(info.hash).map_err(|_| InvalidChain::Field("hash"))?,
            public_key: key.ok_or(InvalidChain::Field("public_key"))?,
            genesis: info.genesis_time.into(),
            period_seconds: info.period.get().into(),
        };
        let is_false = chain.hash == Self::default().hash && chain != Self::default();
        if is_false { Err(InvalidChain::FalseQuicknet) } else { Ok(chain) }
    }
}

/// One round of one chain. As a `seed_source`, it is `drand:CHAIN_HASH:ROUND`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Round {
    chain: [u8; 32],
    pub number: u64,
}

impl Round {
    /// The round that a `seed_source` names, if it names one.
    pub fn named_by(source: &str) -> Option<Self> {
        let source = source.trim().to_ascii_lowercase();
        let (chain, number) = source.strip_prefix("drand:")?.split_once(':')?;
        Some(Self { chain: FromHex::from_hex(chain).ok()?, number: number.parse().ok()? })
    }

    pub fn chain_hash(&self) -> String {
        hex::encode(self.chain)
    }
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{DRAND}:{}:{}", self.chain_hash(), self.number)
    }
}

impl Terms {
    /// The round that seeds the draw, if one does.
    pub fn round(&self) -> Option<Round> {
        Round::named_by(self.seed_source.as_deref()?)
    }
}

/// A round with its true signature. Only [`Chain::verify`] makes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SignedRound {
    round: Round,
    signature: String,
    seed: String,
}

impl SignedRound {
    pub fn round(&self) -> Round {
        self.round
    }

    /// In lower-case hex.
    pub fn signature(&self) -> &str {
        &self.signature
    }

    /// The SHA-256 of the signature's bytes, in lower-case hex.
    pub fn seed(&self) -> &str {
        &self.seed
    }
}

/// Why a signature does not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum BadSignature {
    #[error("the round is of another drand chain than the one that is trusted")]
    OtherChain,
    #[error("a round's signature is 96 hex digits")]
    Malformed,
    #[error("the signature is not that of round {0}")]
    False(u64),
}

impl Chain {
    /// The first round that is due a minute or more after `starts_at`.
    pub fn round_for(&self, starts_at: Timestamp) -> Round {
        let start = starts_at.as_second() + i64::from(starts_at.subsec_nanosecond() > 0);
        let age = (start + MARGIN_SECONDS - self.genesis).max(0).unsigned_abs();
        Round { chain: self.hash, number: age.div_ceil(self.period_seconds.unsigned_abs()) + 1 }
    }

    /// `None` if the round is of another chain, or will never come.
    pub fn due_at(&self, round: Round) -> Option<Timestamp> {
        let earlier = i64::try_from(round.number.checked_sub(1)?).ok()?;
        let second = earlier.checked_mul(self.period_seconds)?.checked_add(self.genesis)?;
        Timestamp::from_second(second).ok().filter(|_| round.chain == self.hash)
    }

    /// Checks a signature, given in hex.
    pub fn verify(&self, round: Round, signature: &str) -> Result<SignedRound, BadSignature> {
        if round.chain != self.hash {
            return Err(BadSignature::OtherChain);
        }
        let bytes = <[u8; 48]>::from_hex(signature.trim()).map_err(|_| BadSignature::Malformed)?;
        let message = Sha256::digest(round.number.to_be_bytes());
        let points =
            Signature::uncompress(&bytes).ok().zip(PublicKey::uncompress(&self.public_key).ok());
        let verdict = points
            .map(|(signature, key)| signature.verify(true, &message, DOMAIN, &[], &key, true));
        if verdict != Some(BLST_ERROR::BLST_SUCCESS) {
            return Err(BadSignature::False(round.number));
        }
        let seed = hex::encode(Sha256::digest(bytes));
        Ok(SignedRound { round, signature: hex::encode(bytes), seed })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ROUND_123: &str = "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486d591aa9d43765482\
                             e26cd02df835d3546d23c4b13e0dfc92";

    fn round(number: u64) -> Round {
        Round::named_by(&format!("drand:{QUICKNET_HASH}:{number}")).unwrap()
    }

    #[test]
    fn the_real_round_123_verifies_and_its_signature_is_refused_for_round_124() {
        let quicknet = Chain::default();
        let signed = quicknet.verify(round(123), &ROUND_123.to_uppercase()).unwrap();
        assert_eq!(signed.signature(), ROUND_123);
        assert_eq!(
            signed.seed(),
            "fb8f7bc29bf24db51871ec8c79f3a1e4bd0557bc0dfcee9ed1d924e69d1c60dc"
        );
        assert_eq!(quicknet.verify(round(124), ROUND_123), Err(BadSignature::False(124)));

        let infinity = format!("c{}", "0".repeat(95));
        for forged in [infinity, "f".repeat(96), ROUND_123.replacen('b', "9", 1)] {
            assert_eq!(quicknet.verify(round(123), &forged), Err(BadSignature::False(123)));
        }
        assert_eq!(quicknet.verify(round(123), &ROUND_123[2..]), Err(BadSignature::Malformed));
        let foreign = Round { chain: [7; 32], number: 123 };
        assert_eq!(quicknet.verify(foreign, ROUND_123), Err(BadSignature::OtherChain));
    }

    #[test]
    fn a_draw_gets_the_first_round_that_is_due_a_minute_after_its_start() {
        let quicknet = Chain::default();
        let due = quicknet.due_at(round(123)).unwrap();
        assert_eq!(due.as_second(), 1_692_803_367 + 3 * 122);
        for (micros_before, number) in
            [(63_000_000, 122), (62_999_999, 123), (60_000_000, 123), (59_999_999, 124)]
        {
            let start = due - jiff::SignedDuration::from_micros(micros_before);
            assert_eq!(quicknet.round_for(start), round(number));
        }
        assert_eq!([0, u64::MAX].map(|number| quicknet.due_at(round(number))), [None, None]);
    }

    #[test]
    fn a_chain_is_read_from_its_info_and_cannot_pass_for_quicknet() {
        let read = |field: &str, value| {
            let mut info = json!({ "hash": QUICKNET_HASH, "public_key": QUICKNET_KEY, "period": 3,
                                   "genesis_time": 1_692_803_367, "schemeID": SCHEME });
            info[field] = value;
            info.to_string().parse::<Chain>().map_err(|error| error.to_string())
        };
        assert_eq!(read("groupHash", json!("unused")), Ok(Chain::default()));
        for (field, value, cause) in [
            ("genesis_time", json!(1), "quicknet's hash"),
            ("period", json!(0), "nonzero"),
            ("public_key", json!("00".repeat(96)), "public_key"),
            ("schemeID", json!("pedersen-bls-chained"), "scheme"),
        ] {
            assert!(read(field, value).unwrap_err().contains(cause), "{field}");
        }
    }
}
