//! Paying, cancelling, refunding and giving more time. Each is safe to repeat.

use std::time::Duration;

use axum::{Json, extract::State};
use seckill_domain::{Order, OrderChange, OrderId, OrderRefusal, OrderStatus};
use seckill_ledger::{Changed, Claim, Confirmation};
use seckill_telemetry::{BatchSpans, Operation, metrics};
use serde::Deserialize;
use utoipa::ToSchema;

use super::visible;
use crate::{
    App,
    auth::{Caller, Support, require},
    input::{IdInPath, JsonBody, Line, LooseId, OptionalJson, Time, Wait},
    problem::Problem,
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

/// The terms of a refund. Other fields are ignored, and so is a body that is no JSON object.
#[derive(Default, Deserialize, ToSchema)]
pub(super) struct Refund {
    /// The payment that is returned. If the order was paid with another, nothing changes.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 255, example = "charge-1001")]
    payment_reference: Option<LooseId<Line<255>>>,
    /// With `false`, no unit goes back on sale. Redeemed units never do.
    #[schema(default = true)]
    restock: Option<bool>,
}

/// More time to pay.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OrderPatch {
    /// It cannot be earlier than the present one.
    #[schema(value_type = String, format = DateTime)]
    pay_by: Time,
}

/// Record a payment
///
/// Needs `seckill:pay`, and is never open to the order's own buyer. It succeeds as long as the order is
/// still `confirmed`, and again for the same reference. After any 409 but `not_confirmed_yet`, compare the
/// problem's `payment_reference` with yours. If it is the same, this payment was recorded earlier. If it
/// differs or is absent, this money has bought nothing.
#[utoipa::path(post, path = "/v1/orders/{id}/pay", operation_id = "pay", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, format = "uuid"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "With `wait=N`, an order that is still `reserved` is confirmed first, also while Kafka is down")),
    request_body = Payment,
    responses(
        (status = 200, description = "The paid order", body = Order),
        (status = 404, description = "`order_not_found`"),
        (status = 409, description = "`not_confirmed_yet`, `order_expired`, `order_cancelled`, `order_refunded`, or `order_paid` if it has another payment or is free")))]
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
    change(
        &app,
        &caller,
        ensure_confirmed(&app, order, wait).await?,
        OrderChange::Pay { reference },
    )
    .await
}

/// Cancel an order
///
/// For its buyer and `seckill:support`. The units go back on sale.
#[utoipa::path(post, path = "/v1/orders/{id}/cancel", operation_id = "cancel", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, format = "uuid"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "With `wait=N`, an order that is still `reserved` is confirmed first, also while Kafka is down")),
    responses(
        (status = 200, description = "The cancelled order", body = Order),
        (status = 404, description = "`order_not_found`, also for someone else's order"),
        (status = 409, description = "`not_confirmed_yet`, `order_paid`, `order_redeemed`, `order_expired` or `order_refunded`")))]
pub(super) async fn cancel(
    caller: Caller,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
) -> Result<Json<Order>, Problem> {
    let order = visible(&app, &caller, id).await?;
    require(
        caller.owns(&order) || caller.is_support,
        "only the buyer and seckill:support may cancel",
    )?;
    change(&app, &caller, ensure_confirmed(&app, order, wait).await?, OrderChange::Cancel).await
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
        (status = 409, description = "`payment_mismatch`, `order_not_paid`, `order_cancelled`, `order_expired` or `upgrade_in_progress`")))]
pub(super) async fn refund(
    caller: Caller,
    State(app): State<App>,
    id: Result<IdInPath<OrderId>, Problem>,
    terms: Result<OptionalJson<Refund>, Problem>,
) -> Result<Json<Order>, Problem> {
    require(
        caller.takes_payments || caller.is_admin,
        "this needs the scope seckill:pay or seckill:admin",
    )?;
    let Refund { payment_reference, restock } = terms?.0;
    let (reference, restock) = (payment_reference.map(|it| it.0.0), restock.unwrap_or(true));
    if !restock {
        app.require_finished_upgrade().await?;
    }
    let order = visible(&app, &caller, id?.0).await?;
    change(&app, &caller, order, OrderChange::RefundWith { reference, restock }).await
}

/// Give more time to pay
///
/// Needs `seckill:support`. The order must still be `confirmed`. An expired one needs a grant.
#[utoipa::path(patch, path = "/v1/orders/{id}", operation_id = "extend_order", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, format = "uuid"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "With `wait=N`, an order that is still `reserved` is confirmed first, also while Kafka is down")),
    request_body = OrderPatch,
    responses(
        (status = 200, description = "The order", body = Order),
        (status = 404, description = "`order_not_found`"),
        (status = 409, description = "`not_confirmed_yet`, `order_paid`, `order_cancelled`, `order_expired`, `order_refunded` or `upgrade_in_progress`")))]
pub(super) async fn extend(
    Support(caller): Support,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
    JsonBody(patch): JsonBody<OrderPatch>,
) -> Result<Json<Order>, Problem> {
    app.require_finished_upgrade().await?;
    let order = ensure_confirmed(&app, app.orders.get(id).await?, wait).await?;
    change(&app, &caller, order, OrderChange::Extend { pay_by: patch.pay_by.0 }).await
}

/// Confirms a reserved order here, in place of the consumer, if the caller is willing to wait. The
/// consumer later ignores the order's message as a repeat.
async fn ensure_confirmed(app: &App, order: Order, wait: Duration) -> Result<Order, Problem> {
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

async fn change(
    app: &App,
    caller: &Caller,
    order: Order,
    change: OrderChange,
) -> Result<Json<Order>, Problem> {
    let mut trace = request::trace();
    let mut span =
        BatchSpans::enter_alone(Operation::PostgresTransaction("UPDATE orders"), &mut trace);
    let changed = app.ledger_of(caller).change_order(order.clone(), &change, trace).await;
    span.record(&changed);
    drop(span);
    match changed? {
        Changed::Moved { order, released } => {
            match change {
                OrderChange::Extend { .. } => metrics().staff_action("extend"),
                _ => metrics().order_changed(&order.voucher_id, order.status),
            }
            for (voucher, quota) in &released {
                crate::routes::sync(app, voucher, quota).await;
            }
            Ok(Json(order))
        }
        Changed::AlreadyDone(order) => Ok(Json(order)),
        Changed::Refused(refusal)
            if matches!(change, OrderChange::Cancel | OrderChange::Extend { .. }) =>
        {
            Err(refusal.into())
        }
        Changed::Refused(refusal) => {
            let recorded = recorded_payment(app, order, refusal).await?;
            Err(Problem::from(refusal).with(|details| details.payment_reference = recorded))
        }
    }
}

/// The payment may have been recorded since `seen` was read. Once there, it never changes.
async fn recorded_payment(
    app: &App,
    seen: Order,
    refusal: OrderRefusal,
) -> Result<Option<String>, Problem> {
    let is_paid = matches!(
        refusal,
        OrderRefusal::Paid | OrderRefusal::Refunded | OrderRefusal::PaymentMismatch
    );
    match seen.payment_reference {
        None if is_paid => Ok(app.orders.get(seen.id).await?.payment_reference),
        recorded => Ok(recorded),
    }
}
