//! The shop's endpoints. The api only stores them, and the notifier calls them.

mod deliveries;
mod input;

use std::time::Duration;

use axum::{Json, extract::State, http::StatusCode};
use seckill_domain::webhook::{MOST_ENDPOINTS, Secret, Webhook, WebhookId};
use seckill_ledger::WebhookEdit;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::input::{Address, Types, given, masked};
use crate::{
    App,
    auth::Admin,
    input::{IdInPath, JsonBody, NoBody, Params, Whole},
    problem::{Code, Problem},
    routes::page::{Page, Paging},
};

const DAY_SECONDS: i64 = 86_400;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create, list))
        .routes(routes!(read, edit, delete))
        .routes(routes!(rotate))
        .routes(routes!(deliveries::test))
        .routes(routes!(deliveries::retry))
        .routes(routes!(deliveries::failures, deliveries::discard))
}

/// An endpoint to add.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewWebhook {
    #[schema(value_type = String, max_length = 2000, example = "https://shop.example/seckill")]
    url: Address,
    /// The types of events to send. Without it, all.
    #[schema(value_type = Option<Vec<String>>, min_items = 1, example = json!(["seckill.order.paid"]))]
    types: Option<Types>,
}

/// The fields to change.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WebhookChanges {
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<String>, max_length = 2000, nullable = false)]
    url: Option<Address>,
    /// Null means all. Failed deliveries of other types are discarded.
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<Vec<String>>, min_items = 1)]
    types: Option<Option<Types>>,
    /// While it is paused, its events wait in Kafka. `false` also resumes one that is `gone`.
    #[serde(default, deserialize_with = "given")]
    #[schema(nullable = false)]
    paused: Option<bool>,
}

/// The terms of a rotation.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Rotation {
    /// For how long the earlier secrets sign too. The default is a day.
    #[schema(value_type = Option<i64>, minimum = 0, maximum = 604800)]
    keep_old_seconds: Option<Whole<0, { 7 * DAY_SECONDS }>>,
}

/// An endpoint's secret, which is not shown again.
#[derive(Serialize, ToSchema)]
struct WebhookSecret {
    #[schema(value_type = String, format = "uuid")]
    id: WebhookId,
    /// `whsec_` and base64.
    secret: String,
}

async fn find(app: &App, id: WebhookId) -> Result<Webhook, Problem> {
    // It also ends an edit, which must not fail for the sake of large reads.
    let mut all = app.edits.webhooks().await?.into_iter();
    Ok(all.find(|webhook| webhook.id == id).map(masked).ok_or(Code::WebhookNotFound)?)
}

/// Add a webhook
///
/// Needs `seckill:admin`. The URL gets every event of its types from now on, at least once, signed by the
/// Standard Webhooks specification.
#[utoipa::path(post, path = "/v1/webhooks", operation_id = "create_webhook", tag = "Webhooks", security(("token" = [])),
    request_body = NewWebhook,
    responses(
        (status = 201, description = "Its id and its secret", body = WebhookSecret),
        (status = 409, description = "`too_many_webhooks`")))]
async fn create(
    _: Admin,
    State(app): State<App>,
    JsonBody(new): JsonBody<NewWebhook>,
) -> Result<(StatusCode, Json<WebhookSecret>), Problem> {
    let (url, secret) = (new.url.vetted(&app).await?, Secret::generate());
    let types = new.types.map(|types| types.0);
    let id = app.edits.create_webhook(&url, types.as_deref(), &secret).await?;
    let id = id.ok_or_else(|| {
        Code::TooManyWebhooks.because(format!("there can be {MOST_ENDPOINTS}; delete one first"))
    })?;
    Ok((StatusCode::CREATED, Json(WebhookSecret { id, secret: secret.reveal() })))
}

/// List the webhooks
///
/// Needs `seckill:admin`.
#[utoipa::path(get, path = "/v1/webhooks", operation_id = "list_webhooks", tag = "Webhooks", security(("token" = [])),
    params(Paging), responses((status = 200, description = "A page of webhooks", body = Page<Webhook>)))]
