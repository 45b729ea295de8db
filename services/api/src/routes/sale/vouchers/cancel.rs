//! Calling an offer off.

use axum::{extract::State, response::Response};
use seckill_domain::{Voucher, VoucherId};
use seckill_telemetry::metrics;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    App,
    auth::Admin,
    input::{IdInPath, JsonBody, Line},
    problem::{Code, Problem},
    request,
};

/// Why an offer is called off.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Cancellation {
    /// For the voucher's history. Buyers never see it.
    #[schema(value_type = String, min_length = 1, max_length = 1000, example = "The supplier cannot deliver")]
    reason: Line<1_000>,
}

/// Cancel a voucher
///
/// Needs `seckill:admin`. From the answer on, and for good, nobody can buy it, enter its line, pay for it or
/// redeem it. Its unpaid and free orders are cancelled in the background. Paid orders stay `paid` until each is
/// refunded. Repeating is safe.
#[utoipa::path(post, path = "/v1/vouchers/{id}/cancel", operation_id = "cancel_voucher", tag = "Vouchers",
    security(("token" = [])), params(("id" = String, Path, example = "coffee")), request_body = Cancellation,
    responses(
        (status = 200, description = "The cancelled voucher", body = Voucher, headers(("ETag" = String))),
        (status = 404, description = "`voucher_not_found`")))]
pub(super) async fn cancel(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<VoucherId>,
    JsonBody(Cancellation { reason }): JsonBody<Cancellation>,
) -> Result<Response, Problem> {
    let cancelled = app.ledger_of(&admin).cancel_voucher(&id, &reason.0, &request::trace()).await?;
    let (voucher, is_new) = cancelled.ok_or(Code::VoucherNotFound)?;
    if is_new {
        metrics().staff_action("cancel_voucher");
    }
    Ok(super::written(&app, voucher).await)
}
