//! Who changed an order, when, and how.

use axum::{Json, extract::State};
use seckill_domain::{OrderId, history::HistoryEntry};

use crate::{
    App,
    auth::Support,
    input::{IdInPath, Params},
    problem::Problem,
    routes::page::{Page, Paging},
};

/// Read an order's history
///
/// Needs `seckill:support`. Oldest first.
#[utoipa::path(get, path = "/v1/orders/{id}/history", operation_id = "order_history", tag = "Orders", security(("token" = [])),
    params(("id" = String, Path, format = "uuid"), Paging),
    responses(
        (status = 200, description = "A page of changes", body = Page<HistoryEntry>),
        (status = 404, description = "`order_not_found`")))]
pub(super) async fn read(
    Support(caller): Support,
    State(app): State<App>,
    IdInPath(id): IdInPath<OrderId>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<HistoryEntry>>, Problem> {
    let order = app.reads.order(&caller, id).await?;
    let entries = app
        .ledger
        .order_history(&order, paging.after()?.unwrap_or_default(), paging.limit.0 + 1)
        .await?;
    Ok(Page::of(entries.into_iter().map(|entry| (entry.place(), entry)), paging.limit))
}
