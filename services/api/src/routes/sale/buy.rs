//! Buying.

use axum::{extract::State, response::Response};
use seckill_domain::{Order, OrderId, VoucherId, Wish, limits::Identity};
use seckill_telemetry::metrics;
use serde::Deserialize;
use utoipa::ToSchema;

use super::outcome::{already_ordered, order_of, won};
use crate::{
    App,
    auth::{Account, IdentifiedBuyer},
    input::{IdInPath, IdentityHeader, Quantity, UnlabelledJson, Wait},
    problem::Problem,
    reads::Status,
    request,
};

/// What a buyer asks for.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewOrder {
    /// Up to the voucher's `max_quantity`. The buyer gets all of them or none.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 100, default = 1)]
    quantity: Option<Quantity>,
    /// To buy again: the buyer's latest order, which was cancelled, expired or refunded.
    #[schema(value_type = Option<String>, format = "uuid")]
    replaces: Option<OrderId>,
}

/// Buy a voucher
///
/// A 202 is a win, and is never taken back. Repeating is safe: a buyer who has an order is told its id and status.
#[utoipa::path(post, path = "/v1/vouchers/{id}/orders", operation_id = "buy", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, example = "coffee"), Wait, IdentityHeader),
    request_body = Option<NewOrder>,
    responses(
        (status = 201, description = "Won, and confirmed within the wait", body = Order, headers(("Location" = String))),
        (status = 202, description = "Won. The confirmation follows", body = Order, headers(("Location" = String))),
        (status = 403, description = "`members_only`, `user_blocked`, `identity_needed` or `forbidden`"),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "The first that applies of `already_ordered`, `ended`, `not_started`, `paused`, `draw_pending`, `sold_out`, `not_enough_left` and `limit_reached`")))]
pub(super) async fn buy(
    IdentifiedBuyer(buyer, identity): IdentifiedBuyer,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    Wait(wait): Wait,
    UnlabelledJson(new): UnlabelledJson<NewOrder>,
) -> Result<Response, Problem> {
    app.catalog
        .require(&voucher)
        .await
        .inspect_err(|code| metrics().purchase(None, code.name()))?;
    let buyer = attempt(buyer, identity, &voucher, new.quantity, new.replaces);
    // Boxed, because the handler's future is copied several times.
    let outcome = Box::pin(purchase(&app, buyer)).await;
    metrics().purchase(
        Some(&voucher),
        outcome.as_ref().map_or_else(|problem| problem.code.name(), |_| "accepted"),
    );
    Ok(Box::pin(won(&app, *outcome?, wait)).await)
}

async fn purchase(app: &App, buyer: seckill_domain::Buyer) -> Result<Box<Order>, Problem> {
    // Redis cannot tell that an order is still live, and would hold units for a rebuy that must fail.
    if let Some(replaced) = buyer.wish.replaces
        && let Ok(Status::Live(order)) = Box::pin(app.reads.status(replaced)).await
        && (&order.voucher_id, &order.user_id) == (&buyer.voucher, &buyer.user)
    {
        let line = Box::pin(app.catalog.line_of(&buyer.voucher)).await;
        return Err(already_ordered(order.id, Some(order.status)).with_line(line));
    }
    let voucher = buyer.voucher.clone();
    let (purchase, line) = app.sale.buy(buyer).await?;
    order_of(app, &voucher, purchase).await.map_err(|problem| problem.with_line(line))
}

/// What this request asks of the gate.
pub(crate) fn attempt(
    Account { user, scopes, .. }: Account,
    identity: Identity,
    voucher: &VoucherId,
    quantity: Option<Quantity>,
    replaces: Option<OrderId>,
) -> seckill_domain::Buyer {
    let wish = Wish { quantity: quantity.map_or(1, |quantity| quantity.0 as i32), replaces };
    seckill_domain::Buyer {
        voucher: voucher.clone(),
        user,
        trace: request::trace(),
        wish,
        scopes,
        identity,
    }
}
