//! Buying, and reading one order.

use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use seckill_domain::{Buyer, Order, OrderId, OrderStatus, Purchase, VoucherId};
use seckill_telemetry::metrics;

use crate::{
    App,
    auth::Caller,
    input::{IdInPath, Wait},
    problem::{Code, Problem},
    request,
};

/// Buy a voucher
///
/// A 202 is a win, and is never taken back. Repeating is safe: a buyer who has an order is told its id.
#[utoipa::path(post, path = "/v1/vouchers/{id}/orders", operation_id = "buy", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, example = "coffee"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "`wait=N` waits up to N seconds, at most 30, for the confirmation")),
    responses(
        (status = 201, description = "Won, and confirmed within the wait", body = Order, headers(("Location" = String))),
        (status = 202, description = "Won. The confirmation follows", body = Order, headers(("Location" = String))),
        (status = 403, description = "`user_blocked` or `forbidden`"),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "The first that applies of `already_ordered`, `ended`, `not_started`, `paused` and `sold_out`")))]
pub(super) async fn buy(
    caller: Caller,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    Wait(wait): Wait,
) -> Result<Response, Problem> {
    app.catalog
        .require(&voucher)
        .await
        .inspect_err(|code| metrics().purchase(None, code.name()))?;
    let buyer = Buyer { voucher: voucher.clone(), user: caller.user, trace: request::trace() };
    let outcome = match app.sale.buy(buyer).await {
        Ok(Purchase::Accepted(order)) => Ok(order),
        Ok(Purchase::AlreadyOrdered(order)) => Err(Problem::already_ordered(order)),
        Ok(Purchase::Refused(refusal)) => Err(refusal.into()),
        Ok(Purchase::Blocked) => Err(Code::UserBlocked.into()),
        Ok(Purchase::NoSuchVoucher) => Err(Code::VoucherNotFound.into()),
        Err(code) => Err(code.into()),
    };
    metrics().purchase(
        Some(&voucher),
        outcome.as_ref().map_or_else(|problem| problem.code.name(), |_| "accepted"),
    );
    let order = app.orders.await_confirmation(*outcome?, wait).await;
    let status = if order.status == OrderStatus::Reserved {
        StatusCode::ACCEPTED
    } else {
        StatusCode::CREATED
    };
    Ok((status, [(header::LOCATION, format!("/v1/orders/{}", order.id))], Json(order))
        .into_response())
}

/// Read an order
///
/// For its buyer, `seckill:admin` and `seckill:pay`. The answer always comes from Postgres.
#[utoipa::path(get, path = "/v1/orders/{id}", operation_id = "read_order", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, format = "uuid"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "`wait=N` waits up to N seconds, at most 30, while the order is `reserved`")),
    responses(
        (status = 200, description = "The order", body = Order),
        (status = 404, description = "`order_not_found`, also for someone else's order")))]
pub(super) async fn read(
    caller: Caller,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
) -> Result<Response, Problem> {
    let order = app.orders.await_confirmation(visible(&app, &caller, id).await?, wait).await;
    Ok(([(header::CACHE_CONTROL, "no-store")], Json(order)).into_response())
}

/// Someone else's order looks exactly like one that does not exist.
pub(super) async fn visible(app: &App, caller: &Caller, id: OrderId) -> Result<Order, Code> {
    Some(app.orders.get(id).await?).filter(|order| caller.may_see(order)).ok_or(Code::OrderNotFound)
}
