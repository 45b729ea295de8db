//! The code that a buyer shows at the till.

use std::time::Duration;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use qrcode::{QrCode, render::svg};
use seckill_domain::{ChangeRequest, Order, OrderChange, OrderId, OrderRefusal, redemption};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    change::{change, confirm},
    read::in_hand,
};
use crate::{
    App,
    auth::{Caller, Support},
    input::{self, IdInPath, JsonBody, LooseId, NoBody, Wait},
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
/// For its buyer and `seckill:support`. The order must be paid, or free and confirmed. Support's reading goes into
/// the order's history. With `Accept: image/svg+xml` the answer is a QR code of the same text.
#[utoipa::path(get, path = "/v1/orders/{id}/code", operation_id = "read_code", tag = "Redemption", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Wait),
    responses(
        (status = 200, description = "The code", content((OrderCode = "application/json"), (String = "image/svg+xml"))),
        (status = 404, description = "`order_not_found`, also for someone else's order"),
        (status = 409, description = "`order_not_paid`, `not_confirmed_yet`, `order_cancelled`, `order_expired`, `order_refunded` or `voucher_cancelled`")))]
pub(super) async fn read(
    caller: Caller,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let order = usable(&app, &caller, id, wait).await?;
    if app.catalog.get(&order.voucher_id).await?.is_cancelled() {
        return Err(OrderRefusal::VoucherCancelled.into());
    }
    if !caller.owns(&order) {
        let note = ChangeRequest::of(&order, OrderChange::ReadCode, caller.author()?);
        drop(change(&app, &caller, note, Duration::ZERO).await?);
    }
    show(&app.codes.of(id).await?, &headers)
}

/// Replace an order's code
///
/// For its buyer and `seckill:support`. The old code stops working at once. Each request makes a new code, so after
/// one that got no answer, read the code.
#[utoipa::path(post, path = "/v1/orders/{id}/code/replace", operation_id = "replace_code", tag = "Redemption", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Wait),
    responses(
        (status = 200, description = "The new code", content((OrderCode = "application/json"), (String = "image/svg+xml"))),
        (status = 404, description = "`order_not_found`, also for someone else's order"),
        (status = 409, description = "`order_not_paid`, `not_confirmed_yet`, `order_cancelled`, `order_expired`, `order_refunded` or `voucher_cancelled`")))]
pub(super) async fn replace(
    caller: Caller,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Wait(wait): Wait,
    headers: HeaderMap,
    _: NoBody,
) -> Result<Response, Problem> {
    let (order, code) = (usable(&app, &caller, id, wait).await?, redemption::Code::generate());
    let request =
        ChangeRequest::of(&order, OrderChange::ReplaceCode(code.clone()), caller.author()?);
    drop(change(&app, &caller, request, Duration::ZERO).await?);
    show(&code, &headers)
}

/// A code that a customer has given.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TypedCode {
    /// In any case, with or without spaces and hyphens.
    #[schema(value_type = String, example = "3467-9ACD-EFHJ-KMNP")]
    code: LooseId<String>,
}

/// Find the order of a code
///
/// Needs `seckill:support`. It changes nothing. The code is in the body, because logs keep URLs.
#[utoipa::path(post, path = "/v1/orders/lookup", operation_id = "find_order_by_code", tag = "Redemption", security(("token" = [])),
    request_body = TypedCode,
    responses(
        (status = 200, description = "The order", body = Order),
        (status = 404, description = "`code_not_found`, also for a code that has been replaced")))]
pub(super) async fn look_up(
    Support(caller): Support,
    State(app): State<App>,
    JsonBody(TypedCode { code }): JsonBody<TypedCode>,
) -> Result<Json<Order>, Problem> {
    match app.codes.find(&caller.account().user, &code.0).await?.1 {
        holder if holder.is_replaced => Err(OrderRefusal::CodeReplaced.into()),
        holder => Ok(Json(app.reads.order(&caller, holder.order).await?)),
    }
}

async fn usable(app: &App, caller: &Caller, id: OrderId, wait: Duration) -> Result<Order, Problem> {
    let mut order = in_hand(app, caller, id).await?;
    // Any other order needs a payment too, so its confirmation would not help.
    if order.is_free() && confirm(app, caller, &order, wait).await? {
        order = app.reads.order(caller, id).await?;
    }
    order.check_usable()?;
    Ok(order)
}

fn show(code: &redemption::Code, headers: &HeaderMap) -> Result<Response, Problem> {
    let code = code.expose_in_groups();
    if !input::prefers(headers, SVG) {
        return Ok(Json(OrderCode { code }).into_response());
    }
    let picture = QrCode::new(code).map_err(|_| Code::Internal)?;
    let picture = picture.render::<svg::Color>().min_dimensions(QR_PIXELS, QR_PIXELS).build();
    Ok(([(header::CONTENT_TYPE, SVG)], picture).into_response())
}
