//! Streams orders as CSV, a page at a time, so that a slow reader holds no database connection.

use std::borrow::Cow;

use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::stream;
use jiff::Timestamp;
use seckill_domain::{Order, OrderId, VoucherId};
use seckill_ledger::{Ledger, OrderFilter};

use super::download;
use crate::{input::TakesChunks, problem::Problem};

const PAGE_ORDERS: usize = 2_000;
/// The byte order mark makes Excel read UTF-8.
const HEADER: &str = "\u{feff}id,voucher_id,user_id,status,version,created_at,updated_at,confirmed_at,pay_by,paid_at,payment_reference\r\n";

pub(super) async fn stream(
    ledger: Ledger,
    voucher: &VoucherId,
    filter: OrderFilter,
    after: Option<OrderId>,
    takes_chunks: TakesChunks,
) -> Result<Response, Problem> {
    // Read before the status is sent, so that an outage is a 503.
    let first = ledger.order_page(&filter, after, PAGE_ORDERS).await?;
    let head = [HEADER.as_bytes(), &rows(&first)].concat();
    let rest =
        stream::try_unfold((ledger, filter, next(&first)), async |(ledger, filter, after)| {
            let Some(after) = after else { return Ok::<_, seckill_ledger::Error>(None) };
            let page = ledger.order_page(&filter, Some(after), PAGE_ORDERS).await?;
            Ok(Some((rows(&page), (ledger, filter, next(&page)))))
        });
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"orders-{voucher}.csv\"")),
        (header::CACHE_CONTROL, "no-store".to_owned()),
    ];
    let file = match next(&first) {
        Some(_) => download::in_parts(head, rest, takes_chunks).await?,
        None => Response::new(head.into()),
    };
    Ok((headers, file).into_response())
}

fn next(page: &[Order]) -> Option<OrderId> {
    page.get(PAGE_ORDERS - 1).map(|order| order.id)
}

fn rows(orders: &[Order]) -> Vec<u8> {
    // Every cell is quoted, since some spreadsheets also split at semicolons.
    let mut csv = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::new());
    let time = |time: Option<Timestamp>| time.map(|time| time.to_string()).unwrap_or_default();
    for order in orders {
        let cells = [
            &*order.id.to_string(),
            &escape_formula(order.voucher_id.as_str()),
            &escape_formula(order.user_id.as_str()),
            order.status.as_str(),
            &order.version.to_string(),
            &order.created_at.to_string(),
            &order.updated_at.to_string(),
            &time(order.confirmed_at),
            &time(order.pay_by),
            &time(order.paid_at),
            &escape_formula(order.payment_reference.as_deref().unwrap_or_default()),
        ];
        csv.write_record(cells).expect("writing to memory cannot fail");
    }
    csv.into_inner().expect("writing to memory cannot fail")
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula. Text that starts with an
/// apostrophe gets one too, so that dropping one always gives the original back.
fn escape_formula(text: &str) -> Cow<'_, str> {
    match text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠', '\'']) {
        true => format!("'{text}").into(),
        false => text.into(),
    }
}
