//! Listing vouchers.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use seckill_domain::{Voucher, VoucherId, VoucherState};
use seckill_ledger::{VoucherOrder, VoucherPage, VoucherSearch};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    App, auth,
    input::{PageSize, Params},
    problem::Problem,
    routes::page::{ByAge, Page},
    voucher_pages::Wanted,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Search {
    #[param(inline)]
    state: Option<VoucherState>,
    /// Without it, the list is in id order.
    #[param(inline)]
    sort: Option<ByAge>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

/// List vouchers
///
/// The answer may be 250 ms old, or 1 s if the request has no token. Those that are not `listed` are left out, unless
/// the request has a valid token with `seckill:admin`. A page ends early once it has 8 MiB of metadata and stores.
#[utoipa::path(get, path = "/v1/vouchers", operation_id = "list_vouchers", tag = "Vouchers", params(Search),
    security((), ("token" = [])),
    responses((status = 200, description = "A page of vouchers", body = Page<Voucher>,
               headers(("Cache-Control" = String, description = "`no-store`")))))]
pub(super) async fn list(
    headers: HeaderMap,
    State(app): State<App>,
    Params(Search { state, sort, limit, cursor }): Params<Search>,
) -> Result<Response, Problem> {
    let order = match sort {
        None => VoucherOrder::ById,
        Some(ByAge::OldestFirst) => VoucherOrder::OldestFirst,
        Some(ByAge::NewestFirst) => VoucherOrder::NewestFirst,
    };
    let invalid = || {
        Problem::invalid(
            StatusCode::BAD_REQUEST,
            "cursor",
            "expected the next_cursor of a page with the same sort",
        )
    };
    let after = cursor.map(|cursor| read_cursor(&cursor, order).ok_or_else(invalid)).transpose()?;
    let with_unlisted = auth::is_admin(&headers, &app).await;
    let search = VoucherSearch { state, with_unlisted, order, after };
    let has_token = headers.contains_key(header::AUTHORIZATION);
    let json = app.catalog.pages.get(Wanted { search, limit: limit.0, has_token }, to_json).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
}

fn to_json(search: &VoucherSearch, VoucherPage { vouchers, has_more }: VoucherPage) -> Vec<u8> {
    let next = vouchers.last().filter(|_| has_more).map(|last| cursor_of(last, search.order));
    serde_json::to_vec(&Page::new(vouchers, next)).expect("a voucher can be written as JSON")
}

/// A cursor of a list by age also holds the time, so that it still works if its voucher is deleted.
fn cursor_of(voucher: &Voucher, order: VoucherOrder) -> String {
    match order {
        VoucherOrder::ById => voucher.id.to_string(),
        _ => format!("{}.{}", voucher.created_at.as_microsecond(), voucher.id),
    }
}

fn read_cursor(cursor: &str, order: VoucherOrder) -> Option<(VoucherId, Timestamp)> {
    let (micros, id) =
        if order == VoucherOrder::ById { ("0", cursor) } else { cursor.split_once('.')? };
    let micros = i64::try_from(micros.parse::<u64>().ok()?).ok()?;
    Some((id.parse().ok()?, Timestamp::from_microsecond(micros).ok()?))
}

#[cfg(test)]
mod fuzz {
    use super::*;

    #[test]
    fn a_cursor_is_its_own_time_and_id() {
        seckill_fuzz::texts(&["1798200678654950.coffee"], |text| {
            let Some((id, time)) = read_cursor(text, VoucherOrder::OldestFirst) else {
                return false;
            };
            let micros = text.strip_suffix(&format!(".{id}")).unwrap();
            assert!(time >= Timestamp::UNIX_EPOCH && micros.parse() == Ok(time.as_microsecond()));
            true
        });
    }
}
