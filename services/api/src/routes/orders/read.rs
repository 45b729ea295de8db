//! Reading an order, and who may.

use axum::{Json, extract::State};
use seckill_domain::{Order, OrderId};

use crate::{
    App,
    auth::{Caller, Power, require},
    input::{IdInPath, Wait},
    problem::{Code, Problem},
};

/// Read an order
///
/// For its buyer, `seckill:support` and `seckill:pay`. The answer always comes from Postgres.
#[utoipa::path(get, path = "/v1/orders/{id}", operation_id = "read_order", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Wait),
    responses(
        (status = 200, description = "The order", body = Order),
        (status = 404, description = "`order_not_found`, also for someone else's order")))]
pub(super) async fn read(
    caller: Caller,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
) -> Result<Json<Order>, Problem> {
    Ok(Json(app.reads.await_confirmation(visible(&app, &caller, id).await?, wait).await))
}

/// Someone else's order looks exactly like one that does not exist.
async fn visible(app: &App, caller: &Caller, id: OrderId) -> Result<Order, Code> {
    let order = app.reads.order(caller, id).await?;
    let may_see = caller.owns(&order) || caller.has(Power::Support) || caller.has(Power::Pay);
    if may_see { Ok(order) } else { Err(Code::OrderNotFound) }
}

/// The order, for its buyer and for support, who may do whatever the buyer may.
pub(super) async fn in_hand(app: &App, caller: &Caller, id: OrderId) -> Result<Order, Problem> {
    let order = visible(app, caller, id).await?;
    let is_allowed = caller.owns(&order) || caller.has(Power::Support);
    require(is_allowed, "only the order's buyer and seckill:support may do this")?;
    Ok(order)
}
