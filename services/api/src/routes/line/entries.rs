//! A buyer's own entry: entering, reading and leaving.

use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use seckill_domain::{
    OrderId, Purchase, UserId, VoucherId,
    line::{Entering, EntryStatus},
    published::Entry,
};
use seckill_ledger::Leaver;
use seckill_telemetry::metrics;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    App,
    auth::{Buyer, IdentifiedBuyer},
    input::{IdInPath, IdentityHeader, JsonBody, NoBody, Quantity, Wait},
    problem::{Code, Problem},
    request,
    routes::sale,
};

/// What a buyer waits for.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewEntry {
    /// Up to the voucher's `max_quantity`. The buyer gets all of them or none.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 100, default = 1)]
    quantity: Option<Quantity>,
    /// To buy again: the buyer's latest order, which was cancelled, expired or refunded.
    #[schema(value_type = Option<String>, format = "uuid")]
    replaces: Option<OrderId>,
}

/// Enter a voucher's line
///
/// A waitlist opens with the sale, and a draw takes entries from its creation. If units are there for the
/// buyer, the entry is `served` at once. Repeating is safe.
#[utoipa::path(post, path = "/v1/vouchers/{id}/entries", operation_id = "enter", tag = "Line", security(("token" = [])),
    params(("id" = String, Path, example = "coffee"), IdentityHeader),
    request_body = Option<NewEntry>,
    responses(
        (status = 200, description = "The buyer was waiting already, and nothing has changed", body = Entry),
        (status = 201, description = "Entered", body = Entry, headers(("Location" = String))),
        (status = 403, description = "`members_only`, `user_blocked`, `identity_needed` or `forbidden`"),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "The first that applies of `no_line`, `already_ordered`, `ended`, `not_started`, `sold_out` if a draw has no ticket left, and `limit_reached`")))]
pub(super) async fn enter(
    IdentifiedBuyer(buyer, identity): IdentifiedBuyer,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    JsonBody(NewEntry { quantity, replaces }): JsonBody<NewEntry>,
) -> Result<Response, Problem> {
    app.catalog.require(&voucher).await.inspect_err(|code| metrics().entry(None, code.name()))?;
    let buyer = sale::attempt(buyer, identity, &voucher, quantity, replaces);
    let count = |outcome| metrics().entry(Some(&voucher), outcome);
    match app.sale.enter(buyer).await.inspect_err(|code| count(code.name()))? {
        (Entering::Joined(entry), _) => {
            count("joined");
            if entry.status == EntryStatus::Served {
                count("served");
            }
            let location = [(header::LOCATION, format!("/v1/vouchers/{voucher}/entries/me"))];
            Ok((StatusCode::CREATED, location, Json(entry)).into_response())
        }
        (Entering::Repeated(entry), _) => {
            count("repeated");
            Ok(Json(entry).into_response())
        }
        (Entering::TurnedAway(reason), line) => {
            let problem = sale::refusal(&app, &voucher, reason).await.with_line(line);
            count(problem.code.name());
            Err(problem)
        }
    }
}

/// Read one's own entry
#[utoipa::path(get, path = "/v1/vouchers/{id}/entries/me", operation_id = "read_entry", tag = "Line", security(("token" = [])),
    params(("id" = String, Path, example = "coffee"), Wait),
    responses(
        (status = 200, description = "The entry", body = Entry),
        (status = 404, description = "`voucher_not_found` or `entry_not_found`")))]
pub(super) async fn read(
    Buyer(buyer): Buyer,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    Wait(wait): Wait,
) -> Result<Json<Entry>, Problem> {
    Ok(Json(app.reads.await_turn(find(&app, &voucher, &buyer.user).await?, wait).await))
}

/// Leave a voucher's line
///
/// Repeating is safe. A buyer who has been served has an order, and can cancel that.
#[utoipa::path(delete, path = "/v1/vouchers/{id}/entries/me", operation_id = "leave", tag = "Line", security(("token" = [])),
    params(("id" = String, Path, example = "coffee")),
    responses(
        (status = 200, description = "The entry, which is out of the line", body = Entry),
        (status = 404, description = "`voucher_not_found` or `entry_not_found`"),
        (status = 409, description = "`already_ordered`: the entry was served first")))]
pub(super) async fn leave(
    Buyer(buyer): Buyer,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    _: NoBody,
) -> Result<Json<Entry>, Problem> {
    // Only an entry that may still be waiting takes the gate's lock.
    let mut entry = find(&app, &voucher, &buyer.user).await?;
    if matches!(entry.status, EntryStatus::Waiting | EntryStatus::Closed) {
        let leaver = Leaver { voucher: voucher.clone(), user: buyer.user, trace: request::trace() };
        entry = app.changes.leave(leaver).await?;
    }
    match entry.order_id {
        Some(order) => {
            let problem = sale::refusal(&app, &voucher, Purchase::AlreadyOrdered(order)).await;
            Err(problem.with_line(app.catalog.line_of(&voucher).await))
        }
        None => Ok(Json(entry)),
    }
}

async fn find(app: &App, voucher: &VoucherId, user: &UserId) -> Result<Entry, Code> {
    match app.reads.entries.get((voucher.clone(), user.clone())).await? {
        Some(entry) => Ok(entry),
        None => app.catalog.get(voucher).await.and(Err(Code::EntryNotFound)),
    }
}
