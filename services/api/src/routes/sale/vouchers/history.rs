//! Who changed a voucher, when, and how.

use axum::{Json, extract::State};
use seckill_domain::{VoucherId, history::HistoryEntry};

use crate::{
    App,
    auth::Support,
    input::{IdInPath, Params},
    problem::{Code, Problem},
    routes::page::{Page, Paging},
};

/// Read a voucher's history
///
/// Needs `seckill:support`. Its creation and its edits, oldest first. The history of a deleted voucher stays.
#[utoipa::path(get, path = "/v1/vouchers/{id}/history", operation_id = "voucher_history", tag = "Vouchers", security(("token" = [])),
    params(("id" = String, Path, example = "coffee"), Paging),
    responses(
        (status = 200, description = "A page of changes", body = Page<HistoryEntry>),
        (status = 404, description = "`voucher_not_found`")))]
pub(super) async fn read(
    _: Support,
    State(app): State<App>,
    IdInPath(id): IdInPath<VoucherId>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<HistoryEntry>>, Problem> {
    let entries =
        app.ledger.voucher_history(&id, paging.after()?.unwrap_or(0), paging.limit.0 + 1).await?;
    let entries = entries.ok_or(Code::VoucherNotFound)?;
    Ok(Page::of(entries.into_iter().map(|entry| (entry.version, entry)), paging.limit))
}
