//! Words the refusals of changes to an order.

use seckill_domain::{OrderRefusal, redemption::TIME_TO_UNDO};

use super::{Code, Problem};

impl From<OrderRefusal> for Problem {
    fn from(refusal: OrderRefusal) -> Self {
        use OrderRefusal::*;
        match refusal {
            NotConfirmedYet => Code::NotConfirmedYet.into(),
            NotPaid => Code::OrderNotPaid.into(),
            Paid => Code::OrderPaid.into(),
            Cancelled => Code::OrderCancelled.into(),
            Expired => Code::OrderExpired.into(),
            Refunded => Code::OrderRefunded.into(),
            Free => Code::OrderPaid.because("the order is free, and needs no payment"),
            Redeemed => Code::OrderRedeemed.into(),
            TooMuchTime { latest } => Self::unprocessable("pay_by", format!("it can be {latest} at the latest")),
            LessTime => Self::unprocessable("pay_by", "the order already has more time to pay than that"),

            OwnPayment => Code::Forbidden.because("a buyer cannot record their own payment"),
            WrongAmount { due: Some(due) } => Code::PaymentMismatch
                .because(format!("the order's total_price has the amount {} in {}", due.amount, due.currency)),
            WrongAmount { due: None } => {
                Code::PaymentMismatch.because("the order has no price, so its payment can name none")
            }
            PaymentMismatch => Code::PaymentMismatch.because("the order was paid with another payment"),
            PaymentUnnamed => Code::PaymentMismatch
                .because("the order has refused a payment, so a refund must give its payment_reference"),
            RefundReferenceReused { quantity, restocked } => Self::unprocessable(
                "reference",
                format!(
                    "this reference was used with the quantity {quantity} and with restock {}; another refund \
                     needs a new reference",
                    restocked > 0
                ),
            ),
            NotEnoughLeft { available } => Code::NotEnoughLeft
                .because(format!("the order's units that are neither used nor refunded: {available}"))
                .with(|details| details.available = Some(available.into())),

            TillReferenceReused { quantity, at } => Code::AlreadyRedeemed
                .because(format!(
                    "this reference was used with the quantity {quantity}; another redemption needs a new reference"
                ))
                .with(|details| details.redeemed_at = Some(at)),
            Undone => Code::RedemptionUndone.because("another redemption needs a new reference"),
            CodeReplaced => Code::CodeNotFound.because("the code has been replaced with a new one"),
            TooManyCodes => Code::Forbidden.because("the order has changed too often; ask support for a new code"),
            Halted => Code::Halted.into(),
            VoucherCancelled => Code::VoucherCancelled.into(),
            AlreadyRedeemed { at } => Self::from(Code::AlreadyRedeemed).with(|details| details.redeemed_at = Some(at)),
            RedemptionNotStarted { redeem_from } => {
                Self::from(Code::RedemptionNotStarted).with(|details| details.redeem_from = Some(redeem_from))
            }
            RedemptionEnded => Code::RedemptionEnded.into(),
            WrongStore { has_store: true } => Code::WrongStore
                .because("the voucher's stores do not list this till's store; letter case counts in a store's id"),
            WrongStore { has_store: false } => Code::WrongStore
                .because("the voucher is for some stores only, and the till's token lacks a scope seckill:store:ID"),

            NoSuchRedemption => Code::RedemptionNotFound
                .because("a till can undo only its own redemptions, and support can undo any"),
            TooLateToUndo => Code::Forbidden.because(format!(
                "a till can undo a redemption for {} minutes; after that, support can",
                TIME_TO_UNDO.as_mins()
            )),
        }
    }
}
