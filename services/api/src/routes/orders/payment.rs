//! Recording a payment, and refunding it.

use axum::{Json, extract::State};
use seckill_domain::{Order, OrderChange, OrderId};
use serde::Deserialize;
use utoipa::ToSchema;

use super::change::{change, ensure_confirmed};
use crate::{
    App,
    auth::{Cashier, CashierOrAdmin, require},
    input::{IdInPath, JsonBody, Line, LooseId, UnlabelledJson, Wait},
    problem::Problem,
};

/// A payment that the shop has taken.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Payment {
    /// The payment provider's id for it. An integer stands for its digits.
    #[schema(value_type = String, min_length = 1, max_length = 255, example = "charge-1001")]
    payment_reference: LooseId<Line<255>>,
}

/// The terms of a refund. It is always of the whole order.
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
}

/// Record a payment
///
/// Needs `seckill:pay`, and is never open to the order's own buyer. It succeeds as long as the order is
/// still `confirmed`, and again for the same reference. After any 409 but `not_confirmed_yet`, compare the
/// problem's `payment_reference` with yours. If it is the same, this payment was recorded earlier. If it
/// differs or is absent, this money has bought nothing.
#[utoipa::path(post, path = "/v1/orders/{id}/pay", operation_id = "pay", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Wait),
    request_body = Payment,
    responses(
        (status = 200, description = "The paid order", body = Order),
        (status = 404, description = "`order_not_found`"),
        (status = 409, description = "`not_confirmed_yet`, `order_expired`, `order_cancelled`, `order_refunded`, or `order_paid` if it has another payment or is free")))]
pub(super) async fn pay(
    Cashier(caller): Cashier,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
    JsonBody(payment): JsonBody<Payment>,
) -> Result<Json<Order>, Problem> {
    let order = app.reads.order(id).await?;
    require(!caller.is(&order.user_id), "a buyer cannot record their own payment")?;
    let order = ensure_confirmed(&app, order, wait).await?;
    change(&app, &caller, order, OrderChange::Pay { reference: payment.payment_reference.0.0 })
        .await
}

/// Refund an order
///
/// Needs `seckill:pay` or `seckill:admin`. Units that are not redeemed go back on sale, and the others are
/// written off. Returning the money is up to the shop.
#[utoipa::path(post, path = "/v1/orders/{id}/refund", operation_id = "refund", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid")), request_body = Option<Refund>,
    responses(
        (status = 200, description = "The refunded order", body = Order),
        (status = 404, description = "`order_not_found`"),
        (status = 409, description = "`payment_mismatch`, `order_not_paid`, `order_cancelled`, `order_expired`, or `order_refunded` if it is too late for `restock: false`")))]
pub(super) async fn refund(
    CashierOrAdmin(caller): CashierOrAdmin,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    UnlabelledJson(Refund { payment_reference, restock }): UnlabelledJson<Refund>,
) -> Result<Json<Order>, Problem> {
    let (reference, restock) = (payment_reference.map(|it| it.0.0), restock.unwrap_or(true));
    let order = app.reads.order(id).await?;
    change(&app, &caller, order, OrderChange::Refund { reference, restock }).await
}
