//! The code that a buyer shows at the till.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use qrcode::{QrCode, render::svg};
use seckill_domain::OrderId;
use serde::Serialize;
use utoipa::ToSchema;

use super::{change::ensure_confirmed, read::in_hand};
use crate::{
    App,
    auth::Caller,
    input::{self, IdInPath, Wait},
    problem::{Code, Problem},
};

const SVG: &str = "image/svg+xml";
const QR_PIXELS: u32 = 256;

/// What a buyer shows at the till.
#[derive(Serialize, ToSchema)]
pub(super) struct OrderCode {
    #[schema(example = "3467-9ACD-EFHJ-KMNP")]
    code: String,
}

/// Read an order's code
///
/// For its buyer and `seckill:support`. The order must be paid, or free and confirmed. The code never changes.
/// With `Accept: image/svg+xml` the answer is a QR code of the same text.
#[utoipa::path(get, path = "/v1/orders/{id}/code", operation_id = "read_code", tag = "Redemption", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Wait),
    responses(
        (status = 200, description = "The code", content((OrderCode = "application/json"), (String = "image/svg+xml"))),
        (status = 404, description = "`order_not_found`, also for someone else's order"),
        (status = 409, description = "`order_not_paid`, `not_confirmed_yet`, `order_cancelled`, `order_expired` or `order_refunded`")))]
pub(super) async fn read(
    caller: Caller,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let order = in_hand(&app, &caller, id).await?;
    // Any other order needs a payment too, so its confirmation would not help.
    let order = if order.is_free() { ensure_confirmed(&app, order, wait).await? } else { order };
    order.check_usable()?;
    let code = app.ledger.code(id).await?.expose_in_groups();
    if !input::prefers(&headers, SVG) {
        return Ok(Json(OrderCode { code }).into_response());
    }
    let picture = QrCode::new(code).map_err(|_| Code::Internal)?;
    let picture = picture.render::<svg::Color>().min_dimensions(QR_PIXELS, QR_PIXELS).build();
    Ok(([(header::CONTENT_TYPE, SVG)], picture).into_response())
}
