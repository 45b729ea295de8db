//! A list that can be read in pages or exported. An export is streamed a page at a time, so that a
//! slow reader holds no database connection.

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::stream;
use seckill_ledger::Error;
use serde::Serialize;

use super::{download, page::Page};
use crate::{
    App,
    input::{ListForm, PageSize},
    problem::Problem,
    request,
};

const PAGE_ROWS: usize = 2_000;

/// Each row comes with the cursor from which the rows after it can be read.
pub(super) type Rows<T> = Vec<(<T as Table>::Cursor, <T as Table>::Row)>;

/// A list that can be exported.
pub(super) trait Table: Send + Sync + 'static {
    type Row: Serialize + Send;
    type Cursor: Copy + ToString + Send + 'static;

    const HEADER: &str;

    /// Whether reading it has to give way to a rush.
    fn is_large(&self) -> bool {
        true
    }

    fn page(
        &self,
        app: &App,
        after: Option<Self::Cursor>,
        limit: usize,
    ) -> impl Future<Output = Result<Rows<Self>, Error>> + Send;

    fn cells(row: &Self::Row) -> Vec<String>;
}

/// One page as JSON, or all the rows after the cursor as the file `name.csv`.
pub(super) async fn answer<T: Table>(
    app: App,
    name: &str,
    table: T,
    after: Option<T::Cursor>,
    limit: PageSize,
    form: ListForm,
) -> Result<Response, Problem> {
    // A search that finds nothing is taken as final, as a 404 is: the payment never came, or the buyer lost.
    let is_first_page = after.is_none();
    let ListForm::Csv { takes_chunks } = form else {
        let read = table.page(&app, after, limit.0 + 1);
        let is_large = limit.0 > PageSize::default().0 && table.is_large();
        let rows = if is_large { app.throttle.run(read).await } else { read.await }?;
        if is_first_page && rows.is_empty() {
            request::note_absence();
        }
        return Ok(Page::of(rows, limit).into_response());
    };
    // Read before the status is sent, so that an outage is a 503.
    let (first, next) = part(&app, &table, after).await?;
    if is_first_page && first.is_empty() {
        request::note_absence();
    }
    let head = with_header(T::HEADER, &first);
    let rest = stream::try_unfold((app, table, next), |(app, table, after)| async move {
        let Some(after) = after else { return Ok::<_, Error>(None) };
        let (bytes, next) = part(&app, &table, Some(after)).await?;
        Ok(Some((bytes, (app, table, next))))
    });
    let file = match next {
        Some(_) => download::in_parts(head, rest, takes_chunks).await?,
        None => Response::new(head.into()),
    };
    Ok(named(name, file))
}

/// A few rows as the file `name.csv`.
pub(super) fn file(name: &str, header: &str, rows: impl Iterator<Item = Vec<String>>) -> Response {
    named(name, Response::new(with_header(header, &write(rows)).into()))
}

fn named(name: &str, file: Response) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.csv\"")),
    ];
    (headers, file).into_response()
}

/// The byte order mark makes Excel read UTF-8.
fn with_header(header: &str, rows: &[u8]) -> Vec<u8> {
    ["\u{feff}".as_bytes(), header.as_bytes(), b"\r\n", rows].concat()
}

/// Every cell is quoted, since some spreadsheets also split at semicolons.
fn write(rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    let mut csv = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    for row in rows {
        csv.write_record(row).expect("writing to memory cannot fail");
    }
    csv.into_inner().expect("writing to memory cannot fail")
}

/// One page as CSV, and the cursor of the next if this one is full.
async fn part<T: Table>(
    app: &App,
    table: &T,
    after: Option<T::Cursor>,
) -> Result<(Vec<u8>, Option<T::Cursor>), Error> {
    let read = async move {
        let page = table.page(app, after, PAGE_ROWS).await?;
        let bytes = write(page.iter().map(|(_, row)| T::cells(row)));
        Ok((bytes, page.get(PAGE_ROWS - 1).map(|(cursor, _)| *cursor)))
    };
    if table.is_large() { app.throttle.run(read).await } else { read.await }
}
