//! The rules of an order's life, each as a short story about one order for three units.

use jiff::Timestamp;

use super::{
    OrderChange::{self, *},
    OrderRefusal as No,
    journal::MovementKind,
    redemption::{self, Code},
    *,
};
use crate::{EventKind, OrderId, Price, Terms, Voucher, history::Actor};

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn yuan(amount: i64) -> Option<Price> {
    Some(Price { amount, currency: "CNY".parse().unwrap() })
}

struct Story {
    dossier: Dossier,
    voucher: Voucher,
    caller: &'static str,
    store: Option<&'static str>,
    /// Units that have gone back on sale.
    freed: i32,
}

impl Story {
    fn confirmed(price: i64) -> Self {
        let voucher = Voucher {
            id: "tea".parse().unwrap(),
            terms: Terms { pay_within_seconds: Some(10), ..Terms::default() },
            counters: Default::default(),
            line: Default::default(),
            created_at: at(0),
            server_time: at(0),
            history: Default::default(),
            shop: Default::default(),
        };
        let won =
            Order::reserved(OrderId::generate(), voucher.id.clone(), "ann".parse().unwrap(), at(0));
        let mut order = Order { quantity: 3, price: yuan(price), ..won };
        order.confirm(&voucher);
        let dossier = Dossier { code: Some(Code::generate()), ..Dossier::new(order) };
        Self { dossier, voucher, caller: "north", store: None, freed: 0 }
    }

    fn paid() -> Self {
        let mut story = Self::confirmed(100);
        assert_eq!(story.ask(pay("first")), Ok(Some(EventKind::OrderPaid)));
        story
    }

    fn outcome(&mut self, change: OrderChange) -> Outcome {
        let actor = Some(Actor::Staff(self.caller.parse().unwrap()));
        let author =
            Author { actor, store: self.store.map(|it| it.parse().unwrap()), ..Author::default() };
        let request = ChangeRequest::of(&self.dossier.order, change, author);
        let (outcome, record) = self.dossier.apply(&request, &self.voucher);
        self.freed += record.map_or(0, |record| record.freed);
        outcome
    }

    fn ask(&mut self, change: OrderChange) -> Result<Option<EventKind>, No> {
        self.outcome(change).result
    }

    fn scan(&self, reference: &str, quantity: Option<i32>) -> OrderChange {
        let (code, reference) = (self.dossier.code.clone().unwrap(), reference.into());
        Redeem(redemption::Redeem { code, reference, quantity, passes_halt: false, dry_run: false })
    }

    fn redeem(&mut self, reference: &str, quantity: Option<i32>) -> Result<Option<EventKind>, No> {
        self.ask(self.scan(reference, quantity))
    }

    fn amounts(&self, kind: MovementKind) -> Vec<i64> {
        self.dossier.entries(kind).map(|entry| entry.movement.amount.unwrap().amount).collect()
    }
}

fn pay(reference: &str) -> OrderChange {
    Pay(Payment { reference: reference.into(), total_price: None, customer: None })
}

fn refund(payment: Option<&str>, restock: bool) -> OrderChange {
    let payment_reference = payment.map(Into::into);
    OrderChange::Refund(super::Refund { payment_reference, restock, ..Default::default() })
}

fn refund_part(reference: &str, quantity: i32, restock: bool) -> OrderChange {
    let (quantity, reference) = (Some(quantity), Some(reference.into()));
    OrderChange::Refund(super::Refund { quantity, reference, restock, ..Default::default() })
}

fn undo(version: i32, is_by_support: bool) -> OrderChange {
    Undo(redemption::Undo { version, is_by_support, reason: None })
}

#[test]
fn a_payment_and_a_refund_count_only_under_the_recorded_reference() {
    assert_eq!(Story::confirmed(100).ask(refund(Some("first"), true)), Err(No::NotPaid));
    let mut story = Story::paid();
    for (change, result) in [
        (pay("first"), Ok(None)),
        (pay("second"), Err(No::Paid)),
        (pay("second"), Err(No::Paid)),
        (refund(None, true), Err(No::PaymentUnnamed)),
        (refund(Some("second"), true), Err(No::PaymentMismatch)),
        (refund(Some("first"), true), Ok(Some(EventKind::OrderRefunded))),
        (refund(Some("first"), true), Ok(None)),
        (refund(None, false), Err(No::Refunded)),
        (refund(Some("second"), true), Err(No::PaymentMismatch)),
        (pay("first"), Err(No::Refunded)),
        (Cancel { writes_off: true }, Err(No::Refunded)),
        (Extend { pay_by: at(20) }, Err(No::Refunded)),
    ] {
        assert_eq!(story.ask(change.clone()), result, "{change:?}");
    }
    let kinds = [MovementKind::Payment, MovementKind::RefusedPayment, MovementKind::Refund];
    assert_eq!(
        (kinds.map(|kind| story.amounts(kind)), story.freed),
        ([[300]; 3].map(Vec::from), 3)
    );
}

