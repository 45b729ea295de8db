//! Listing orders.

use axum::{
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use seckill_domain::{Order, OrderId, OrderStatus, UserId, VoucherId};
use seckill_ledger::OrderFilter;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{export, page::Page};
use crate::{
    App,
    auth::{Admin, Caller},
    input::{self, IdInPath, PageSize, Params, TakesChunks},
    problem::{Code, Problem},
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Search {
    /// Anyone but an admin can name only themselves.
    #[param(value_type = Option<String>)]
    user_id: Option<UserId>,
    #[param(value_type = Option<String>)]
    voucher_id: Option<VoucherId>,
    status: Option<OrderStatus>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<OrderId>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct VoucherSearch {
    status: Option<OrderStatus>,
    /// For JSON only.
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<OrderId>,
}

/// List orders
///
/// The caller's own, or with `seckill:admin` everyone's. Oldest first.
#[utoipa::path(get, path = "/v1/orders", operation_id = "list_orders", tag = "Orders", security(("token" = [])),
    params(Search), responses((status = 200, description = "A page of orders", body = Page<Order>)))]
pub(super) async fn of_caller(
    caller: Caller,
    State(app): State<App>,
    Params(search): Params<Search>,
) -> Result<Response, Problem> {
    let user = match search.user_id {
        named if caller.is_admin => named,
        Some(named) if named != caller.user => {
            return Err(Code::Forbidden
                .because("listing another buyer's orders needs the scope seckill:admin"));
        }
        _ => Some(caller.user),
    };
    let filter = OrderFilter { user, voucher: search.voucher_id, status: search.status };
    page(&app, &filter, search.cursor, search.limit).await
}

/// List or export a voucher's orders
///
/// Needs `seckill:admin`. In the order in which they were accepted. With `Accept: text/csv`, all of them
/// are streamed as CSV that is safe to open in a spreadsheet. A failure on the way breaks the transfer, so
/// a file that arrives without an error is complete.
#[utoipa::path(get, path = "/v1/vouchers/{id}/orders", operation_id = "list_voucher_orders", tag = "Vouchers",
    security(("token" = [])), params(("id" = String, Path, example = "coffee"), VoucherSearch),
    responses(
        (status = 200, description = "A page of orders, or all of them as CSV",
         content((Page<Order> = "application/json"), (String = "text/csv"))),
        (status = 404, description = "`voucher_not_found`")))]
pub(super) async fn of_voucher(
    _: Admin,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    Params(search): Params<VoucherSearch>,
    takes_chunks: TakesChunks,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    app.catalog.require(&voucher).await?;
    let filter = OrderFilter { user: None, voucher: Some(voucher.clone()), status: search.status };
    let format = |media: &str| {
        ["text/csv", "application/json"].into_iter().find(|known| media.eq_ignore_ascii_case(known))
    };
    match input::most_wanted(&headers, header::ACCEPT, format) {
        Some("text/csv") => {
            export::stream(app.ledger.clone(), &voucher, filter, search.cursor, takes_chunks).await
        }
        _ => page(&app, &filter, search.cursor, search.limit).await,
    }
}

async fn page(
    app: &App,
    filter: &OrderFilter,
    after: Option<OrderId>,
    limit: PageSize,
) -> Result<Response, Problem> {
    let orders = app.ledger.order_page(filter, after, limit.0 + 1).await?;
    Ok(Page::of(orders, limit.0, |order| order.id.to_string()).into_response())
}
