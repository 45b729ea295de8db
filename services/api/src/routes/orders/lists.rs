//! Listing orders.

use axum::{extract::State, response::Response};
use seckill_domain::{Order, OrderId, OrderStatus, UserId, VoucherId};
use seckill_ledger::OrderSearch;
use serde::Deserialize;
use utoipa::IntoParams;

use super::export::Orders;
use crate::{
    App,
    auth::{Caller, Power, Support, require},
    input::{IdInPath, Line, ListForm, PageSize, Params, Time},
    problem::Problem,
    routes::{
        page::{ByAge, Page},
        spreadsheet,
    },
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Search {
    /// Anyone but support can name only themselves.
    #[param(value_type = Option<String>)]
    user_id: Option<UserId>,
    #[param(value_type = Option<String>)]
    voucher_id: Option<VoucherId>,
    #[param(inline)]
    status: Option<OrderStatus>,
    /// Several orders may share one payment.
    #[param(value_type = Option<String>, min_length = 1, max_length = 255)]
    payment_reference: Option<Line<255>>,
    /// Orders accepted at this time or later. Write the + of an offset as %2B.
    #[param(value_type = Option<String>, format = DateTime)]
    created_from: Option<Time>,
    /// Orders accepted before this time.
    #[param(value_type = Option<String>, format = DateTime)]
    created_before: Option<Time>,
    #[param(inline)]
    sort: Option<ByAge>,
    /// For JSON only.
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
pub(super) struct SearchInVoucher {
    #[param(inline)]
    status: Option<OrderStatus>,
    /// For JSON only.
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<OrderId>,
}

/// List, search or export orders
///
/// The caller's own, or with `seckill:support` everyone's. Oldest first, unless `sort` says otherwise. With
/// `Accept: text/csv`, all that match are streamed as CSV, as for a voucher's orders.
#[utoipa::path(get, path = "/v1/orders", operation_id = "list_orders", tag = "Orders", security(("token" = [])),
    params(Search),
    responses((status = 200, description = "A page of orders, or all of them as CSV",
               content((Page<Order> = "application/json"), (String = "text/csv")))))]
pub(super) async fn search(
    caller: Caller,
    State(app): State<App>,
    Params(params): Params<Search>,
    form: ListForm,
) -> Result<Response, Problem> {
    let (is_support, own) = (caller.has(Power::Support), caller.as_buyer().map(|it| &it.user));
    require(
        is_support || params.user_id.as_ref().is_none_or(|named| Some(named) == own),
        "listing another buyer's orders needs the scope seckill:support or seckill:admin",
    )?;
    // A cashier would search only its own orders, and take the empty list to mean that nothing was bought.
    require(
        is_support || !caller.has(Power::Pay) || params.payment_reference.is_none(),
        "searching for a payment needs the scope seckill:support or seckill:admin",
    )?;
    let user = if is_support { params.user_id } else { own.cloned() };
    let search = OrderSearch {
        user,
        voucher: params.voucher_id,
        status: params.status,
        payment_reference: params.payment_reference.map(|line| line.0),
        created_from: params.created_from.map(|time| time.0),
        created_before: params.created_before.map(|time| time.0),
        newest_first: params.sort == Some(ByAge::NewestFirst),
    };
    let orders = Orders {
        search: (is_support || own.is_some()).then_some(search),
        is_for_buyer: !is_support,
    };
    spreadsheet::answer(app, "orders", orders, params.cursor, params.limit, form).await
}

/// List or export a voucher's orders
///
/// Needs `seckill:support`. In the order in which they were accepted. With `Accept: text/csv`, all of them
/// are streamed as CSV that is safe to open in a spreadsheet. A failure on the way breaks the transfer, so
/// a file that arrives without an error is complete.
#[utoipa::path(get, path = "/v1/vouchers/{id}/orders", operation_id = "list_voucher_orders", tag = "Vouchers",
    security(("token" = [])), params(("id" = String, Path, example = "coffee"), SearchInVoucher),
    responses(
        (status = 200, description = "A page of orders, or all of them as CSV",
         content((Page<Order> = "application/json"), (String = "text/csv"))),
        (status = 404, description = "`voucher_not_found`")))]
pub(super) async fn of_voucher(
    _: Support,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    Params(params): Params<SearchInVoucher>,
    form: ListForm,
) -> Result<Response, Problem> {
    app.catalog.get(&voucher).await?;
    let name = format!("orders-{voucher}");
    let search =
        OrderSearch { voucher: Some(voucher), status: params.status, ..OrderSearch::default() };
    let orders = Orders { search: Some(search), is_for_buyer: false };
    spreadsheet::answer(app, &name, orders, params.cursor, params.limit, form).await
}
