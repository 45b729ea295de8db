//! Has Postgres decide each batch of buyers, and answers them.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::Duration,
};

use seckill_domain::{Attempt, Buyer, Purchase, Voucher, VoucherId, deadlines, line::LineKind};
use seckill_ledger::{Admission, Entrance, Ledger};
use seckill_stock::MAX_SYNCED_BUYERS;
use seckill_telemetry::{BatchSpans, Monitor, Operation, Stage, metrics};

use super::{
    Answer, Waiter,
    news::{News, Settled},
};
use crate::{batch::Work, problem::Code};

/// One lane: a connection, and the buyers of the vouchers that fall to it.
pub(super) struct Writer {
    pub ledger: Ledger,
    pub news: News,
    pub monitor: Monitor,
    /// Someone keeps these locked, so their buyers wait for the next try.
    pub locked: HashSet<VoucherId>,
}

impl Work for Writer {
    type Job = Waiter;

    const MOST: usize = MAX_SYNCED_BUYERS;
    const RETRY_PAUSE: Duration = Duration::from_millis(50);

    /// The first buyer of a sale should not have to wait for a connection and its statements.
    async fn warm_up(&mut self) {
        self.monitor.record(None, &self.ledger.admit(&[]).await);
    }

    async fn run(&mut self, mut waiters: Vec<Waiter>) -> Vec<Waiter> {
        let entrants = waiters.extract_if(.., |waiter| waiter.enters).collect();
        // Entrants go first, so that a purchase which arrived with them does not overtake them.
        let mut set_aside = self.decide(entrants).await;
        set_aside.extend(self.decide(waiters).await);
        set_aside
    }

    fn before_retry(&mut self) {
        self.locked.clear();
    }

    fn shed(&self, waiters: Vec<Waiter>) {
        tokio::spawn(turn_away(waiters, Code::Busy, self.news.clone()));
    }
}

impl Writer {
    /// Decides waiters that all buy, or all enter. Returns those whose voucher is locked.
    async fn decide(&mut self, mut waiters: Vec<Waiter>) -> Vec<Waiter> {
        let mut set_aside = Vec::new();
        loop {
            let is_overdue =
                |waiter: &mut Waiter| waiter.queued_at.elapsed() > deadlines::WRITER_QUEUE;
            let overdue: Vec<Waiter> = waiters.extract_if(.., is_overdue).collect();
            if !overdue.is_empty() {
                self.shed(overdue);
            }
            set_aside.extend(waiters.extract_if(.., |it| self.locked.contains(&it.buyer.voucher)));
            if waiters.is_empty() {
                return set_aside;
            }
            let result = match waiters[0].enters {
                true => enter(&waiters, &self.ledger, &self.monitor).await,
                false => admit(&waiters, &self.ledger, &self.monitor).await,
            };
            let result = match result {
                Err(seckill_ledger::Error::Locked(vouchers)) => {
                    self.locked.extend(vouchers);
                    continue;
                }
                result => result,
            };
            metrics().batch(Stage::Writer, waiters.len());
            // A task tells Redis, so that the next transaction can start meanwhile. The timeout for
            // Redis limits how many such tasks exist at once.
            let news = self.news.clone();
            match result {
                Ok(decided) => tokio::spawn(tell_and_answer(waiters, decided, news)),
                Err(error) => tokio::spawn(turn_away(waiters, Code::from(&error), news)),
            };
            return set_aside;
        }
    }
}

/// A committed batch.
struct Decided {
    answers: Vec<Answer>,
    attempts: Vec<Option<Attempt>>,
    vouchers: BTreeMap<VoucherId, Voucher>,
}

/// The line of each waiter's voucher.
fn lines(
    waiters: &[Waiter],
    vouchers: &BTreeMap<VoucherId, Voucher>,
) -> impl Iterator<Item = LineKind> {
    let line = |waiter: &Waiter| Some(vouchers.get(&waiter.buyer.voucher)?.terms.line);
    waiters.iter().map(move |waiter| line(waiter).unwrap_or_default())
}

async fn enter(
    waiters: &[Waiter],
    ledger: &Ledger,
    monitor: &Monitor,
) -> Result<Decided, seckill_ledger::Error> {
    let mut buyers: Vec<Buyer> = waiters.iter().map(|waiter| waiter.buyer.clone()).collect();
    let operation = Operation::PostgresTransaction("INSERT entries outbox");
    let mut spans = BatchSpans::enter(operation, buyers.iter_mut().map(|buyer| &mut buyer.trace));
    let entrance = monitor.step(Some(&buyers[0].trace), Box::pin(ledger.enter(&buyers))).await;
    spans.record(&entrance);
    let Entrance { outcomes, attempts, vouchers } = entrance?;
    let outcomes = outcomes.into_iter().zip(lines(waiters, &vouchers));
    let answers =
        outcomes.map(|(outcome, line)| Answer::Entered(Box::new(outcome), line)).collect();
    Ok(Decided { answers, attempts, vouchers })
}

async fn admit(
    waiters: &[Waiter],
    ledger: &Ledger,
    monitor: &Monitor,
) -> Result<Decided, seckill_ledger::Error> {
    let mut buyers: Vec<Buyer> = waiters.iter().map(|waiter| waiter.buyer.clone()).collect();
    let operation = Operation::PostgresTransaction("INSERT reservations outbox");
    let mut spans = BatchSpans::enter(operation, buyers.iter_mut().map(|buyer| &mut buyer.trace));
    let admission = monitor.step(Some(&buyers[0].trace), ledger.admit(&buyers)).await;
    spans.record(&admission);
    let Admission { purchases, attempts, vouchers } = admission?;
    for (index, purchase) in purchases.iter().enumerate() {
        if let Purchase::Accepted(order) = purchase {
            spans.note(index, "seckill.order.id", || order.id.to_string());
        }
    }
    let purchases = purchases.into_iter().zip(lines(waiters, &vouchers));
    let answers = purchases.map(|(purchase, line)| Answer::Decided(purchase, line)).collect();
    Ok(Decided { answers, attempts, vouchers })
}

async fn tell_and_answer(waiters: Vec<Waiter>, decided: Decided, news: News) {
    let mut settled: HashMap<VoucherId, Settled> = HashMap::new();
    for (id, voucher) in decided.vouchers {
        settled.insert(id, Settled::new(voucher));
    }
    for (Waiter { buyer, .. }, latest) in waiters.iter().zip(decided.attempts) {
        if let Some(settled) = settled.get_mut(&buyer.voucher) {
            settled.add(buyer, latest);
        }
    }
    news.tell(settled.into_values()).await;
    for (waiter, answer) in waiters.into_iter().zip(decided.answers) {
        waiter.answer(answer);
    }
}

async fn turn_away(waiters: Vec<Waiter>, code: Code, news: News) {
    // If the commit may have happened, the units may be sold. So the holds stay until they lapse,
    // and a later sync brings Redis the true quota.
    if code != Code::OutcomeUnknown {
        news.release(&waiters).await;
    }
    for waiter in waiters {
        waiter.answer(Answer::Failed(code));
    }
}
