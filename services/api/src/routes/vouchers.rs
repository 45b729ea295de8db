//! Creating, editing and reading vouchers.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use seckill_domain::{EditRefusal, Voucher, VoucherId};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    page::Page,
    voucher_input::{NewVoucher, VoucherPatch},
};
use crate::{
    App,
    auth::Admin,
    input::{self, IdInPath, JsonBody, PageSize, Params},
    problem::{Code, Problem},
    request,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    limit: PageSize,
    /// The `next_cursor` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<VoucherId>,
}

/// List vouchers
///
/// In id order. The answer may be 250 ms old.
#[utoipa::path(get, path = "/v1/vouchers", operation_id = "list_vouchers", tag = "Vouchers", params(Paging),
    responses((status = 200, description = "A page of vouchers", body = Page<Voucher>,
               headers(("Cache-Control" = String, description = "`no-store`")))))]
pub(super) async fn list(
    State(app): State<App>,
    Params(paging): Params<Paging>,
) -> Result<Page<Voucher>, Problem> {
    let vouchers = app.catalog.page(paging.cursor, paging.limit.0 + 1).await?;
    Ok(Page::of(vouchers.to_vec(), paging.limit.0, |voucher| voucher.id.to_string()))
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
pub(super) async fn read(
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
pub(super) async fn create(
    _: Admin,
    State(app): State<App>,
    JsonBody(new): JsonBody<NewVoucher>,
) -> Result<Response, Problem> {
    let (id, terms) = new.into_parts();
    if terms.ends_before_it_starts() {
        return Err(refusal(EditRefusal::EndsBeforeItStarts));
    }
    let voucher = app
        .ledger
        .create_voucher(&id, &terms, request::trace())
        .await?
        .ok_or(Code::VoucherExists)?;
    let location = [(header::LOCATION, format!("/v1/vouchers/{id}"))];
    Ok((StatusCode::CREATED, location, written(&app, voucher).await).into_response())
}

/// Edit a voucher
///
/// Needs `seckill:admin`. Safe during a sale: it never erases the sales made meanwhile.
#[utoipa::path(patch, path = "/v1/vouchers/{id}", operation_id = "edit_voucher", tag = "Vouchers",
    security(("token" = [])), request_body = VoucherPatch,
    params(
        ("id" = String, Path, example = "coffee"),
        ("If-Match" = Option<String>, Header, nullable = false, description = "Edit only if the voucher still has this `ETag`")),
    responses(
        (status = 200, description = "The voucher", body = Voucher, headers(("ETag" = String))),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "`total_below_sold`"),
        (status = 412, description = "`edit_conflict`")))]
pub(super) async fn edit(
    _: Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<VoucherId>,
    headers: HeaderMap,
    JsonBody(patch): JsonBody<VoucherPatch>,
) -> Result<Response, Problem> {
    if patch.id.as_ref().is_some_and(|given| given.0 != id) {
        return Err(Problem::invalid(
            StatusCode::UNPROCESSABLE_ENTITY,
            "id",
            "a voucher's id cannot be changed",
        ));
    }
    let edit = patch.into_edit(input::if_match(&headers));
    let voucher = app.ledger.edit_voucher(&id, &edit, request::trace()).await?.map_err(refusal)?;
    Ok(written(&app, voucher).await)
}

fn refusal(refusal: EditRefusal) -> Problem {
    match refusal {
        EditRefusal::NotFound => Code::VoucherNotFound.into(),
        EditRefusal::Conflict => {
            Code::EditConflict.because("read the voucher again for its present ETag")
        }
        EditRefusal::EndsBeforeItStarts => Problem::invalid(
            StatusCode::UNPROCESSABLE_ENTITY,
            "ends_at",
            "ends_at must be later than starts_at",
        ),
        EditRefusal::TotalBelowSold { sold } => {
            Code::TotalBelowSold.because(format!("{sold} units have a live order"))
        }
    }
}

async fn written(app: &App, voucher: Voucher) -> Response {
    app.catalog.remember(&voucher);
    super::sync(app, &voucher.id, &voucher.quota()).await;
    tagged(voucher)
}

/// The tag does not follow the counts, so no cache may use it to revalidate a stored copy.
fn tagged(voucher: Voucher) -> Response {
    let headers = [
        (header::ETAG, format!("\"{}\"", voucher.revision)),
        (header::CACHE_CONTROL, "no-store".into()),
    ];
    (headers, Json(voucher)).into_response()
}
