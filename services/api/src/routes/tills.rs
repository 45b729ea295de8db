//! Tills that need no login service: making, pairing, listing and revoking them.

use axum::{Json, extract::State, http::StatusCode};
use jiff::Timestamp;
use seckill_domain::{
    StoreId, redemption,
    till::{self, SecretHash, TIME_TO_PAIR, Till, TillId},
};
use seckill_telemetry::metrics;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::page::{Page, Paging};
use crate::{
    App,
    auth::Admin,
    input::{IdInPath, JsonBody, Line, LooseId, NoBody, Params},
    problem::{Code, Problem},
};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(list, create)).routes(routes!(revoke)).routes(routes!(pair))
}

/// A till to be paired.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewTill {
    #[schema(value_type = String, min_length = 1, max_length = 200, example = "Front desk")]
    name: Line<200>,
    /// As a voucher's `stores` names it. An integer stands for its digits.
    #[schema(value_type = String, pattern = "^[A-Za-z0-9_-]{1,64}$", example = "bund")]
    store: LooseId<StoreId>,
}

/// A new till, and the code that pairs a device with it.
#[derive(Serialize, ToSchema)]
struct UnpairedTill {
    #[serde(flatten)]
    till: Till,
    /// It works once, and is never shown again.
    #[schema(example = "3467-9ACD-EFHJ-KMNP")]
    pairing_code: String,
    /// When the code stops working.
    #[schema(value_type = String, format = DateTime)]
    pair_by: Timestamp,
}

/// A device's request for its key.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Pairing {
    /// In any case, with or without spaces and hyphens.
    #[schema(value_type = String, example = "3467-9ACD-EFHJ-KMNP")]
    pairing_code: LooseId<String>,
}

/// A till, and its key.
#[derive(Serialize, ToSchema)]
struct PairedTill {
    #[serde(flatten)]
    till: Till,
    /// A bearer token that can only redeem and undo. It is never shown again.
    key: String,
}

/// Make a till
///
/// Needs `seckill:admin`. Its pairing code works once, and for 15 minutes.
#[utoipa::path(post, path = "/v1/tills", operation_id = "create_till", tag = "Tills", security(("token" = [])),
    request_body = NewTill, responses((status = 201, description = "The till", body = UnpairedTill)))]
async fn create(
    _: Admin,
    State(app): State<App>,
    JsonBody(NewTill { name, store }): JsonBody<NewTill>,
) -> Result<(StatusCode, Json<UnpairedTill>), Problem> {
    let code = redemption::Code::generate();
    let till = app.edits.create_till(&name.0, &store.0, SecretHash::of_pairing_code(&code)).await?;
    metrics().staff_action("create_till");
    let (pairing_code, pair_by) = (code.expose_in_groups(), till.created_at + TIME_TO_PAIR);
    Ok((StatusCode::CREATED, Json(UnpairedTill { till, pairing_code, pair_by })))
}

/// Pair a device with a till
///
/// It needs no token. Each api takes 30 wrong codes, and then one a second. If the answer is lost, make another till.
#[utoipa::path(post, path = "/v1/tills/pair", operation_id = "pair_till", tag = "Tills", request_body = Pairing,
    responses(
        (status = 200, description = "The till and its key", body = PairedTill),
        (status = 404, description = "`code_not_found`, also for a code that was used or is too old"),
        (status = 429, description = "`rate_limited`")))]
async fn pair(
    State(app): State<App>,
    JsonBody(Pairing { pairing_code }): JsonBody<Pairing>,
) -> Result<Json<PairedTill>, Problem> {
    let unknown = || Code::CodeNotFound.because("a pairing code works once, and for 15 minutes");
    let id = app.tills.awaiting(&pairing_code.0).await?.ok_or_else(unknown)?;
    let (key, hash) = till::new_key();
    let till = app.edits.pair_till(id, hash).await?.ok_or_else(unknown)?;
    metrics().staff_action("pair_till");
    Ok(Json(PairedTill { till, key }))
}

/// List the tills
///
/// Needs `seckill:admin`. Oldest first. Those that were revoked are there too, because the journal names them.
#[utoipa::path(get, path = "/v1/tills", operation_id = "list_tills", tag = "Tills", security(("token" = [])),
    params(Paging), responses((status = 200, description = "A page of tills", body = Page<Till>)))]
async fn list(
    _: Admin,
    State(app): State<App>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<Till>>, Problem> {
    let tills = app.ledger.till_page(paging.after()?, paging.limit.0 + 1).await?;
    Ok(Page::of(tills.into_iter().map(|till| (till.id, till)), paging.limit))
}

/// Revoke a till
///
/// Needs `seckill:admin`. Within 2 s, every api refuses its key. Repeating is safe.
#[utoipa::path(delete, path = "/v1/tills/{id}", operation_id = "revoke_till", tag = "Tills", security(("token" = [])),
    params(("id" = String, Path, format = "uuid")),
    responses((status = 204, description = "The till is revoked"), (status = 404, description = "`till_not_found`")))]
async fn revoke(
    _: Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<TillId>,
    _: NoBody,
) -> Result<StatusCode, Problem> {
    if !app.edits.revoke_till(id).await? {
        return Err(Code::TillNotFound.into());
    }
    app.tills.forget();
    metrics().staff_action("revoke_till");
    Ok(StatusCode::NO_CONTENT)
}
