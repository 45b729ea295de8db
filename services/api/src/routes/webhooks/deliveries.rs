//! Sending a sample, and an endpoint's failed deliveries.

use axum::{Json, extract::State, http::StatusCode};
use jiff::Timestamp;
use seckill_domain::webhook::WebhookId;
use seckill_ledger::{StoredFailure, WebhookEdit};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    App,
    auth::Admin,
    input::{IdInPath, JsonBody, NoBody, Params},
    problem::{Code, Problem},
    routes::page::{Page, Paging},
};

/// A sample that is about to be sent.
#[derive(Serialize, ToSchema)]
pub(super) struct WebhookSample {
    /// Its `webhook-id`.
    #[schema(value_type = String, format = "uuid")]
    id: Uuid,
}

/// An event that the endpoint has not accepted.
#[derive(Serialize, ToSchema)]
pub(super) struct FailedDelivery {
    /// Its `webhook-id`.
    #[schema(value_type = String, format = "uuid")]
    id: Uuid,
    r#type: String,
    #[schema(value_type = String, format = DateTime)]
    timestamp: Timestamp,
    #[schema(value_type = Object)]
    data: Box<RawValue>,
    attempts: i32,
    /// When it first failed.
    #[schema(value_type = String, format = DateTime)]
    failed_at: Timestamp,
    last_error: String,
    /// Null if it is given up.
    #[schema(value_type = Option<String>, format = DateTime, required)]
    next_attempt_at: Option<Timestamp>,
}

impl From<StoredFailure> for FailedDelivery {
    fn from(stored: StoredFailure) -> Self {
        let StoredFailure { notice, attempts, failed_at, last_error, next_at } = stored;
        Self {
            id: notice.id,
            timestamp: notice.time,
            data: RawValue::from_string(notice.data()).unwrap_or_default(),
            r#type: notice.kind,
            attempts,
            failed_at,
            last_error,
            next_attempt_at: next_at,
        }
    }
}

/// Which failed deliveries to send again.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RetryTerms {
    /// Without it, all.
    #[schema(value_type = Option<Vec<String>>)]
    ids: Option<Vec<Uuid>>,
}

/// How many failed deliveries the request applied to.
#[derive(Serialize, ToSchema)]
pub(super) struct FailureCount {
    failures: u64,
}

/// Send a sample to a webhook
///
/// Needs `seckill:admin`. A notifier tries once to send an event of the type `seckill.webhook.test`, also to a
/// webhook that is paused or down. The webhook's `last_success_at` or `last_error` shows the outcome.
#[utoipa::path(post, path = "/v1/webhooks/{id}/test", operation_id = "test_webhook", tag = "Webhooks",
    security(("token" = [])), params(("id" = String, Path, format = "uuid")),
    responses(
        (status = 202, description = "The sample waits for a notifier", body = WebhookSample),
        (status = 404, description = "`webhook_not_found`")))]
pub(super) async fn test(
    _: Admin,
    State(app): State<App>,
    IdInPath(webhook): IdInPath<WebhookId>,
    _: NoBody,
) -> Result<(StatusCode, Json<WebhookSample>), Problem> {
    let id = Uuid::now_v7();
    let edit = WebhookEdit { sample: Some(id), ..WebhookEdit::default() };
    // A further sample would take this one's place, so the notifier gets the time to see it.
    app.edits.edit_webhook(webhook, edit).await?.ok_or(Code::WebhookNotFound)?.outlast().await;
    Ok((StatusCode::ACCEPTED, Json(WebhookSample { id })))
}

/// List a webhook's failed deliveries
///
/// Needs `seckill:admin`. A delivery leaves the list once it succeeds.
#[utoipa::path(get, path = "/v1/webhooks/{id}/failures", operation_id = "list_webhook_failures", tag = "Webhooks",
    security(("token" = [])), params(("id" = String, Path, format = "uuid"), Paging),
    responses(
        (status = 200, description = "A page of failed deliveries", body = Page<FailedDelivery>),
        (status = 404, description = "`webhook_not_found`")))]
pub(super) async fn failures(
    _: Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<WebhookId>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<FailedDelivery>>, Problem> {
    super::find(&app, id).await?;
    let found = app.ledger.failure_page(id, paging.after()?, paging.limit.0 + 1).await?;
    Ok(Page::of(found.into_iter().map(|failure| (failure.notice.id, failure.into())), paging.limit))
}

/// Send failed deliveries again
///
/// Needs `seckill:admin`. They are due at once, and get all their retries anew. An endpoint that is down is tried
/// without waiting for the end of its pause.
#[utoipa::path(post, path = "/v1/webhooks/{id}/retry", operation_id = "retry_webhook", tag = "Webhooks",
    security(("token" = [])), params(("id" = String, Path, format = "uuid")), request_body = Option<RetryTerms>,
    responses(
        (status = 202, description = "They wait for a notifier", body = FailureCount),
        (status = 404, description = "`webhook_not_found`")))]
pub(super) async fn retry(
    _: Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<WebhookId>,
    JsonBody(terms): JsonBody<RetryTerms>,
) -> Result<(StatusCode, Json<FailureCount>), Problem> {
    let failures = app.edits.retry_failures(id, terms.ids.as_deref()).await?;
    app.edits.edit_webhook(id, WebhookEdit::default()).await?;
    Ok((
        StatusCode::ACCEPTED,
        Json(FailureCount { failures: failures.ok_or(Code::WebhookNotFound)? }),
    ))
}

/// Discard what a webhook has given up
///
/// Needs `seckill:admin`. It deletes the deliveries that are given up, and sets `missed` back to 0. Those that
/// will be tried again stay.
#[utoipa::path(delete, path = "/v1/webhooks/{id}/failures", operation_id = "discard_webhook_failures", tag = "Webhooks",
    security(("token" = [])), params(("id" = String, Path, format = "uuid")),
    responses(
        (status = 200, description = "They are deleted", body = FailureCount),
        (status = 404, description = "`webhook_not_found`")))]
pub(super) async fn discard(
    _: Admin,
    State(app): State<App>,
    IdInPath(id): IdInPath<WebhookId>,
    _: NoBody,
) -> Result<Json<FailureCount>, Problem> {
    let failures = app.edits.discard_failures(id).await?.ok_or(Code::WebhookNotFound)?;
    Ok(Json(FailureCount { failures }))
}
