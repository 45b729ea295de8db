//! Granting an order to a buyer.

use axum::{extract::State, response::Response};
use seckill_domain::{Order, OrderId, Scopes, UserId, VoucherId, limits::Identity};
use seckill_stock::Update;
use seckill_telemetry::metrics;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    buy::attempt,
    outcome::{order_of, won},
};
use crate::{
    App,
    auth::{Account, Admin, Login},
    input::{IdInPath, JsonBody, Line, LooseId, Quantity, Wait},
    problem::Problem,
};

/// An order that the shop gives to a buyer.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Grant {
    /// An integer stands for its digits.
    #[schema(value_type = String, min_length = 1, max_length = 255, example = "alice")]
    user_id: LooseId<UserId>,
    /// For the order's history. The buyer never sees it.
    #[schema(value_type = String, min_length = 1, max_length = 1000, example = "Charged after the order expired")]
    reason: Line<1_000>,
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 100, default = 1)]
    quantity: Option<Quantity>,
    /// Needed if the buyer has an order: their latest one, which was cancelled, expired or refunded.
    #[schema(value_type = Option<String>, format = "uuid")]
    replaces: Option<OrderId>,
}

/// Grant an order
///
/// Needs `seckill:admin`. It takes free units whatever the window, the pause, `members`, the line, `max_rebuys` and `one_per` say.
/// The order has the voucher's price, and goes on like any other. The answers are those of a purchase.
#[utoipa::path(post, path = "/v1/vouchers/{id}/grants", operation_id = "grant", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, example = "coffee"), Wait),
    request_body = Grant,
    responses(
        (status = 201, description = "Granted, and confirmed within the wait", body = Order, headers(("Location" = String))),
        (status = 202, description = "Granted. The confirmation follows", body = Order, headers(("Location" = String))),
        (status = 403, description = "`user_blocked` or `forbidden`"),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "`already_ordered`, `sold_out`, `not_enough_left`, or `limit_reached` if the buyer has a live order in the group")))]
pub(super) async fn grant(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    Wait(wait): Wait,
    JsonBody(Grant { user_id, reason, quantity, replaces }): JsonBody<Grant>,
) -> Result<Response, Problem> {
    let buyer = Account { login: Login::Customers, user: user_id.0, scopes: Scopes::default() };
    let buyer = attempt(buyer, Identity::default(), &voucher, quantity, replaces);
    let mut admission = app.ledger_of(&admin).grant(&buyer, &reason.0).await?;
    let mut update = Update::default();
    update.settle(&buyer.user, buyer.wish.quantity, admission.attempts[0]);
    for voucher in admission.vouchers.values() {
        // Best effort: the reconciler stores whatever this does not.
        let _ = app.stock.sync(voucher, &update).await;
    }
    let line = admission.vouchers.get(&voucher).map(|it| it.terms.line).unwrap_or_default();
    let order = order_of(&app, &buyer.voucher, admission.purchases.remove(0)).await;
    let order = order.map_err(|problem| problem.with_line(line))?;
    metrics().staff_action("grant");
    Ok(won(&app, *order, wait).await)
}