async fn list(
    _: Admin,
    State(app): State<App>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<Webhook>>, Problem> {
    let after: Option<WebhookId> = paging.after()?;
    let later = app.ledger.webhooks().await?.into_iter().filter(|it| Some(it.id) > after);
    Ok(Page::of(later.map(|webhook| (webhook.id, masked(webhook))), paging.limit))
}

/// See how a webhook is doing
///
/// Needs `seckill:admin`.
#[utoipa::path(get, path = "/v1/webhooks/{id}", operation_id = "read_webhook", tag = "Webhooks", security(("token" = [])),
    params(("id" = String, Path, format = "uuid")),
    responses(
        (status = 200, description = "The webhook", body = Webhook),
        (status = 404, description = "`webhook_not_found`")))]
async fn read(
    _: Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<WebhookId>,
) -> Result<Json<Webhook>, Problem> {
    find(&app, id).await.map(Json)
}

/// Edit, pause or resume a webhook
///
/// Needs `seckill:admin`. It takes up to 2 s. Once it has answered, no request starts on the old terms.
#[utoipa::path(patch, path = "/v1/webhooks/{id}", operation_id = "edit_webhook", tag = "Webhooks", security(("token" = [])),
    params(("id" = String, Path, format = "uuid")), request_body = WebhookChanges,
    responses(
        (status = 200, description = "The webhook", body = Webhook),
        (status = 404, description = "`webhook_not_found`")))]
async fn edit(
    _: Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<WebhookId>,
    JsonBody(WebhookChanges { url, types, paused }): JsonBody<WebhookChanges>,
) -> Result<Json<Webhook>, Problem> {
    let url = match url {
        Some(url) => Some(url.vetted(&app).await?),
        None => None,
    };
    let types = types.map(|types| types.map(|types| types.0));
    let edit = WebhookEdit { url, types, paused, sample: None };
    app.edits.edit_webhook(id, edit).await?.ok_or(Code::WebhookNotFound)?.outlast().await;
    find(&app, id).await.map(Json)
}

/// Delete a webhook
///
/// Needs `seckill:admin`. It takes up to 2 s. Once it has answered, no request to the URL starts. The webhook's
/// failed deliveries go with it.
#[utoipa::path(delete, path = "/v1/webhooks/{id}", operation_id = "delete_webhook", tag = "Webhooks", security(("token" = [])),
    params(("id" = String, Path, format = "uuid")),
    responses(
        (status = 204, description = "It is deleted"),
        (status = 404, description = "`webhook_not_found`")))]
async fn delete(
    _: Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<WebhookId>,
    _: NoBody,
) -> Result<StatusCode, Problem> {
    app.edits.delete_webhook(id).await?.ok_or(Code::WebhookNotFound)?.outlast().await;
    Ok(StatusCode::NO_CONTENT)
}

/// Give a webhook a new secret
///
/// Needs `seckill:admin`. It takes up to 2 s. Once it has answered, deliveries are signed with the new secret, and
/// for a while with the earlier ones too.
#[utoipa::path(post, path = "/v1/webhooks/{id}/rotate", operation_id = "rotate_webhook", tag = "Webhooks",
    security(("token" = [])), params(("id" = String, Path, format = "uuid")), request_body = Option<Rotation>,
    responses(
        (status = 200, description = "The new secret", body = WebhookSecret),
        (status = 404, description = "`webhook_not_found`")))]
async fn rotate(
    _: Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<WebhookId>,
    JsonBody(rotation): JsonBody<Rotation>,
) -> Result<Json<WebhookSecret>, Problem> {
    let seconds = rotation.keep_old_seconds.map_or(DAY_SECONDS, |seconds| seconds.0);
    let (secret, keep_old) = (Secret::generate(), Duration::from_secs(seconds.unsigned_abs()));
    let rotated = app.edits.rotate_webhook(id, &secret, keep_old).await?;
    rotated.ok_or(Code::WebhookNotFound)?.outlast().await;
    Ok(Json(WebhookSecret { id, secret: secret.reveal() }))
}
