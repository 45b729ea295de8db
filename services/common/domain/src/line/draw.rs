//! The draw: an order of tickets that is fixed beforehand, and that anyone can recompute afterwards.
//!
//! The commitment is the SHA-256 of `SECRET:SEED_SOURCE`. Tickets are ranked by the SHA-256 of
//! `SECRET:SEED:TICKET`, lowest first.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::{DrawStage, LineKind, drand::SignedRound};
use crate::Voucher;

/// Ranking takes 20 bytes of memory for each ticket.
pub const MAX_TICKETS: i64 = 10_000_000;

/// A draw's secret. It can be neither serialised nor printed, so it leaves only by [`Secret::reveal`].
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(hidden)")
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a secret is 64 lower-case hex digits")]
pub struct InvalidSecret;

impl std::str::FromStr for Secret {
    type Err = InvalidSecret;

    /// The length is fixed, so that the hashed text can be split into a secret and a seed in only
    /// one way.
    fn from_str(text: &str) -> Result<Self, InvalidSecret> {
        let is_hex = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if is_hex && text.len() == 64 { Ok(Self(text.into())) } else { Err(InvalidSecret) }
    }
}

impl Secret {
    pub fn generate() -> Self {
        Self(hex::encode(rand::random::<[u8; 32]>()))
    }

    /// For the database, and for the record of a draw that has been made.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub fn commitment(&self, seed_source: Option<&str>) -> String {
        hex::encode(Sha256::digest(format!("{}:{}", self.0, seed_source.unwrap_or_default())))
    }

    /// The tickets from 1 to `tickets`, by their rank.
    pub fn rank(&self, seed: &str, tickets: i32) -> Vec<i32> {
        let start = Sha256::new_with_prefix(format!("{}:{seed}:", self.0));
        let digest = |ticket: i32| -> [u8; 32] {
            start.clone().chain_update(ticket.to_string()).finalize().into()
        };
        // A digest's first 12 bytes nearly always decide, so the rest is not kept.
        let head = |ticket| -> [u8; 12] { *digest(ticket).first_chunk().expect("it has 32") };
        let mut order: Vec<_> = (1..=tickets).map(|ticket| (head(ticket), ticket)).collect();
        order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| digest(a.1).cmp(&digest(b.1))));
        order.into_iter().map(|(_, ticket)| ticket).collect()
    }
}

/// The rank of each ticket, given the ticket of each rank.
pub fn ranks_by_ticket(order: &[i32]) -> Vec<i32> {
    let mut ranks = vec![0; order.len()];
    for (ticket, rank) in order.iter().zip(1..) {
        ranks[*ticket as usize - 1] = rank;
    }
    ranks
}

/// The public record of a draw. It holds no personal data.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = Draw)]
pub struct Record {
    /// The hex SHA-256 of `SECRET:SEED_SOURCE`.
    pub commitment: String,
    /// Names the public number that the draw waits for. Without one, the seed is empty.
    #[schema(required)]
    pub seed_source: Option<String>,
    /// Tickets are numbered from 1 to this. Each was given out before `starts_at`.
    pub tickets: i64,
    /// Null until the draw, as are `seed` and `drawn_at`.
    #[schema(required)]
    pub secret: Option<String>,
    #[schema(required)]
    pub seed: Option<String>,
    /// The signature of the drand round that `seed_source` names, in hex. The seed is its SHA-256. Null
    /// until the draw, and for any other draw.
    #[schema(required)]
    pub signature: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime, required)]
    pub drawn_at: Option<Timestamp>,
}

impl Record {
    /// The secret and the seed, or `None` until the draw is made. The error is what is false about the record.
    pub fn revealed(&self) -> Result<Option<(Secret, &str)>, &'static str> {
        let (Some(secret), Some(seed)) = (&self.secret, &self.seed) else { return Ok(None) };
        let secret: Secret =
            secret.parse().map_err(|_| "its secret is not 64 lower-case hex digits")?;
        let source = self.seed_source.as_deref().filter(|source| !source.is_empty());
        if secret.commitment(source) != self.commitment {
            Err("its secret and its seed_source do not give its commitment")
        } else if source.is_none() != seed.is_empty() {
            Err("a draw has a seed if it names a seed_source, and otherwise none")
        } else if !(0..=MAX_TICKETS).contains(&self.tickets) {
            Err("no draw has that number of tickets")
        } else {
            Ok(Some((secret, seed)))
        }
    }
}