#[test]
fn a_wrong_amount_is_refused_and_noted_and_can_be_put_right() {
    let mut story = Story::confirmed(100);
    let charge = |amount| {
        Pay(Payment { reference: "one".into(), total_price: yuan(amount), customer: None })
    };
    assert_eq!(story.ask(charge(100)), Err(No::WrongAmount { due: yuan(300) }));
    assert_eq!(
        (story.amounts(MovementKind::RefusedPayment), story.dossier.order.version),
        (vec![100], 2)
    );
    assert_eq!(story.ask(pay("one")), Err(No::WrongAmount { due: yuan(300) }));
    assert_eq!(story.ask(charge(300)), Ok(Some(EventKind::OrderPaid)));
    assert_eq!(story.ask(refund(None, true)), Ok(Some(EventKind::OrderRefunded)));
}

#[test]
fn only_support_ends_a_free_order_that_is_partly_used() {
    let mut story = Story::confirmed(0);
    assert_eq!(story.ask(pay("first")), Err(No::Free));
    story.redeem("a", Some(1)).unwrap();
    assert_eq!(story.ask(Cancel { writes_off: false }), Err(No::Redeemed));
    assert_eq!(story.ask(Cancel { writes_off: true }), Ok(Some(EventKind::OrderCancelled)));
    assert_eq!((story.freed, story.dossier.order.written_off), (2, 1));
    assert_eq!(story.redeem("b", None), Err(No::Cancelled));
}

#[test]
fn an_extension_only_adds_time() {
    let results =
        [9, 10, 11].map(|second| Story::confirmed(100).ask(Extend { pay_by: at(second) }));
    assert_eq!(results, [Err(No::LessTime), Ok(None), Ok(Some(EventKind::OrderUpdated))]);
}

#[test]
fn only_the_last_moment_for_redemption_shortens_the_time_to_pay() {
    let shortened = |mut story: Story, last: Option<i64>| {
        story.voucher.terms.redeem_until = last.map(at);
        let event = story.ask(Shorten).unwrap();
        (event, story.dossier.order.pay_by)
    };
    let sooner = (Some(EventKind::OrderUpdated), Some(at(9)));
    assert_eq!(shortened(Story::confirmed(100), Some(9)), sooner);
    for last in [None, Some(10), Some(11)] {
        assert_eq!(shortened(Story::confirmed(100), last), (None, Some(at(10))));
    }
    assert_eq!(shortened(Story::paid(), Some(9)).0, None);
    assert_eq!(shortened(Story::confirmed(0), Some(9)), (None, None));
}

#[test]
fn a_partial_refund_takes_only_unused_units_and_each_reference_once() {
    let mut story = Story::paid();
    story.redeem("a", Some(1)).unwrap();
    for (change, result) in [
        (refund_part("r1", 3, true), Err(No::NotEnoughLeft { available: 2 })),
        (refund_part("r1", 1, true), Ok(Some(EventKind::OrderPartlyRefunded))),
        (refund_part("r1", 1, true), Ok(None)),
        (refund_part("r1", 2, true), Err(No::RefundReferenceReused { quantity: 1, restocked: 1 })),
        (refund_part("r1", 1, false), Err(No::RefundReferenceReused { quantity: 1, restocked: 1 })),
        (refund(None, false), Ok(Some(EventKind::OrderRefunded))),
        (refund(None, false), Ok(None)),
        (refund_part("r1", 1, true), Ok(None)),
        (refund_part("r2", 1, true), Err(No::Refunded)),
    ] {
        assert_eq!(story.ask(change.clone()), result, "{change:?}");
    }
    let order = &story.dossier.order;
    assert_eq!((story.freed, order.refunded, order.written_off), (1, 2, 2));
    assert_eq!(story.amounts(MovementKind::Refund), [100, 100]);
}

#[test]
fn an_order_ends_when_its_last_unit_is_refunded() {
    let mut story = Story::paid();
    story.ask(refund_part("r1", 2, false)).unwrap();
    assert_eq!(story.redeem("a", Some(2)), Err(No::NotEnoughLeft { available: 1 }));
    assert_eq!(story.ask(refund_part("r2", 1, true)), Ok(Some(EventKind::OrderRefunded)));
    assert_eq!((story.freed, story.dossier.order.written_off), (1, 2));
    let whole = |reference: &str| {
        let reference = Some(reference.into());
        OrderChange::Refund(super::Refund { reference, restock: true, ..Default::default() })
    };
    assert_eq!([story.ask(whole("r2")), story.ask(whole("r3"))], [Ok(None), Err(No::Refunded)]);
}

