//! The staff's list of a line, in pages or as CSV.

use axum::{extract::State, response::Response};
use seckill_domain::{
    VoucherId,
    published::Entry,
    spreadsheet::{as_text, cell},
};

use crate::{
    App,
    auth::Support,
    input::{IdInPath, ListForm, Params},
    problem::Problem,
    routes::{
        page::{Page, Paging},
        spreadsheet::{self, Rows, Table},
    },
};

/// List or export a voucher's entries
///
/// Needs `seckill:support`. In the line's order, whatever their status. Until a draw is made, its tickets are
/// in the order of their numbers, and a list that has begun so goes on so. With `Accept: text/csv`, all of them are streamed as CSV.
#[utoipa::path(get, path = "/v1/vouchers/{id}/entries", operation_id = "list_entries", tag = "Line",
    security(("token" = [])), params(("id" = String, Path, example = "coffee"), Paging),
    responses(
        (status = 200, description = "A page of entries, or all of them as CSV",
         content((Page<Entry> = "application/json"), (String = "text/csv"))),
        (status = 404, description = "`voucher_not_found`")))]
pub(super) async fn list(
    _: Support,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    Params(paging): Params<Paging>,
    form: ListForm,
) -> Result<Response, Problem> {
    app.catalog.get(&voucher).await?;
    let name = format!("entries-{voucher}");
    spreadsheet::answer(
        app,
        &name,
        Entries(voucher),
        paging.after::<i32>()?.map(i64::from),
        paging.limit,
        form,
    )
    .await
}

struct Entries(VoucherId);

impl Table for Entries {
    type Row = Entry;
    type Cursor = i64;

    const HEADER: &str =
        "voucher_id,user_id,quantity,status,ticket,rank,ahead,order_id,created_at,version";

    async fn page(
        &self,
        app: &App,
        after: Option<i64>,
        limit: usize,
    ) -> Result<Rows<Self>, seckill_ledger::Error> {
        Ok(app.ledger.line_page(&self.0, after.unwrap_or(0), limit).await?.unwrap_or_default())
    }

    fn cells(entry: &Entry) -> Vec<String> {
        vec![
            as_text(entry.voucher_id.as_str()),
            as_text(entry.user_id.as_str()),
            entry.quantity.to_string(),
            entry.status.as_str().into(),
            cell(entry.ticket),
            cell(entry.rank),
            cell(entry.ahead),
            cell(entry.order_id),
            entry.created_at.to_string(),
            entry.version.to_string(),
        ]
    }
}
