//! The switch that stops the whole shop.

use std::time::Duration;

use axum::{Json, extract::State, http::StatusCode};
use jiff::Timestamp;
use seckill_domain::UserId;
use seckill_telemetry::metrics;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    App,
    auth::{Admin, Support},
    input::{JsonBody, Line, NoBody},
    problem::Problem,
    request,
};

/// The terms of a halt.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct HaltTerms {
    /// For the shop's own staff. Buyers never see it.
    #[schema(value_type = String, min_length = 1, max_length = 1000, example = "A wrong price")]
    reason: Line<1_000>,
    /// With `true`, no code can be redeemed either. Without it, the tills stay as they are.
    tills: Option<bool>,
}

/// Whether the shop is halted.
#[derive(Default, Serialize, ToSchema)]
pub(super) struct Halt {
    halted: bool,
    #[schema(required)]
    reason: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime, required)]
    since: Option<Timestamp>,
    /// No code can be redeemed.
    tills: bool,
    /// The member of staff who halted it. It is `null` if seckill did so by itself.
    #[schema(value_type = Option<String>, required)]
    by: Option<UserId>,
}

impl From<seckill_ledger::Halt> for Halt {
    fn from(seckill_ledger::Halt { reason, since, tills, by }: seckill_ledger::Halt) -> Self {
        Self { halted: true, reason: Some(reason), since: Some(since), tills, by }
    }
}

/// See whether the shop is halted
///
/// Needs `seckill:support`.
#[utoipa::path(get, path = "/v1/halt", operation_id = "read_halt", tag = "Halt", security(("token" = [])),
    responses((status = 200, description = "The halt, if there is one", body = Halt)))]
pub(super) async fn read(
    Support(_caller): Support,
    State(app): State<App>,
) -> Result<Json<Halt>, Problem> {
    Ok(Json(app.edits.halt_in_force().await?.map(Halt::from).unwrap_or_default()))
}

/// Halt the shop
///
/// Needs `seckill:admin`. Once it has answered, nobody can buy or enter a line, no line is served, no draw is made
/// and no order expires. Payments, refunds and grants go on. A halt that seckill has made by itself keeps its
/// reason.
#[utoipa::path(put, path = "/v1/halt", operation_id = "halt", tag = "Halt", security(("token" = [])),
    request_body = HaltTerms, responses((status = 200, description = "The halt", body = Halt)))]
pub(super) async fn halt(
    Admin(admin): Admin,
    State(app): State<App>,
    JsonBody(terms): JsonBody<HaltTerms>,
) -> Result<Json<Halt>, Problem> {
    let halt = app.ledger_of(&admin).halt(&terms.reason.0, terms.tills).await?;
    metrics().staff_action("halt");
    spread(&app).await;
    Ok(Json(halt.into()))
}

/// Lift the halt
///
/// Needs `seckill:admin`. Unpaid orders get back the time to pay that they had when the halt began, unless they
/// have been given a new `pay_by` since. After a failure, repeat the request.
#[utoipa::path(delete, path = "/v1/halt", operation_id = "resume", tag = "Halt", security(("token" = [])),
    responses((status = 204, description = "The shop is not halted")))]
pub(super) async fn resume(
    Admin(admin): Admin,
    State(app): State<App>,
    _: NoBody,
) -> Result<StatusCode, Problem> {
    app.ledger_of(&admin).resume(&request::trace()).await?;
    metrics().staff_action("resume");
    spread(&app).await;
    Ok(StatusCode::NO_CONTENT)
}

/// Tells the caches at once. If that fails, the reconciler does it.
async fn spread(app: &App) {
    app.catalog.forget_states();
    for voucher in app.edits.awake_vouchers(Duration::ZERO, 0, 1).await.unwrap_or_default() {
        crate::routes::sync(app, &voucher).await;
    }
}
