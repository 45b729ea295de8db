//! What a caller can ask of an order, and what comes of it. Every change is safe to repeat, except that a
//! code is replaced each time.
//!
//! The rules read no clock and no store. Their caller holds the order's lock, applies the requests of a
//! batch one after the other, and stores the records in the same transaction.

use jiff::Timestamp;

use crate::{
    Author, EventKind, Order, OrderId, OrderRefusal, Payment, Record, Refund, Voucher, VoucherId,
    history::HistoryEntry,
    journal::{self, MovementKind},
    redemption::{Code, Redeem, Redemption, Undo},
};

#[derive(Debug, Clone)]
pub enum OrderChange {
    Pay(Payment),
    /// More time to pay.
    Extend {
        pay_by: Timestamp,
    },
    /// With `writes_off`, it also ends a free order that is partly used.
    Cancel {
        writes_off: bool,
    },
    /// Ends an order that can no longer be paid for or used, because its voucher is over.
    End,
    /// Brings the time to pay back to `redeem_until`, after an edit has moved that.
    Shorten,
    Refund(Refund),
    Redeem(Redeem),
    Undo(Undo),
    ReplaceCode(Code),
    /// Notes that staff are shown the code.
    ReadCode,
}

#[derive(Debug, Clone)]
pub struct ChangeRequest {
    pub order: OrderId,
    pub change: OrderChange,
    pub author: Author,
    /// The order's voucher. A change that can put units back on sale must name it, because the
    /// voucher's stock is locked before the order.
    pub restocks: Option<VoucherId>,
}

impl ChangeRequest {
    /// For an order that the caller has read.
    pub fn of(order: &Order, change: OrderChange, author: Author) -> Self {
        use OrderChange::{Cancel, End, Refund};
        let restocks =
            matches!(change, Cancel { .. } | End | Refund(_)).then(|| order.voucher_id.clone());
        Self { order: order.id, change, author, restocks }
    }

    pub fn is_at_till(&self) -> bool {
        matches!(self.change, OrderChange::Redeem(_) | OrderChange::Undo(_))
    }
}

/// The answer to a request.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// As the request left it.
    pub order: Order,
    /// The event of the change. A repeat, a note and a dry run have none.
    pub result: Result<Option<EventKind>, OrderRefusal>,
    /// What a till's request that succeeded was about.
    pub redemption: Option<Box<Redemption>>,
}

/// All that is stored about an order, as of its lock.
#[derive(Debug, Clone)]
pub struct Dossier {
    pub order: Order,
    /// Oldest first.
    pub journal: Vec<journal::Entry>,
    /// The number of the last note in its history.
    pub notes: i32,
    pub code: Option<Code>,
}

/// What a rule decides. `None` if there is nothing to store, as for a repeat.
pub(super) type Ruling = Result<Option<Record>, OrderRefusal>;

/// A request beside what it is judged by. The time is the voucher's `server_time`.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub dossier: &'a Dossier,
    pub order: &'a Order,
    pub voucher: &'a Voucher,
    pub author: &'a Author,
}

impl Dossier {
    pub fn new(order: Order) -> Self {
        Self { order, journal: Vec::new(), notes: 0, code: None }
    }

    /// Decides a request, and takes its effect in for the next one.
    pub fn apply(
        &mut self,
        request: &ChangeRequest,
        voucher: &Voucher,
    ) -> (Outcome, Option<Record>) {
        let ChangeRequest { change, author, .. } = request;
        let case = Case { dossier: self, order: &self.order, voucher, author };
        let (result, record) = match (case.rule_on(change), change) {
            (Ok(record), _) => (Ok(record.as_ref().and_then(|record| record.kind)), record),
            (Err(why), OrderChange::Pay(payment)) => (Err(why), case.note_refused(payment, why)),
            (Err(why), _) => (Err(why), None),
        };
        let mut after = self.clone();
        if let Some(record) = &record {
            after.take_in(record, change);
        }
        let redemption = after.redemption_of(request, voucher).filter(|_| result.is_ok());
        if let (OrderChange::Redeem(Redeem { dry_run: true, .. }), Some(_)) = (change, &record) {
            let would = redemption.map(|it| Box::new(it.as_dry_run(self.order.clone())));
            return (
                Outcome { order: self.order.clone(), result: Ok(None), redemption: would },
                None,
            );
        }
        *self = after;
        (
            Outcome { order: self.order.clone(), result, redemption: redemption.map(Box::new) },
            record,
        )
    }

    fn take_in(&mut self, record: &Record, change: &OrderChange) {
        self.order = record.order.clone();
        self.notes = self.notes.max(record.entry.note);
        self.journal.extend(journal::Entry::of(record));
        if let OrderChange::ReplaceCode(code) = change {
            self.code = Some(code.clone());
        }
    }

    pub(super) fn entries(
        &self,
        kind: MovementKind,
    ) -> impl DoubleEndedIterator<Item = &journal::Entry> {
        self.journal.iter().filter(move |entry| entry.movement.kind == kind)
    }
}

impl Case<'_> {
    fn rule_on(self, change: &OrderChange) -> Ruling {
        match change {
            OrderChange::Pay(payment) => self.pay(payment),
            OrderChange::Extend { pay_by } => self.extend(*pay_by),
            OrderChange::Cancel { writes_off } => self.cancel(*writes_off),
            OrderChange::End => Ok(self.end()),
            OrderChange::Shorten => Ok(self.shorten()),
            OrderChange::Refund(refund) => self.refund(refund),
            OrderChange::Redeem(redeem) => self.redeem(redeem),
            OrderChange::Undo(undo) => self.undo(undo),
            OrderChange::ReplaceCode(_) => self.replace_code(),
            OrderChange::ReadCode => self.check_usable().map(|()| Some(self.note("code_read"))),
        }
    }

    /// The record of the order's next version, which `change` fills in.
    pub(super) fn change(self, kind: EventKind, change: impl FnOnce(&mut Order)) -> Record {
        let mut next = self.order.next_version(self.voucher.server_time);
        change(&mut next);
        Record::new(kind, self.order, next, self.author)
    }

    pub(super) fn note(self, kind: &str) -> Record {
        let at = self.voucher.server_time.max(self.order.updated_at);
        let entry = HistoryEntry::note(kind, self.order.version, self.dossier.notes + 1, at);
        Record::of_entry(self.order.clone(), entry, self.author)
    }

    /// The refusal that only says where the order stands.
    pub(super) fn refuse(self) -> Ruling {
        Err(OrderRefusal::of_status(self.order.status))
    }
}
