//! Recognises a person by claims of their token, such as a phone number, and keeps none of the values.

use std::{fmt, sync::Arc};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use uuid::Uuid;

use crate::Voucher;

/// The most claims in a voucher's `one_per`.
pub const MAX_CLAIMS: usize = 3;

type Reader = dyn Fn(&[String]) -> Vec<Option<String>> + Send + Sync;

/// What a request says of who its buyer is. It can be neither serialised nor printed, and it is read
/// only for a voucher that has `one_per`.
#[derive(Clone, Default)]
pub struct Identity(Option<Arc<Reader>>);

impl Identity {
    /// `read` is given the names of claims, and returns the value of each that counts.
    pub fn new(read: impl Fn(&[String]) -> Vec<Option<String>> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(read)))
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Identity(hidden)")
    }
}

/// Stands for the value of one claim, in one voucher or one group. Elsewhere the same value has another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PersonHash(pub Uuid);

/// A buyer as a voucher's `one_per` sees them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Person {
    pub hashes: Vec<PersonHash>,
    /// The first claim that the voucher asks for and the request lacks.
    pub missing: Option<String>,
}

#[cfg(test)]
impl Person {
    /// No limit on persons stops it.
    pub(crate) const NOT_ASKED: &Self = &Self { hashes: Vec::new(), missing: None };
}

/// The key of the hashes.
pub struct PersonKey(Hmac<Sha256>);

impl PersonKey {
    pub fn new(key: &str) -> Self {
        Self(Hmac::new_from_slice(key.as_bytes()).expect("an HMAC takes a key of any length"))
    }

    pub fn recognise(&self, voucher: &Voucher, identity: &Identity) -> Person {
        let (claims, mut person) = (&voucher.terms.one_per, Person::default());
        let read = identity.0.as_ref().filter(|_| !claims.is_empty());
        let mut values = read.map(|read| read(claims)).unwrap_or_default().into_iter();
        let scope = match &voucher.terms.group {
            Some(group) => ["group", group.as_str()],
            None => ["voucher", voucher.id.as_str()],
        };
        for claim in claims {
            // The detour through capitals gives letters such as the two small sigmas one form.
            let value = values.next().flatten().unwrap_or_default();
            let value = value.trim().to_uppercase().to_lowercase();
            if value.is_empty() {
                return Person { hashes: Vec::new(), missing: Some(claim.clone()) };
            }
            // Only the last part can hold a line break, so the text has one reading.
            let text = [scope[0], scope[1], claim, &value].join("\n");
            let hash: [u8; 32] = self.0.clone().chain_update(text).finalize().into_bytes().into();
            let half = *hash.first_chunk().expect("it has 32");
            person.hashes.push(PersonHash(Uuid::from_bytes(half)));
        }
        person
    }
}
