//! The redemptions that a device has begun, and whose yes it has not shown.
//!
//! A redemption gets its reference when the code is checked. The device keeps that until it has shown the yes. So
//! after a lost answer, pressing again and scanning again both repeat the same redemption.

use seckill_domain::redemption::Code;
use sha2::{Digest, Sha256};

use crate::{pages::OWN_REFERENCE, view::fresh_token, visit::Visit};

const COOKIE: &str = "seckill_unfinished";
/// The script puts the reference of a yes here once that is on the screen. Without the script, the next form has it.
const SHOWN: &str = "seckill_shown";
const SECONDS: i64 = 2 * 3_600;
const MOST: usize = 10;

/// Each has a hash of its code, and its reference. The latest is last.
pub(super) struct Unfinished(Vec<(String, String)>);

fn hash(code: &Code) -> String {
    hex::encode(&Sha256::digest(code.expose())[..6])
}

impl Unfinished {
    pub(super) fn of(visit: &Visit) -> Self {
        let shown =
            [visit.cookies.get(SHOWN), visit.posted().map(|typed| typed.get("shown").to_owned())];
        let mut all: Vec<(String, String)> = visit.cookies.open(COOKIE).unwrap_or_default();
        all.retain(|(_, reference)| !shown.iter().flatten().any(|shown| shown == reference));
        Self(all)
    }

    /// That of the code's unfinished redemption, which this begins if there is none.
    pub(super) fn reference(&mut self, code: &Code) -> String {
        let reference =
            self.forget(code).unwrap_or_else(|| format!("{OWN_REFERENCE}{}", &fresh_token()[..12]));
        self.0.push((hash(code), reference.clone()));
        reference
    }

    pub(super) fn forget(&mut self, code: &Code) -> Option<String> {
        let place = self.0.iter().position(|(own, _)| *own == hash(code))?;
        Some(self.0.remove(place).1)
    }

    pub(super) fn keep(&self, visit: &Visit) {
        visit.cookies.seal(COOKIE, &&self.0[self.0.len().saturating_sub(MOST)..], Some(SECONDS));
    }
}
