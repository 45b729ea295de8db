//! Holds back an answer that something does not exist, until it is sure that the primary said so.
//!
//! A primary that has been replaced still answers reads, and lacks all that was stored since. Callers take
//! such an answer as final: a back end would give up a payment, and a till would turn a buyer away.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use seckill_ledger::Ledger;

use crate::{lookup::Lookup, problem::Code, workers::Workers};

/// All requests share one check, so a flood of made-up ids causes no more barriers than this allows.
const CHECK_GAP: Duration = Duration::from_millis(20);

pub(crate) struct Absence(Lookup<(), Instant>);

impl Absence {
    pub(crate) fn start(ledger: Ledger, workers: &mut Workers) -> Self {
        let check = async |ledger: Ledger, _| {
            let alone_since = ledger.confirm_primary().await?;
            Ok(HashMap::from_iter(alone_since.map(|since| ((), since))))
        };
        Self(Lookup::start(workers, "confirm_primary", ledger, CHECK_GAP, check))
    }

    /// Fails unless everything that was read since `began` came from a server that is still the primary.
    pub(crate) async fn confirm(&self, began: Instant) -> Result<(), Code> {
        if self.0.get(()).await? < Some(began) { Ok(()) } else { Err(Code::Busy) }
    }
}
