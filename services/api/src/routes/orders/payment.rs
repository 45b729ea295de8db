//! Recording a payment, and refunding it.

use std::time::Duration;

use axum::{Json, extract::State};
use seckill_domain::{self as domain, ChangeRequest, Currency, Order, OrderChange, OrderId, Price};
use serde::Deserialize;
use utoipa::ToSchema;

use super::change::change;
use crate::{
    App,
    auth::{Cashier, CashierOrAdmin},
    input::{IdInPath, JsonBody, Line, LooseId, MinorUnits, Quantity, UnlabelledJson, Wait},
    problem::Problem,
};

/// A payment that the shop has taken.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Payment {
    /// The payment provider's id for it. An integer stands for its digits.
    #[schema(value_type = String, min_length = 1, max_length = 255, example = "charge-1001")]
    payment_reference: LooseId<Line<255>>,
    /// What was charged. Unless it equals the order's `total_price`, the payment is refused.
    total_price: Option<Charged>,
}

/// The money of one payment for one order.
#[derive(Deserialize, ToSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "an object like {\"amount\": 1990, \"currency\": \"CNY\"}"
)]
struct Charged {
    /// In the currency's minor unit, as in the order.
    #[schema(value_type = i64, minimum = 0, maximum = 1_000_000_000_000_000_i64, example = 1990)]
    amount: MinorUnits<{ domain::MAX_AMOUNT * domain::MAX_QUANTITY }>,
    #[schema(value_type = String, pattern = "^[A-Za-z]{3}$", example = "CNY")]
    currency: Currency,
}

/// The terms of a refund.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Refund {
    /// The payment that is returned. If the order was paid with another, nothing changes. It is required once
    /// the order has refused a payment.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 255, example = "charge-1001")]
    payment_reference: Option<LooseId<Line<255>>>,
    /// With `false`, no unit goes back on sale. Redeemed units never do.
    #[schema(default = true)]
    restock: Option<bool>,
    /// So many unused units are refunded, and the order stays `paid` until all its units are. Without it, all the
    /// unused units are refunded, and the order ends.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 100)]
    quantity: Option<Quantity>,
    /// The shop's own id for this refund. It is required with `quantity`, and makes a repeat safe.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 255, example = "refund-77")]
    reference: Option<LooseId<Line<255>>>,
    /// For the order's history.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 1000)]
    reason: Option<Line<1_000>>,
}

/// Record a payment
///
/// Needs `seckill:pay`, and is never open to the order's own buyer. It succeeds as long as the order is
/// still `confirmed`, and again for the same reference. After any 409 but `not_confirmed_yet`, compare the
/// problem's `payment_reference` with yours. If it is the same, this payment was recorded earlier. If it
/// differs or is absent, this money has bought nothing, and the journal has it as a `refused_payment`.
#[utoipa::path(post, path = "/v1/orders/{id}/pay", operation_id = "pay", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Wait),
    request_body = Payment,
    responses(
        (status = 200, description = "The paid order", body = Order),
        (status = 404, description = "`order_not_found`"),
        (status = 409, description = "`not_confirmed_yet`, `order_expired`, `order_cancelled`, `order_refunded`, `payment_mismatch` for a wrong amount, or `order_paid` if it has another payment or is free")))]
pub(super) async fn pay(
    Cashier(caller): Cashier,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
    JsonBody(payment): JsonBody<Payment>,
) -> Result<Json<Order>, Problem> {
    let payment = domain::Payment {
        reference: payment.payment_reference.0.0,
        total_price: payment
            .total_price
            .map(|it| Price { amount: it.amount.0, currency: it.currency }),
        customer: caller.as_customer().cloned(),
    };
    let (pay, author) = (OrderChange::Pay(payment), caller.author()?);
    change(&app, &caller, ChangeRequest { order: id, change: pay, author, restocks: None }, wait)
        .await
}

/// Refund an order
///
/// Needs `seckill:pay` or `seckill:admin`. It refunds units that are not redeemed, and puts them back on
/// sale. If it ends the order, the redeemed units are written off. Returning the money is up to the shop.
#[utoipa::path(post, path = "/v1/orders/{id}/refund", operation_id = "refund", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid")), request_body = Option<Refund>,
    responses(
        (status = 200, description = "The order", body = Order),
        (status = 404, description = "`order_not_found`"),
        (status = 409, description = "`payment_mismatch`, `not_enough_left`, `order_not_paid`, `order_cancelled`, `order_expired`, or `order_refunded` if it is too late for `restock: false`")))]
pub(super) async fn refund(
    CashierOrAdmin(caller): CashierOrAdmin,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    UnlabelledJson(refund): UnlabelledJson<Refund>,
) -> Result<Json<Order>, Problem> {
    if refund.quantity.is_some() && refund.reference.is_none() {
        let cause =
            "a refund with a quantity needs a reference, so that a repeat does not refund again";
        return Err(Problem::unprocessable("reference", cause));
    }
    let refund = OrderChange::Refund(domain::Refund {
        payment_reference: refund.payment_reference.map(|it| it.0.0),
        quantity: refund.quantity.map(|it| it.0 as i32),
        reference: refund.reference.map(|it| it.0.0),
        restock: refund.restock.unwrap_or(true),
        reason: refund.reason.map(|it| it.0),
    });
    let request = ChangeRequest::of(&app.reads.order(&caller, id).await?, refund, caller.author()?);
    change(&app, &caller, request, Duration::ZERO).await
}
