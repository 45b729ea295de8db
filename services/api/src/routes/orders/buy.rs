//! Buying, and granting an order to a buyer.

use std::time::Duration;

use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use seckill_domain::{
    Buyer, Order, OrderId, OrderStatus, Purchase, Scopes, UserId, VoucherId, Wish,
};
use seckill_stock::Update;
use seckill_telemetry::metrics;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    App,
    auth::{Admin, Caller},
    input::{IdInPath, JsonBody, Line, LooseId, OptionalJson, Quantity, Wait},
    order_watch::Status,
    problem::{Code, Problem},
    request,
};

/// What a buyer asks for. Other fields are ignored, and so is a body that is no JSON object.
#[derive(Default, Deserialize, ToSchema)]
pub(super) struct NewOrder {
    /// Up to the voucher's `max_quantity`. The buyer gets all of them or none.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 100, default = 1)]
    quantity: Option<Quantity>,
    /// To buy again: the buyer's latest order, which was cancelled, expired or refunded.
    #[schema(value_type = Option<String>, format = "uuid")]
    replaces: Option<OrderId>,
}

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

impl NewOrder {
    fn wish(&self) -> Wish {
        Wish {
            quantity: self.quantity.map_or(1, |quantity| quantity.0 as i32),
            replaces: self.replaces,
        }
    }
}

/// Buy a voucher
///
/// A 202 is a win, and is never taken back. Repeating is safe: a buyer who has an order is told its id and status.
#[utoipa::path(post, path = "/v1/vouchers/{id}/orders", operation_id = "buy", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, example = "coffee"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "`wait=N` waits up to N seconds, at most 30, for the confirmation")),
    request_body = Option<NewOrder>,
    responses(
        (status = 201, description = "Won, and confirmed within the wait", body = Order, headers(("Location" = String))),
        (status = 202, description = "Won. The confirmation follows", body = Order, headers(("Location" = String))),
        (status = 403, description = "`members_only`, `user_blocked` or `forbidden`"),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "The first that applies of `already_ordered`, `ended`, `not_started`, `paused`, `draw_pending`, `sold_out` and `not_enough_left`")))]
pub(super) async fn buy(
    caller: Caller,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    Wait(wait): Wait,
    OptionalJson(new): OptionalJson<NewOrder>,
) -> Result<Response, Problem> {
    app.catalog
        .require(&voucher)
        .await
        .inspect_err(|code| metrics().purchase(None, code.name()))?;
    let Caller { user, scopes, .. } = caller;
    let wish = new.wish();
    if let Some((refusal, line)) =
        app.sale.sold_out.refusal(&voucher, &user, wish.quantity, &scopes)
    {
        let problem = Problem::from(refusal).with_line(line);
        metrics().purchase(Some(&voucher), problem.code.name());
        return Err(problem);
    }
    let buyer = Buyer { voucher: voucher.clone(), user, trace: request::trace(), wish, scopes };
    // Boxed, because the handler's future is copied several times, and most of a crowd never gets here.
    let outcome = Box::pin(purchase(&app, buyer)).await;
    metrics().purchase(
        Some(&voucher),
        outcome.as_ref().map_or_else(|problem| problem.code.name(), |_| "accepted"),
    );
    Ok(Box::pin(won(&app, *outcome?, wait)).await)
}

/// Grant an order
///
/// Needs `seckill:admin`. It takes free units whatever the window, the pause, `members`, the line and `max_rebuys` say.
/// The order has the voucher's price, and goes on like any other. The answers are those of a purchase.
#[utoipa::path(post, path = "/v1/vouchers/{id}/grants", operation_id = "grant", tag = "Orders", security(("token" = [])),
    params(
        ("id" = String, Path, example = "coffee"),
        ("Prefer" = Option<String>, Header, nullable = false, example = "wait=5",
         description = "`wait=N` waits up to N seconds, at most 30, for the confirmation")),
    request_body = Grant,
    responses(
        (status = 201, description = "Granted, and confirmed within the wait", body = Order, headers(("Location" = String))),
        (status = 202, description = "Granted. The confirmation follows", body = Order, headers(("Location" = String))),
        (status = 403, description = "`user_blocked` or `forbidden`"),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "`already_ordered`, `sold_out`, `not_enough_left` or `upgrade_in_progress`")))]
