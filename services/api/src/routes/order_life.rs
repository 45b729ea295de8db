//! Paying, cancelling and refunding. Each is safe to repeat.

use std::time::Duration;

use axum::{Json, extract::State};
use seckill_domain::{Order, OrderChange, OrderId, OrderStatus};
use seckill_ledger::{Changed, Claim, Confirmation};
use seckill_telemetry::{BatchSpans, Operation, metrics};
use serde::Deserialize;
use utoipa::ToSchema;

use super::orders::visible;
use crate::{
    App,
    auth::Caller,
    input::{IdInPath, JsonBody, Line, LooseId, Wait},
    problem::{Code, Problem},
    request,
};

/// A payment that the shop has taken.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Payment {
    /// The payment provider's id for it. An integer stands for its digits.
    #[schema(value_type = String, min_length = 1, max_length = 255, example = "charge-1001")]
    payment_reference: LooseId<Line<255>>,
}

/// Record a payment
///
/// Needs `seckill:pay`, and is never open to the order's own buyer. It succeeds as long as the order is
/// still `confirmed`, and again for the same reference. After any 409 but `not_confirmed_yet`, the money
/// has bought nothing.
#[utoipa::path(post, path = "/v1/orders/{id}/pay", operation_id = "pay", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, format = "uuid"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "With `wait=N`, an order that is still `reserved` is confirmed first, also while Kafka is down")),
    request_body = Payment,
    responses(
        (status = 200, description = "The paid order", body = Order),
        (status = 404, description = "`order_not_found`"),
        (status = 409, description = "`not_confirmed_yet`, `order_expired`, `order_cancelled`, `order_refunded`, or `order_paid` under another reference")))]
pub(super) async fn pay(
    caller: Caller,
    State(app): State<App>,
    id: Result<IdInPath<OrderId>, Problem>,
    Wait(wait): Wait,
    payment: Result<JsonBody<Payment>, Problem>,
) -> Result<Json<Order>, Problem> {
    require(caller.takes_payments, "this needs the scope seckill:pay")?;
    let reference = payment?.0.payment_reference.0.0;
    let order = visible(&app, &caller, id?.0).await?;
    require(!caller.owns(&order), "a buyer cannot record their own payment")?;
    change(&app, confirmed(&app, order, wait).await?, OrderChange::Pay { reference }).await
}

/// Cancel an order
///
/// For its buyer and `seckill:admin`. The unit goes back on sale, though not to this buyer.
#[utoipa::path(post, path = "/v1/orders/{id}/cancel", operation_id = "cancel", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, format = "uuid"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "With `wait=N`, an order that is still `reserved` is confirmed first, also while Kafka is down")),
    responses(
        (status = 200, description = "The cancelled order", body = Order),
        (status = 404, description = "`order_not_found`, also for someone else's order"),
        (status = 409, description = "`not_confirmed_yet`, `order_paid`, `order_expired` or `order_refunded`")))]
pub(super) async fn cancel(
    caller: Caller,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
) -> Result<Json<Order>, Problem> {
    let order = visible(&app, &caller, id).await?;
    require(caller.owns(&order) || caller.is_admin, "only the buyer and seckill:admin may cancel")?;
    change(&app, confirmed(&app, order, wait).await?, OrderChange::Cancel).await
}

/// Refund an order
///
/// Needs `seckill:pay` or `seckill:admin`. The unit goes back on sale. Returning the money is up to the shop.
#[utoipa::path(post, path = "/v1/orders/{id}/refund", operation_id = "refund", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid")),
    responses(
        (status = 200, description = "The refunded order", body = Order),
        (status = 404, description = "`order_not_found`"),
        (status = 409, description = "`order_not_paid`, `order_cancelled` or `order_expired`")))]
pub(super) async fn refund(
    caller: Caller,
    State(app): State<App>,
    id: Result<IdInPath<OrderId>, Problem>,
) -> Result<Json<Order>, Problem> {
    require(
        caller.takes_payments || caller.is_admin,
        "this needs the scope seckill:pay or seckill:admin",
    )?;
    change(&app, visible(&app, &caller, id?.0).await?, OrderChange::Refund).await
}

fn require(allowed: bool, otherwise: &str) -> Result<(), Problem> {
    if allowed { Ok(()) } else { Err(Code::Forbidden.because(otherwise)) }
}

/// Does the consumer's work for a caller who is willing to wait. The message is a repeat when it comes.
async fn confirmed(app: &App, order: Order, wait: Duration) -> Result<Order, Problem> {
    if wait.is_zero() || order.status != OrderStatus::Reserved {
        return Ok(order);
    }
    let Order { id, voucher_id: voucher, user_id: user, .. } = order;
    let mut trace = request::trace();
    let mut span =
        BatchSpans::enter_alone(Operation::PostgresTransaction("INSERT orders outbox"), &mut trace);
    let outcome =
        app.ledger.confirm_now(Claim { order: id, voucher: voucher.clone(), user, trace }).await;
    span.record(&outcome);
    drop(span);
    if let Confirmation::Confirmed { waited } = outcome? {
        metrics().confirmed(&voucher, waited.as_secs_f64());
    }
    Ok(app.orders.get(id).await?)
}

async fn change(app: &App, order: Order, change: OrderChange) -> Result<Json<Order>, Problem> {
    let mut trace = request::trace();
    let mut span =
        BatchSpans::enter_alone(Operation::PostgresTransaction("UPDATE orders"), &mut trace);
    let changed = app.ledger.change_order(order, &change, trace).await;
    span.record(&changed);
    drop(span);
    match changed? {
        Changed::Moved { order, released } => {
            metrics().order_changed(&order.voucher_id, order.status);
            for (voucher, quota) in &released {
                super::sync(app, voucher, quota).await;
            }
            Ok(Json(order))
        }
        Changed::AlreadyDone(order) => Ok(Json(order)),
        Changed::Refused(refusal) => Err(refusal.into()),
    }
}
