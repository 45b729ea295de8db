//! Creating, editing, deleting and reading vouchers.

mod cancel;
mod history;
mod input;
mod list;
mod stats;
mod values;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use seckill_domain::{
    Terms, Voucher, VoucherId,
    line::{LineKind, drand::Chain},
};
use seckill_ledger::Deleted;
use seckill_telemetry::metrics;
use serde_json::value::RawValue;
use utoipa_axum::{router::OpenApiRouter, routes};

pub(crate) use stats::StatsReader;

use self::input::{NewVoucher, VoucherPatch};
use crate::{
    App,
    auth::Admin,
    input::{IdInPath, JsonBody, NoBody, if_match},
    problem::{Code, Problem},
    request,
};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list::list, create))
        .routes(routes!(read, edit, delete))
        .routes(routes!(cancel::cancel))
        .routes(routes!(stats::read))
        .routes(routes!(history::read))
}

/// Checks a body as `POST /v1/vouchers` does. Gives the first field at fault, and the cause.
pub fn check_new_voucher(body: &serde_json::Value) -> Result<(), (String, String)> {
    new_voucher(&body.to_string(), Chain::default()).map(drop).map_err(|problem| {
        let details = problem.into_details();
        (details.field.unwrap_or_default(), details.detail.unwrap_or_default())
    })
}

fn new_voucher(body: &str, chain: Chain) -> Result<(VoucherId, Terms), Problem> {
    let (id, edit) = input::read(body, chain)?;
    let is_missing = |name: &&str| edit.values.get(*name).is_none_or(|value| value.is_null());
    if let Some(name) = ["name", "total"].into_iter().find(is_missing) {
        return Err(Problem::unprocessable(name, format!("missing field `{name}`")));
    }
    Ok((id.unwrap_or_else(VoucherId::generate), edit.new_terms()?))
}

/// Read a voucher
///
/// Made for polling: the counts may be 250 ms old, while `server_time` and the window are current.
#[utoipa::path(get, path = "/v1/vouchers/{id}", operation_id = "read_voucher", tag = "Vouchers",
    params(("id" = String, Path, example = "coffee")),
    responses(
        (status = 200, description = "The voucher", body = Voucher,
         headers(("ETag" = String, description = "For `If-Match`. It changes with edits, not with sales"))),
        (status = 404, description = "`voucher_not_found`")))]
async fn read(
    State(app): State<App>,
    IdInPath(id): IdInPath<VoucherId>,
) -> Result<Response, Problem> {
    Ok(tagged(app.catalog.get(&id).await?))
}

/// Create a voucher
///
/// Needs `seckill:admin`. Give it an `id`, and repeating the request is safe.
#[utoipa::path(post, path = "/v1/vouchers", operation_id = "create_voucher", tag = "Vouchers",
    security(("token" = [])), request_body = NewVoucher,
    responses(
        (status = 201, description = "The voucher", body = Voucher, headers(("Location" = String), ("ETag" = String))),
        (status = 409, description = "`voucher_exists`")))]
async fn create(
    Admin(admin): Admin,
    State(app): State<App>,
    JsonBody(body): JsonBody<Box<RawValue>>,
) -> Result<Response, Problem> {
    let (id, terms) = new_voucher(body.get(), app.drand)?;
    if (terms.line == LineKind::Draw || terms.redeem_until.is_some())
        && let Err(late) = terms.check_in_time(app.edits.time().await?)
    {
        // A repeat may arrive after a time of the voucher that it created has passed.
        let exists = app.catalog.get(&id).await.is_ok();
        return Err(if exists { Code::VoucherExists.into() } else { late.into() });
    }
    let voucher = app
        .ledger_of(&admin)
        .create_voucher(&id, &terms, request::trace())
        .await?
        .ok_or(Code::VoucherExists)?;
    let location = [(header::LOCATION, format!("/v1/vouchers/{id}"))];
    Ok((StatusCode::CREATED, location, written(&app, voucher).await).into_response())
}

/// Edit a voucher
///
/// Needs `seckill:admin`. Safe during a sale: it never erases the sales made meanwhile. Of a cancelled voucher,
/// only `name`, `listed` and `metadata` can change.
#[utoipa::path(patch, path = "/v1/vouchers/{id}", operation_id = "edit_voucher", tag = "Vouchers",
    security(("token" = [])), request_body = VoucherPatch,
    params(
        ("id" = String, Path, example = "coffee"),
        ("If-Match" = Option<String>, Header, nullable = false, description = "Edit only if the voucher still has this `ETag`")),
    responses(
        (status = 200, description = "The voucher", body = Voucher, headers(("ETag" = String))),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "`total_below_sold`, `draw_committed`, `voucher_cancelled`, or `voucher_has_orders` for a change of `group` or `one_per`"),
        (status = 412, description = "`edit_conflict`")))]
async fn edit(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<VoucherId>,
    headers: HeaderMap,
    JsonBody(body): JsonBody<Box<RawValue>>,
) -> Result<Response, Problem> {
    let (given, mut edit) = input::read(body.get(), app.drand)?;
    if given.is_some_and(|given| given != id) {
        return Err(Problem::unprocessable("id", "a voucher's id cannot be changed"));
    }
    edit.if_revision_in = if_match(&headers);
    let voucher = app.ledger_of(&admin).edit_voucher(&id, &edit, request::trace()).await??;
    Ok(written(&app, voucher).await)
}

/// Delete a voucher
///
/// Needs `seckill:admin`. It must never have had an order or an entry. If the id is used again, `version` and `ETag` go on
/// from where they were.
#[utoipa::path(delete, path = "/v1/vouchers/{id}", operation_id = "delete_voucher", tag = "Vouchers",
    security(("token" = [])), params(("id" = String, Path, example = "coffee")),
    responses(
        (status = 204, description = "Deleted"),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "`voucher_has_orders`")))]
async fn delete(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<VoucherId>,
    _: NoBody,
) -> Result<StatusCode, Problem> {
    match app.ledger_of(&admin).delete_voucher(&id, request::trace()).await? {
        Deleted::Done(copy) => {
            metrics().staff_action("delete");
            app.catalog.forget(&id);
            crate::routes::purge(&app, copy, None).await;
            Ok(StatusCode::NO_CONTENT)
        }
        Deleted::NotFound => Err(Code::VoucherNotFound.into()),
        Deleted::HasOrders => {
            Err(Code::VoucherHasOrders.because("end it or set listed to false instead"))
        }
    }
}

async fn written(app: &App, voucher: Voucher) -> Response {
    app.catalog.remember(&voucher);
    crate::routes::sync(app, &voucher).await;
    tagged(voucher)
}

/// Adds the `ETag`, which changes with edits and not with sales.
fn tagged(voucher: Voucher) -> Response {
    ([(header::ETAG, format!("\"{}\"", voucher.counters.revision))], Json(voucher)).into_response()
}
