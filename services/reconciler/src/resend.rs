//! Puts reservations that Kafka has lost back into the outbox.
//!
//! A reservation is lost if it is unconfirmed although the outbox and the consumer group have both
//! moved past it. A sweep notes which reservations are open, waits for the outbox to publish them,
//! then waits for the group to pass what the topic held at that point. A stopped or lagging consumer
//! only makes the sweep wait. Rows are read only where the counters still show a gap after that.
//! A reservation that became a dead letter looks the same, so it is applied once its cause is mended.

use std::{collections::HashMap, time::Duration};

use seckill_domain::VoucherId;
use seckill_events::{Inspector, Progress};
use seckill_ledger::{Ledger, Unsettled, UnsettledVoucher};
use seckill_telemetry::{Job, metrics};

use crate::Error;

const PAUSE: Duration = Duration::from_secs(1);
const PAGE_SEQS: i64 = 2_000;

pub(crate) struct Resender {
    ledger: Ledger,
    inspector: Inspector,
    sweep: Sweep,
}

#[derive(Default)]
enum Sweep {
    #[default]
    Idle,
    AwaitingOutbox(Unsettled),
    AwaitingGroup(Unsettled, Progress),
    Searching(Unsettled, Search),
}

/// How far the search of the last voucher in the list has got.
#[derive(Default)]
struct Search {
    after: Option<i64>,
    found_any: bool,
}

impl Resender {
    pub(crate) fn new(ledger: Ledger, inspector: Inspector) -> Self {
        metrics().resent(0);
        Self { ledger, inspector, sweep: Sweep::Idle }
    }

    /// Moves the sweep on. An error starts it again.
    pub(crate) async fn step(&mut self) -> Result<Duration, Error> {
        self.sweep = match std::mem::take(&mut self.sweep) {
            Sweep::Idle => {
                self.ledger.unsettled().await?.map_or(Sweep::Idle, Sweep::AwaitingOutbox)
            }
            Sweep::AwaitingOutbox(open) => match self.still_open(open).await? {
                None => Sweep::Idle,
                Some(open)
                    if self.ledger.outbox_has_reservation_up_to(open.newest_outbox_id).await? =>
                {
                    Sweep::AwaitingOutbox(open)
                }
                Some(open) => Sweep::AwaitingGroup(open, self.inspector.progress().await?),
            },
            Sweep::AwaitingGroup(open, then) => {
                match self.inspector.progress().await?.has_passed(&then) {
                    false => Sweep::AwaitingGroup(open, then),
                    true => self
                        .still_open(open)
                        .await?
                        .map_or(Sweep::Idle, |open| Sweep::Searching(open, Search::default())),
                }
            }
            Sweep::Searching(open, search) => self.search_page(open, search).await?,
        };
        Ok(if matches!(self.sweep, Sweep::Searching(..)) { Duration::ZERO } else { PAUSE })
    }

    /// Drops the vouchers that the consumer has settled since the sweep began.
    async fn still_open(&self, mut open: Unsettled) -> Result<Option<Unsettled>, Error> {
        let now = self.ledger.unsettled().await?.into_iter().flat_map(|now| now.vouchers);
        let settled: HashMap<VoucherId, i64> =
            now.map(|voucher| (voucher.id, voucher.settled_seq)).collect();
        open.vouchers.retain_mut(|voucher| {
            voucher.settled_seq = settled.get(&voucher.id).copied().unwrap_or(voucher.taken);
            voucher.settled_seq < voucher.taken
        });
        Ok((!open.vouchers.is_empty()).then_some(open))
    }

    async fn search_page(&self, mut open: Unsettled, search: Search) -> Result<Sweep, Error> {
        let Some(UnsettledVoucher { id, settled_seq, taken }) = open.vouchers.last() else {
            return Ok(Sweep::Idle);
        };
        let after = search.after.unwrap_or(*settled_seq);
        let end = (after + PAGE_SEQS).min(*taken);
        let lost = self.ledger.unconfirmed(id, after, end).await?;
        if !search.found_any {
            self.ledger.settle(id, lost.first().map_or(end, |(_, seq)| seq - 1)).await?;
        }
        if !lost.is_empty() {
            let job = Job::start("resend reservations");
            let orders: Vec<_> = lost.iter().map(|(order, _)| *order).collect();
            let count = self.ledger.resend(&orders, open.at, &job.context()).await?;
            metrics().resent(count);
            if count > 0 {
                tracing::warn!(voucher = %id, count, "put unconfirmed reservations back into the outbox");
            }
        }
        let next = if end < *taken {
            Search { after: Some(end), found_any: search.found_any || !lost.is_empty() }
        } else {
            open.vouchers.pop();
            Search::default()
        };
        Ok(Sweep::Searching(open, next))
    }
}
