//! Which faults a campaign has, and in what order. `scripts/faults` sets the variables that are read here.

use std::ops::Range;
use std::time::Duration;

use rand::{rngs::StdRng, seq::SliceRandom};

use crate::fault::Fault::{self, *};

/// The most faults that overlap.
const AT_ONCE: usize = 4;
/// These pass within a second, and a long campaign has many more of them.
const QUICK: [Fault; 4] = [CutAtCommit("api"), CutAtCommit("relay"), FlushRedis, HangUp];
const MORE_OF_EACH_QUICK: usize = 21;
/// These take as long as a process needs to start.
const RESTARTS: [Fault; 4] = [Kill("api"), Kill("relay"), Kill("reconciler"), Kill("notifier")];
const MORE_OF_EACH_RESTART: usize = 5;
/// The short campaign has these alone, so that promise 7 has outages to judge.
const ALONE_WHEN_SHORT: [Fault; 2] = [KillRedis, FreezeRedis];

pub struct Plan {
    pub seeds: Range<u64>,
    /// How long each seed gets faults for. Without it, each gets one round.
    pub duration: Option<Duration>,
    /// Keeps the faults whose name has one of these texts in it. Commas stand between them.
    only: String,
    is_long: bool,
}

/// A list of faults, and how many of them may run at once.
pub struct Pass {
    pub faults: Vec<Fault>,
    pub at_once: usize,
}

impl Plan {
    pub fn from_environment() -> Self {
        let text = |name| std::env::var(name).ok().filter(|text| !text.is_empty());
        let number = |name| text(name).map(|text| text.parse::<u64>().unwrap());
        let (first, count) = (number("FAULTS_SEED").unwrap_or(1), number("FAULTS_SEEDS"));
        let minutes = number("FAULTS_MINUTES").filter(|minutes| *minutes > 0);
        let plan = Self {
            seeds: first..first + count.unwrap_or(1),
            duration: minutes.map(Duration::from_mins),
            only: text("FAULTS_ONLY").unwrap_or_default().to_lowercase(),
            is_long: count.is_some() || minutes.is_some(),
        };
        assert!(!plan.seeds.is_empty(), "a campaign needs at least one seed");
        plan
    }

    /// The short campaign runs on a debug build. A full crowd overloads that on a slow machine, and promise 7
    /// would blame the outage for the calls that hear `busy`.
    pub fn shoppers(&self) -> u64 {
        if self.is_long { 32 } else { 16 }
    }

    pub fn has_every_fault(&self) -> bool {
        self.only.is_empty() && self.duration.is_none()
    }

    /// A long round has every kind twice among others, and once alone if it can be timed.
    pub fn round(&self, random: &mut StdRng) -> Vec<Pass> {
        let kinds = Fault::every_kind();
        let passes = if self.is_long {
            let more = [QUICK.repeat(MORE_OF_EACH_QUICK), RESTARTS.repeat(MORE_OF_EACH_RESTART)];
            let crowded = [kinds.clone(), more.concat()].concat();
            let alone = kinds.into_iter().filter(|it| !it.hits_only_webhooks()).collect();
            vec![(crowded.clone(), AT_ONCE), (alone, 1), (crowded, AT_ONCE)]
        } else {
            let (alone, others) = kinds.into_iter().partition(|it| ALONE_WHEN_SHORT.contains(it));
            vec![(alone, 1), (others, AT_ONCE)]
        };
        let pass = |(mut faults, at_once): (Vec<Fault>, usize)| {
            faults.retain(|fault| {
                let name = fault.to_string().to_lowercase();
                self.only.split(',').any(|text| name.contains(text))
            });
            faults.shuffle(random);
            Pass { faults, at_once }
        };
        passes.into_iter().map(pass).collect()
    }
}

#[test]
fn three_long_rounds_have_a_thousand_faults_and_forty_promotions_on_any_machine() {
    use rand::SeedableRng;
    let plan = Plan { seeds: 0..3, duration: None, only: String::new(), is_long: true };
    let passes = plan.seeds.clone().flat_map(|seed| plan.round(&mut StdRng::seed_from_u64(seed)));
    let faults = passes.flat_map(|pass| pass.faults);
    let faults: Vec<_> = faults.filter(|it| !matches!(it, FillDisk | SkewClock(_))).collect();
    assert!(faults.len() >= 1_000, "{}", faults.len());
    assert!(faults.iter().filter(|fault| fault.promotes()).count() >= 40);
}
