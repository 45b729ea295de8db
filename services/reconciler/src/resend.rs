//! Puts reservations that Kafka has lost back into the outbox.
//!
//! A reservation is lost if it is unconfirmed although the outbox and the consumer group have both
//! moved past it. A sweep notes which reservations are open, lets the outbox publish what it can, and
//! waits for the group to pass what the topic held at that point. A stopped or lagging consumer only
//! makes the sweep wait. Rows are read only where the counters still show a gap after that.
//!
//! Each reservation is searched once. One that is unconfirmed is noted as overdue, and from then on
//! is resent on a schedule of its own, so it delays no other. A reservation that became a dead
//! letter looks the same as a lost one. So it is resent too, and is applied once the cause has been
//! fixed.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use seckill_domain::{OrderId, VoucherId};
use seckill_events::{Inspector, Progress};
use seckill_ledger::{BacklogCount, Ledger, Unsettled};
use seckill_telemetry::{Job, metrics};

use crate::Error;

const PAUSE: Duration = Duration::from_secs(1);
const PAGE_ROWS: usize = 2_000;
/// With this many reservations in the outbox, the relay is behind, and the sweep waits for it.
const MOST_UNSENT: usize = 20_000;
/// An outbox with that many events of any kind is read this seldom. They may be stuck on another topic.
const FULL_PAUSE: Duration = Duration::from_secs(60);
/// More than this are read only while Kafka answers, since no sweep can end without it.
const FEW_UNSENT: i64 = 1_000;

pub(crate) struct Resender {
    ledger: Ledger,
    inspector: Inspector,
    backlog: BacklogCount,
    full_since: Option<Instant>,
    sweep: Option<Sweep>,
}

struct Sweep {
    open: Unsettled,
    /// The open reservations that were still in the outbox at the last look. They are not lost.
    unsent: HashSet<OrderId>,
    stage: Stage,
}

enum Stage {
    AwaitingOutbox,
    AwaitingGroup(Progress),
    Searching,
    Resending,
}

impl Resender {
    pub(crate) fn new(ledger: Ledger, inspector: Inspector) -> Self {
        metrics().resent(0);
        Self {
            ledger,
            inspector,
            backlog: BacklogCount::up_to(MOST_UNSENT as i64),
            full_since: None,
            sweep: None,
        }
    }

    /// Moves the sweep on. An error starts it again.
    pub(crate) async fn step(&mut self) -> Result<Duration, Error> {
        self.sweep = match self.sweep.take() {
            None => self.ledger.unsettled().await?.map(|open| Sweep {
                open,
                unsent: HashSet::new(),
                stage: Stage::AwaitingOutbox,
            }),
            Some(mut sweep) => {
                let next = match &sweep.stage {
                    Stage::AwaitingOutbox => self.await_outbox(&mut sweep).await?,
                    Stage::AwaitingGroup(then)
                        if !self.inspector.progress().await?.has_passed(then) =>
                    {
                        Some(sweep.stage)
                    }
                    Stage::AwaitingGroup(_) => {
                        self.is_still_open(&mut sweep.open).await?.then_some(Stage::Searching)
                    }
                    Stage::Searching => Some(self.search_page(&mut sweep.open).await?),
                    Stage::Resending => self.resend_page(&sweep).await?,
                };
                next.map(|stage| Sweep { stage, ..sweep })
            }
        };
        let has_work = |sweep: &Sweep| matches!(sweep.stage, Stage::Searching | Stage::Resending);
        Ok(if self.sweep.as_ref().is_some_and(has_work) { Duration::ZERO } else { PAUSE })
    }

    /// Waits only while the outbox is draining, so a row that is stuck there holds up nothing.
    async fn await_outbox(&mut self, sweep: &mut Sweep) -> Result<Option<Stage>, Error> {
        if !self.is_still_open(&mut sweep.open).await? {
            return Ok(None);
        }
        let waiting = self.ledger.backlog(&mut self.backlog).await?.waiting;
        if waiting < MOST_UNSENT as i64 {
            self.full_since = None;
        } else if self.full_since.get_or_insert_with(Instant::now).elapsed() < FULL_PAUSE {
            return Ok(Some(Stage::AwaitingOutbox));
        } else {
            self.full_since = Some(Instant::now());
        }
        if waiting > FEW_UNSENT {
            self.inspector.progress().await?;
        }
        let unsent =
            self.ledger.unsent_reservations(sweep.open.newest_outbox_id, MOST_UNSENT).await?;
        let is_behind = unsent.len() == MOST_UNSENT;
        let before = std::mem::replace(&mut sweep.unsent, unsent.into_iter().collect());
        let is_draining = !sweep.unsent.is_empty() && sweep.unsent.len() != before.len();
        Ok(Some(match is_behind || is_draining {
            true => Stage::AwaitingOutbox,
            false => Stage::AwaitingGroup(self.inspector.progress().await?),
        }))
    }

    /// Drops the vouchers that the consumer has settled since the sweep began.
    async fn is_still_open(&self, open: &mut Unsettled) -> Result<bool, Error> {
        let now = self.ledger.unsettled().await?.into_iter().flat_map(|now| now.vouchers);
        let settled: HashMap<VoucherId, i64> =
            now.map(|voucher| (voucher.id, voucher.settled_seq)).collect();
        open.vouchers.retain_mut(|voucher| {
            voucher.settled_seq = settled.get(&voucher.id).copied().unwrap_or(voucher.taken);
            voucher.settled_seq < voucher.taken
        });
        Ok(open.has_overdue || !open.vouchers.is_empty())
    }

    async fn search_page(&self, open: &mut Unsettled) -> Result<Stage, Error> {
        let Some(mut voucher) = open.vouchers.pop() else { return Ok(Stage::Resending) };
        let end = voucher.taken.min(voucher.settled_seq + PAGE_ROWS as i64);
        let unconfirmed = self.ledger.unconfirmed(&voucher.id, voucher.settled_seq, end).await?;
        match self.ledger.note_overdue(&voucher.id, end, &unconfirmed, open.at).await {
            // The consumer is waiting for the same lock, and has lost nothing.
            Err(seckill_ledger::Error::Locked(_)) => {}
            noted => {
                noted?;
                voucher.settled_seq = end;
                open.vouchers.extend((end < voucher.taken).then_some(voucher));
            }
        }
        Ok(Stage::Searching)
    }

    async fn resend_page(
        &self,
        Sweep { open, unsent, .. }: &Sweep,
    ) -> Result<Option<Stage>, Error> {
        let overdue = self.ledger.overdue(open.at, PAGE_ROWS).await?;
        let lost = overdue.iter().filter(|it| !it.is_confirmed && !unsent.contains(&it.order));
        let lost: Vec<OrderId> = lost.map(|it| it.order).collect();
        if !lost.is_empty() {
            let job = Job::start("resend reservations");
            let count = self.ledger.resend(&lost, open.at, &job.context()).await?;
            metrics().resent(count);
            if count > 0 {
                tracing::warn!(count, "put unconfirmed reservations back into the outbox");
            }
        }
        self.ledger.postpone_overdue(&overdue).await?;
        Ok((overdue.len() == PAGE_ROWS).then_some(Stage::Resending))
    }
}