pub(super) async fn grant(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    Wait(wait): Wait,
    JsonBody(Grant { user_id, reason, quantity, replaces }): JsonBody<Grant>,
) -> Result<Response, Problem> {
    app.require_finished_upgrade().await?;
    let wish = NewOrder { quantity, replaces }.wish();
    let buyer = Buyer {
        voucher,
        user: user_id.0,
        trace: request::trace(),
        wish,
        scopes: Scopes::default(),
    };
    let mut admission = app.ledger_of(&admin).grant(&buyer, &reason.0).await?;
    let mut update = Update::default();
    update.settle(&buyer.user, wish.quantity, admission.attempts[0]);
    for (voucher, quota) in &admission.quotas {
        // Best effort: the reconciler stores whatever this does not.
        let _ = app.stock.sync(voucher, quota, &update).await;
    }
    let line = admission.quotas.first().map(|(_, quota)| quota.line.kind).unwrap_or_default();
    let order = order_of(&app, &buyer.voucher, admission.purchases.remove(0)).await;
    let order = order.map_err(|problem| problem.with_line(line))?;
    metrics().staff_action("grant");
    Ok(won(&app, *order, wait).await)
}

async fn purchase(app: &App, buyer: Buyer) -> Result<Box<Order>, Problem> {
    // Redis cannot tell that an order is still live, and would hold units for a rebuy that must fail.
    if let Some(replaced) = buyer.wish.replaces
        && let Ok(Status::Live(order)) = Box::pin(app.orders.status(replaced)).await
        && (&order.voucher_id, &order.user_id) == (&buyer.voucher, &buyer.user)
    {
        let line = Box::pin(app.catalog.line_of(&buyer.voucher)).await;
        return Err(already_ordered(order.id, Some(order.status)).with_line(line));
    }
    let voucher = buyer.voucher.clone();
    let (purchase, line) = app.sale.buy(buyer).await?;
    order_of(app, &voucher, purchase).await.map_err(|problem| problem.with_line(line))
}

async fn order_of(
    app: &App,
    voucher: &VoucherId,
    purchase: Purchase,
) -> Result<Box<Order>, Problem> {
    match purchase {
        Purchase::Accepted(order) => Ok(order),
        refused => Err(refusal(app, voucher, refused).await),
    }
}

/// The answer to a buyer who gets no new order from this request.
pub(crate) async fn refusal(app: &App, voucher: &VoucherId, purchase: Purchase) -> Problem {
    match purchase {
        Purchase::Accepted(order) => already_ordered(order.id, Some(order.status)),
        // Boxed, so that it does not enlarge the future for the other answers.
        Purchase::AlreadyOrdered(id) => match Box::pin(app.orders.status(id)).await {
            Ok(Status::Live(order)) => already_ordered(id, Some(order.status)),
            Ok(Status::Dead(status)) => already_ordered(id, Some(status)),
            Err(Code::OrderNotFound) => {
                Box::pin(replace_copy(app, voucher)).await.err().unwrap_or(Code::Busy.into())
            }
            Err(_) => already_ordered(id, None),
        },
        Purchase::Refused(refusal) => refusal.into(),
        Purchase::Blocked => Code::UserBlocked.into(),
        Purchase::NoSuchVoucher => {
            app.catalog.forget(voucher);
            Code::VoucherNotFound.into()
        }
    }
}

/// Redis has named an order that Postgres lacks. The reconciler cannot notice that while the copy's
/// history and counts are right, so the copy is replaced here. If the copy is from another history,
/// this sync only makes Redis stop trusting it.
async fn replace_copy(app: &App, voucher: &VoucherId) -> Result<(), Problem> {
    tracing::warn!(%voucher, "Redis named an order that Postgres lacks; replacing the copy");
    for fresh in app.ledger.vouchers(std::slice::from_ref(voucher)).await? {
        let update = Update { replaces: Some(fresh.history), ..Update::default() };
        // Best effort: the buyer's next request tries again.
        let _ = app.stock.sync(voucher, &fresh.quota(), &update).await;
    }
    Ok(())
}

fn already_ordered(order: OrderId, status: Option<OrderStatus>) -> Problem {
    Problem::from(Code::AlreadyOrdered)
        .with(|details| (details.order_id, details.order_status) = (Some(order), status))
}

async fn won(app: &App, order: Order, wait: Duration) -> Response {
    let order = app.orders.await_confirmation(order, wait).await;
    let status = if order.status == OrderStatus::Reserved {
        StatusCode::ACCEPTED
    } else {
        StatusCode::CREATED
    };
    (status, [(header::LOCATION, format!("/v1/orders/{}", order.id))], Json(order)).into_response()
}
