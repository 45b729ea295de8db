//! Cancelling an unpaid order, and giving it more time.

use axum::{Json, extract::State};
use seckill_domain::{ChangeRequest, Order, OrderChange, OrderId};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{change::change, read::in_hand};
use crate::{
    App,
    auth::{Caller, CashierOrSupport, Power},
    input::{IdInPath, JsonBody, NoBody, Time, Wait},
    problem::Problem,
};

/// More time to pay.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OrderPatch {
    /// It cannot be earlier than the present one, later than the voucher's `redeem_until`, or more than a year
    /// after the confirmation.
    #[schema(value_type = String, format = DateTime)]
    pay_by: Time,
}

/// Cancel an order
///
/// For its buyer and `seckill:support`. All its units go back on sale. Support can also end a free order that is
/// partly used, whose used units are then written off.
#[utoipa::path(post, path = "/v1/orders/{id}/cancel", operation_id = "cancel", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Wait),
    responses(
        (status = 200, description = "The cancelled order", body = Order),
        (status = 404, description = "`order_not_found`, also for someone else's order"),
        (status = 409, description = "`not_confirmed_yet`, `order_paid`, `order_redeemed`, `order_expired` or `order_refunded`")))]
pub(super) async fn cancel(
    caller: Caller,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
    _: NoBody,
) -> Result<Json<Order>, Problem> {
    let order = in_hand(&app, &caller, id).await?;
    let cancel = OrderChange::Cancel { writes_off: caller.has(Power::Support) };
    change(&app, &caller, ChangeRequest::of(&order, cancel, caller.author()?), wait).await
}

/// Give more time to pay
///
/// Needs `seckill:support` or `seckill:pay`. The order must still be `confirmed`. An expired one needs a grant.
#[utoipa::path(patch, path = "/v1/orders/{id}", operation_id = "extend_order", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Wait),
    request_body = OrderPatch,
    responses(
        (status = 200, description = "The order", body = Order),
        (status = 404, description = "`order_not_found`"),
        (status = 409, description = "`not_confirmed_yet`, `order_paid`, `order_cancelled`, `order_expired` or `order_refunded`")))]
pub(super) async fn extend(
    CashierOrSupport(caller): CashierOrSupport,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
    JsonBody(patch): JsonBody<OrderPatch>,
) -> Result<Json<Order>, Problem> {
    let (extend, author) = (OrderChange::Extend { pay_by: patch.pay_by.0 }, caller.author()?);
    change(&app, &caller, ChangeRequest { order: id, change: extend, author, restocks: None }, wait)
        .await
}
