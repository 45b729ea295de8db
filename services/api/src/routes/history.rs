//! Who changed an order or a voucher, when, and how.

use axum::extract::State;
use seckill_domain::{OrderId, VoucherId, history::HistoryEntry};
use serde::Deserialize;
use utoipa::IntoParams;

use super::page::Page;
use crate::{
    App,
    auth::Support,
    input::{IdInPath, PageSize, Params},
    problem::{Code, Problem},
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
    /// The `next_cursor` of the page before.
    #[serde(default)]
    #[param(value_type = Option<String>)]
    cursor: i64,
}

/// Read an order's history
///
/// Needs `seckill:support`. Oldest first.
#[utoipa::path(get, path = "/v1/orders/{id}/history", operation_id = "order_history", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Paging),
    responses(
        (status = 200, description = "A page of changes", body = Page<HistoryEntry>),
        (status = 404, description = "`order_not_found`")))]
pub(super) async fn of_order(
    _: Support,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Params(Paging { limit, cursor }): Params<Paging>,
) -> Result<Page<HistoryEntry>, Problem> {
    let order = app.orders.get(id).await?;
    Ok(page(app.ledger.order_history(&order, cursor, limit.0 + 1).await?, limit))
}

/// Read a voucher's history
///
/// Needs `seckill:support`. Its creation and its edits, oldest first. The history of a deleted voucher stays.
#[utoipa::path(get, path = "/v1/vouchers/{id}/history", operation_id = "voucher_history", tag = "Vouchers", security(("token" = [])),
    params(("id" = String, Path, example = "coffee"), Paging),
    responses(
        (status = 200, description = "A page of changes", body = Page<HistoryEntry>),
        (status = 404, description = "`voucher_not_found`")))]
pub(super) async fn of_voucher(
    _: Support,
    State(app): State<App>,
    IdInPath(id): IdInPath<VoucherId>,
    Params(Paging { limit, cursor }): Params<Paging>,
) -> Result<Page<HistoryEntry>, Problem> {
    let entries = app.ledger.voucher_history(&id, cursor, limit.0 + 1).await?;
    Ok(page(entries.ok_or(Code::VoucherNotFound)?, limit))
}

fn page(entries: Vec<HistoryEntry>, limit: PageSize) -> Page<HistoryEntry> {
    Page::of(entries, limit.0, |entry| entry.version.to_string())
}
