//! The routes of orders, and reading one.

mod buy;
mod export;
mod life;
mod lists;

use axum::{
    Json,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use seckill_domain::{Order, OrderId};
use utoipa_axum::{router::OpenApiRouter, routes};

pub(super) use buy::refusal;

use crate::{
    App,
    auth::Caller,
    input::{IdInPath, Wait},
    problem::{Code, Problem},
};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(buy::buy, lists::of_voucher))
        .routes(routes!(buy::grant))
        .routes(routes!(lists::search))
        .routes(routes!(read, life::extend))
        .routes(routes!(life::pay))
        .routes(routes!(life::cancel))
        .routes(routes!(life::refund))
}

/// Read an order
///
/// For its buyer, `seckill:support` and `seckill:pay`. The answer always comes from Postgres.
#[utoipa::path(get, path = "/v1/orders/{id}", operation_id = "read_order", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, format = "uuid"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "`wait=N` waits up to N seconds, at most 30, while the order is `reserved`")),
    responses(
        (status = 200, description = "The order", body = Order),
        (status = 404, description = "`order_not_found`, also for someone else's order")))]
async fn read(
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
