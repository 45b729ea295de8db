//! Listing vouchers.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use jiff::Timestamp;
use seckill_domain::{Voucher, VoucherId, VoucherState};
use seckill_ledger::{VoucherOrder, VoucherSearch};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    App, auth,
    input::{PageSize, Params},
    problem::Problem,
    routes::page::{ByAge, Page},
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
/// The answer may be 250 ms old. Those that are not `listed` are left out, unless the request has a valid
/// token with `seckill:admin`.
#[utoipa::path(get, path = "/v1/vouchers", operation_id = "list_vouchers", tag = "Vouchers", params(Search),
    security((), ("token" = [])),
    responses((status = 200, description = "A page of vouchers", body = Page<Voucher>,
               headers(("Cache-Control" = String, description = "`no-store`")))))]
pub(super) async fn list(
    headers: HeaderMap,
    State(app): State<App>,
    Params(Search { state, sort, limit, cursor }): Params<Search>,
) -> Result<Json<Page<Voucher>>, Problem> {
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
    let vouchers = app.catalog.page(search, limit.0 + 1).await?;
    Ok(Page::of(vouchers.iter().map(|voucher| (cursor_of(voucher, order), voucher.clone())), limit))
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