/// What a draw with a `seed_source` waits for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Seed {
    /// Whatever an admin says that the public number is.
    Text(String),
    Round(SignedRound),
}

impl Seed {
    fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Round(round) => round.seed(),
        }
    }

    pub fn signed_round(&self) -> Option<&SignedRound> {
        match self {
            Self::Text(_) => None,
            Self::Round(round) => Some(round),
        }
    }
}

/// Why a draw was not made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DrawRefusal {
    NotFound,
    NoDraw,
    NotStarted {
        starts_at: Timestamp,
    },
    Halted,
    Cancelled,
    NeedsSeed,
    TakesNoSeed,
    HasAnotherSeed,
    /// Text was given for a draw that drand seeds, or a round for a draw that does not name it.
    WrongSource,
}

/// The seed to draw with, given the one that is stored and the one that the caller brings.
pub fn seed_for<'a>(
    voucher: &Voucher,
    stored: Option<&'a str>,
    given: Option<&'a Seed>,
) -> Result<&'a str, DrawRefusal> {
    let Voucher { terms, line, .. } = voucher;
    let round = given.and_then(Seed::signed_round).map(SignedRound::round);
    let given = given.map(Seed::text);
    match (stored, given, voucher.coming_start()) {
        _ if terms.line != LineKind::Draw => Err(DrawRefusal::NoDraw),
        (_, Some(_), _) if terms.seed_source.is_none() => Err(DrawRefusal::TakesNoSeed),
        (_, Some(_), _) if terms.round() != round => Err(DrawRefusal::WrongSource),
        (Some(stored), Some(given), _) if stored != given => Err(DrawRefusal::HasAnotherSeed),
        (Some(stored), ..) if line.stage != DrawStage::Open => Ok(stored),
        (_, Some(_), _) if voucher.is_cancelled() => Err(DrawRefusal::Cancelled),
        (_, _, Some(starts_at)) => Err(DrawRefusal::NotStarted { starts_at }),
        _ if voucher.shop.is_halted => Err(DrawRefusal::Halted),
        (_, None, _) if terms.seed_source.is_some() => Err(DrawRefusal::NeedsSeed),
        _ => Ok(given.unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secret(number: u32) -> Secret {
        hex::encode(Sha256::digest(number.to_string())).parse().unwrap()
    }

    #[test]
    fn tickets_are_ranked_by_their_whole_digest() {
        let secret = secret(1);
        let mut expected: Vec<i32> = (1..=2_000).collect();
        expected.sort_by_key(|ticket| {
            hex::encode(Sha256::digest(format!("{}:种子:{ticket}", secret.reveal())))
        });
        assert_eq!(secret.rank("种子", 2_000), expected);
        let ranks = ranks_by_ticket(&expected);
        assert_eq!(ranks[expected[1_233] as usize - 1], 1_234);
    }

    #[test]
    fn a_secret_does_not_print() {
        assert_eq!(format!("{:?}", Some(Secret::generate())), "Some(Secret(hidden))");
        assert!(Secret::generate().reveal().parse::<Secret>().is_ok());
        assert_ne!(Secret::generate(), Secret::generate());
    }

    /// Pearson's statistic for the table of how often each ticket got each rank.
    fn dependence(mut draw: impl FnMut(u32) -> Vec<i32>) -> f64 {
        const DRAWS: u32 = 6_000;
        let mut table = [[0.0_f64; 12]; 12];
        for number in 0..DRAWS {
            for (rank, ticket) in draw(number).into_iter().enumerate() {
                table[ticket as usize - 1][rank] += 1.0;
            }
        }
        let expected = f64::from(DRAWS) / 12.0;
        table.iter().flatten().map(|seen| (seen - expected).powi(2) / expected).sum()
    }

    #[test]
    fn a_tickets_number_says_nothing_about_its_rank() {
        // For fair permutations of 12 it averages 132, and exceeds this about once in 1,000 runs.
        const LIMIT: f64 = 191.0;
        assert!(dependence(|number| secret(number).rank("", 12)) < LIMIT);
        assert!(dependence(|number| secret(0).rank(&number.to_string(), 12)) < LIMIT);

        let favours_the_first = |number| {
            let mut order = secret(number).rank("", 12);
            if number % 20 == 0 {
                order.sort_by_key(|ticket| *ticket != 1);
            }
            order
        };
        assert!(dependence(favours_the_first) > LIMIT, "the test would miss a bias");
    }
}