#[test]
fn a_buyer_cannot_replace_a_code_without_end_and_support_still_can() {
    let mut story = Story::paid();
    let author = Author { actor: Some(Actor::Buyer("ann".parse().unwrap())), ..Author::default() };
    let request = ChangeRequest::of(&story.dossier.order, ReplaceCode(Code::generate()), author);
    let results = (0..1_000).map(|_| story.dossier.apply(&request, &story.voucher).0.result);
    assert_eq!(results.last(), Some(Err(No::TooManyCodes)));
    assert_eq!(story.ask(ReplaceCode(Code::generate())), Ok(Some(EventKind::OrderUpdated)));
}

#[test]
fn a_repeat_hears_the_first_answer_whatever_has_happened_since() {
    let mut story = Story::paid();
    story.ask(refund_part("r1", 1, false)).unwrap();
    let request = story.scan("a", Some(1));
    let first = story.outcome(request.clone());
    assert_eq!(first.redemption.as_ref().unwrap().order, first.order);

    story.voucher.server_time = at(5);
    story.ask(ReplaceCode(Code::generate())).unwrap();
    story.ask(refund(None, true)).unwrap();
    assert_eq!(story.outcome(request.clone()).redemption, first.redemption);
    assert_eq!(story.redeem("a", Some(2)), Err(No::TillReferenceReused { quantity: 1, at: at(0) }));
    story.caller = "south";
    assert_eq!(story.ask(request), Err(No::CodeReplaced));
}

#[test]
fn a_till_undoes_its_own_redemption_for_a_while_and_support_any() {
    let mut story = Story::paid();
    story.redeem("a", None).unwrap();
    assert_eq!(story.redeem("b", None), Err(No::AlreadyRedeemed { at: at(0) }));
    assert_eq!(story.ask(undo(3, true)), Err(No::NoSuchRedemption));
    story.voucher.server_time = at(900);
    assert_eq!(story.ask(undo(4, false)), Ok(Some(EventKind::OrderRedemptionUndone)));
    assert_eq!(story.redeem("a", None), Err(No::Undone));
    story.redeem("b", Some(1)).unwrap();

    story.voucher.server_time = at(1_801);
    assert_eq!(story.ask(undo(4, false)), Ok(None));
    assert_eq!(story.ask(undo(6, false)), Err(No::TooLateToUndo));
    story.caller = "south";
    assert_eq!(story.ask(undo(6, false)), Err(No::NoSuchRedemption));
    assert_eq!(story.ask(undo(6, true)), Ok(Some(EventKind::OrderRedemptionUndone)));
    assert_eq!((story.dossier.order.redeemed, story.freed), (0, 0));
}

#[test]
fn a_code_works_only_in_its_stores_and_in_its_time() {
    assert_eq!(Story::confirmed(100).redeem("a", None), Err(No::NotPaid));
    let mut story = Story::paid();
    let terms = &mut story.voucher.terms;
    terms.stores = Some(["bund".parse().unwrap()].into());
    (terms.redeem_from, terms.redeem_until) = (Some(at(5)), Some(at(10)));
    for (store, second, result) in [
        (None, 5, Err(No::WrongStore { has_store: false })),
        (Some("airport"), 5, Err(No::WrongStore { has_store: true })),
        (Some("bund"), 4, Err(No::RedemptionNotStarted { redeem_from: at(5) })),
        (Some("bund"), 5, Ok(Some(EventKind::OrderRedeemed))),
        (Some("bund"), 10, Ok(Some(EventKind::OrderRedeemed))),
        (Some("bund"), 11, Err(No::RedemptionEnded)),
    ] {
        (story.store, story.voucher.server_time) = (store, at(second));
        assert_eq!(story.redeem(&second.to_string(), Some(1)), result, "{store:?} at {second}");
    }
}

#[test]
fn a_cancelled_voucher_takes_no_payment_and_no_code_and_leaves_paid_orders_to_be_refunded() {
    let [mut unpaid, mut paid] = [Story::confirmed(100), Story::paid()];
    assert_eq!(unpaid.ask(End), Ok(None));
    for story in [&mut unpaid, &mut paid] {
        story.voucher.counters.cancelled_at = Some(at(0));
        assert_eq!(story.redeem("a", None), Err(No::VoucherCancelled));
    }
    assert_eq!(unpaid.ask(pay("late")), Err(No::Cancelled));
    assert_eq!([unpaid.ask(End), paid.ask(End)], [Ok(Some(EventKind::OrderCancelled)), Ok(None)]);
    assert_eq!(paid.ask(refund(None, true)), Ok(Some(EventKind::OrderRefunded)));
}
