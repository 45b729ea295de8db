//! The way of every change after a purchase: a queue, and a worker that decides whatever is waiting in one
//! transaction.
//!
//! Payments, tills, staff and buyers each have queues and connections of their own, so that none of them can
//! keep another waiting.

mod lane;

use seckill_domain::{
    ChangeRequest, Claim, OrderChange, Outcome, TraceContext, VoucherId, published,
};
use seckill_ledger::{Answer, Batch, Confirmation, Error, Leaver, Ledger};
use seckill_stock::Stock;
use seckill_telemetry::{Need, Stage, metrics};

use self::lane::{Ask, Lane, Setup};
use crate::{Settings, auth::Caller, problem::Code, workers::Workers};

pub(crate) struct Changes {
    payments: Lane<ChangeRequest>,
    tills: Lane<ChangeRequest>,
    by_staff: Lane<ChangeRequest>,
    by_buyers: Lane<ChangeRequest>,
    confirm_for_staff: Lane<Claim>,
    confirm_for_buyers: Lane<Claim>,
    leavers: Lane<Leaver>,
}

impl Changes {
    pub(crate) fn start(
        settings: &Settings,
        ledger: &Ledger,
        stock: &Stock,
        workers: &mut Workers,
    ) -> Self {
        let setup = |task, stage, connections| Setup {
            ledger: ledger.with_own_pool(connections),
            stock: stock.clone(),
            monitor: workers.monitor(task, Need::Optional),
            stage,
            capacity: settings.queue_capacity as usize,
        };
        let payments = setup("payments", Stage::Payments, 2);
        let (tills, staff) =
            (setup("tills", Stage::Tills, 1), setup("staff_changes", Stage::Staff, 1));
        let buyers = setup("buyer_changes", Stage::Buyers, 2);
        let changes = Self {
            payments: Lane::start(&payments, workers),
            tills: Lane::start(&tills, workers),
            by_staff: Lane::start(&staff, workers),
            by_buyers: Lane::start(&buyers, workers),
            confirm_for_staff: Lane::start(&payments, workers),
            confirm_for_buyers: Lane::start(&buyers, workers),
            leavers: Lane::start(&buyers, workers),
        };
        for (setup, lane) in [
            (payments, &changes.payments),
            (tills, &changes.tills),
            (staff, &changes.by_staff),
            (buyers, &changes.by_buyers),
        ] {
            metrics().watch_queue(setup.stage, lane.depth());
        }
        changes
    }

    pub(crate) async fn apply(
        &self,
        caller: &Caller,
        request: ChangeRequest,
    ) -> Result<Outcome, Code> {
        let lane = match (&request.change, caller) {
            (OrderChange::Pay(_) | OrderChange::Extend { .. }, _) => &self.payments,
            _ if request.is_at_till() => &self.tills,
            (_, Caller::Buyer(_)) => &self.by_buyers,
            _ => &self.by_staff,
        };
        lane.ask(request).await?.ok_or(Code::OrderNotFound)
    }

    /// Confirms an order in place of the consumer, which later ignores its message as a repeat.
    pub(crate) async fn confirm(&self, caller: &Caller, claim: Claim) -> Result<(), Code> {
        let is_buyer = matches!(caller, Caller::Buyer(_));
        let lane = if is_buyer { &self.confirm_for_buyers } else { &self.confirm_for_staff };
        let voucher = claim.voucher.clone();
        if let Some(Confirmation::Confirmed { waited }) = lane.ask(claim).await? {
            metrics().confirmed(&voucher, waited.as_secs_f64());
        }
        Ok(())
    }

    pub(crate) async fn leave(&self, leaver: Leaver) -> Result<published::Entry, Code> {
        let (entry, has_left) = self.leavers.ask(leaver).await?.ok_or(Code::EntryNotFound)?;
        if has_left {
            metrics().entry(Some(&entry.voucher_id), "left");
        }
        Ok(entry)
    }
}

impl Ask for ChangeRequest {
    type Answer = Outcome;

    const SUMMARY: &str = "UPDATE orders outbox";

    fn locks(&self) -> Option<&VoucherId> {
        self.restocks.as_ref()
    }

    fn trace(&mut self) -> &mut TraceContext {
        &mut self.author.trace
    }

    async fn decide(ledger: &Ledger, requests: &[Self]) -> Result<Batch<Outcome>, Error> {
        ledger.change_orders(requests).await
    }
}

impl Ask for Claim {
    type Answer = Confirmation;

    const SUMMARY: &str = "INSERT orders outbox";

    fn locks(&self) -> Option<&VoucherId> {
        Some(&self.voucher)
    }

    fn trace(&mut self) -> &mut TraceContext {
        &mut self.trace
    }

    async fn decide(ledger: &Ledger, claims: &[Self]) -> Result<Batch<Confirmation>, Error> {
        let answers = ledger.confirm(claims).await?.into_iter().map(Answer::Decided).collect();
        Ok(Batch { answers, vouchers: Vec::new() })
    }
}

impl Ask for Leaver {
    type Answer = (published::Entry, bool);

    const SUMMARY: &str = "UPDATE entries outbox";

    fn locks(&self) -> Option<&VoucherId> {
        Some(&self.voucher)
    }

    fn trace(&mut self) -> &mut TraceContext {
        &mut self.trace
    }

    async fn decide(ledger: &Ledger, leavers: &[Self]) -> Result<Batch<Self::Answer>, Error> {
        ledger.leave_lines(leavers).await
    }
}
