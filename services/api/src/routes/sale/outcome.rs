//! What a buyer is told after a purchase, a grant or a request to enter a line.

use std::time::Duration;

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use seckill_domain::{Order, OrderId, OrderStatus, Purchase, VoucherId};
use seckill_stock::Update;

use crate::{
    App,
    problem::{Code, Problem},
    reads::Status,
};

pub(super) async fn order_of(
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
        Purchase::AlreadyOrdered(id) => match Box::pin(app.reads.status(id)).await {
            Ok(Status::Live(order)) => already_ordered(id, Some(order.status)),
            Ok(Status::Dead(status)) => already_ordered(id, Some(status)),
            Err(Code::OrderNotFound) => {
                Box::pin(replace_copy(app, voucher)).await.err().unwrap_or(Code::Busy.into())
            }
            Err(_) => already_ordered(id, None),
        },
        Purchase::Refused(refusal) => refusal.into(),
        Purchase::Blocked => Code::UserBlocked.into(),
        Purchase::IdentityNeeded { claim } => Code::IdentityNeeded.because(format!(
            "the voucher needs the claim {claim}, which is missing or unverified"
        )),
        Purchase::LimitReached(Some(order)) => Code::LimitReached
            .because("the buyer has a live order in this voucher's group")
            .with(|details| details.order_id = Some(order)),
        Purchase::LimitReached(None) => {
            Code::LimitReached.because("the limit is one for each person")
        }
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
    if let Some(fresh) = app.for_buyers.voucher(voucher).await? {
        let update = Update { replaces: Some(fresh.history), ..Update::default() };
        // Best effort: the buyer's next request tries again.
        let _ = app.stock.sync(&fresh, &update).await;
    }
    Ok(())
}

pub(super) fn already_ordered(order: OrderId, status: Option<OrderStatus>) -> Problem {
    Problem::from(Code::AlreadyOrdered)
        .with(|details| (details.order_id, details.order_status) = (Some(order), status))
}

pub(super) async fn won(app: &App, order: Order, wait: Duration) -> Response {
    let order = app.reads.await_confirmation(order, wait).await;
    let status = if order.status == OrderStatus::Reserved {
        StatusCode::ACCEPTED
    } else {
        StatusCode::CREATED
    };
    (status, [(header::LOCATION, format!("/v1/orders/{}", order.id))], Json(order)).into_response()
}
