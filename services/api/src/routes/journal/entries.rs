//! The journal's entries, in pages or as CSV. Columns keep their places, and new ones follow.

use axum::{extract::State, response::Response};
use seckill_domain::{
    journal::{Cursor, Entry},
    published::JournalEntry,
    spreadsheet::{as_text, cell},
};
use seckill_ledger::JournalSearch;

use crate::{
    App,
    auth::Support,
    input::{ListForm, PageSize, Params},
    problem::Problem,
    routes::{
        page::{self, Page},
        spreadsheet::{self, Rows, Table},
    },
};

with_filters! {
    struct Search {
        /// For JSON only.
        #[serde(default)]
        #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
        limit: PageSize,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    }
}

/// List or export the journal
///
/// Needs `seckill:support`. Oldest first. With `Accept: text/csv`, all that match are streamed as CSV, with
/// amounts in major units.
#[utoipa::path(get, path = "/v1/journal", operation_id = "list_journal", tag = "Journal", security(("token" = [])),
    params(Search),
    responses((status = 200, description = "A page of entries, or all of them as CSV",
               content((Page<JournalEntry> = "application/json"), (String = "text/csv")))))]
pub(super) async fn list(
    _: Support,
    State(app): State<App>,
    Params(params): Params<Search>,
    form: ListForm,
) -> Result<Response, Problem> {
    let after = page::read_cursor(params.cursor.as_deref())?;
    spreadsheet::answer(app, "journal", Journal(params.search()), after, params.limit, form).await
}

struct Journal(JournalSearch);

impl Table for Journal {
    type Row = Entry;
    type Cursor = Cursor;

    const HEADER: &str =
        "at,type,order_id,voucher_id,quantity,amount,currency,reference,store,by,redemption_id";

    async fn page(
        &self,
        app: &App,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<Rows<Self>, seckill_ledger::Error> {
        let entries = app.ledger.journal_page(&self.0, after, limit).await?;
        Ok(entries.into_iter().map(|entry| (entry.cursor(), entry)).collect())
    }

    fn cells(entry: &Entry) -> Vec<String> {
        let moved = &entry.movement;
        vec![
            entry.at.to_string(),
            moved.kind.as_str().into(),
            entry.order.to_string(),
            as_text(entry.voucher.as_str()),
            moved.quantity.to_string(),
            cell(moved.amount.map(|price| price.in_major_units())),
            cell(moved.amount.map(|price| price.currency)),
            as_text(&cell(moved.reference.as_ref())),
            as_text(&cell(moved.store.as_ref())),
            as_text(&cell(entry.by.as_ref())),
            cell(entry.redemption()),
        ]
    }
}
