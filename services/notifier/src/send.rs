//! One try of one delivery, by the Standard Webhooks specification.

use std::time::{Duration, Instant};

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use reqwest::{Response, StatusCode, header};
use seckill_domain::{
    TraceContext,
    webhook::{Notice, Secret, WebhookId},
};
use seckill_egress::Target;
use seckill_telemetry::{BatchSpans, Operation, chain, metrics};

/// An answer's body means nothing. This much of it is read, so that its connection can be used again.
const MOST_ANSWER_BYTES: usize = 64 * 1024;
const ANSWER_BODY_TIMEOUT: Duration = Duration::from_millis(250);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(86_400);
const MOST_ERROR_CHARACTERS: usize = 500;

/// It quotes neither the URL, which may hold a password, nor the answer, which may name a buyer.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct Failure {
    pub cause: String,
    status: Option<StatusCode>,
    is_unreachable: bool,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub(crate) fn is_gone(&self) -> bool {
        self.status == Some(StatusCode::GONE)
    }

    /// The endpoint wants fewer requests of any kind.
    pub(crate) fn is_overload(&self) -> bool {
        matches!(self.status.map(|status| status.as_u16()), Some(429 | 503))
    }

    /// Whether another event might have fared better.
    pub(crate) fn may_be_the_event(&self) -> bool {
        !self.is_unreachable && !self.is_overload()
    }

    fn unanswered(error: &dyn std::error::Error, is_unreachable: bool) -> Self {
        let cause = chain(error);
        let cause = cause.chars().filter(|c| !c.is_control()).take(MOST_ERROR_CHARACTERS).collect();
        Self { cause, status: None, is_unreachable, retry_after: None }
    }
}

pub(crate) async fn send(
    endpoint: WebhookId,
    target: &Target,
    secrets: &[Secret],
    notice: &Notice,
) -> Result<(), Failure> {
    let (mut trace, began) = (notice.trace.clone(), Instant::now());
    let host = target.url().host_str().unwrap_or_default();
    let mut span = BatchSpans::enter_alone(Operation::Webhook { host }, &mut trace);
    span.note(0, "seckill.webhook.id", || endpoint.to_string());
    span.note(0, "cloudevents.event_id", || notice.id.to_string());
    span.note(0, "cloudevents.event_type", || notice.kind.clone());
    let result = post(target, secrets, notice, trace).await;
    span.record(&result);
    metrics().webhook_attempt(endpoint, result.is_ok(), began.elapsed());
    result
}

async fn post(
    target: &Target,
    secrets: &[Secret],
    notice: &Notice,
    trace: TraceContext,
) -> Result<(), Failure> {
    let (id, sent_at, body) = (notice.id.to_string(), Timestamp::now().as_second(), notice.body());
    let signatures: Vec<_> =
        secrets.iter().map(|secret| secret.sign(&id, sent_at, &body)).collect();
    let mut request = target
        .post()
        .map_err(|refusal| Failure::unanswered(&refusal, true))?
        .header(header::CONTENT_TYPE, "application/json")
        .header("webhook-id", id)
        .header("webhook-timestamp", sent_at)
        .header("webhook-signature", signatures.join(" "));
    for (name, value) in [("traceparent", Some(trace.parent)), ("tracestate", trace.state)] {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            request = request.header(name, value);
        }
    }
    let response = request.body(body).send().await.map_err(|error| {
        let is_unreachable = error.is_connect();
        Failure::unanswered(&error.without_url(), is_unreachable)
    })?;
    let status = response.status();
    let asked = response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok());
    let retry_after = asked.and_then(|text| retry_after(text, Timestamp::now()));
    // A body that is cut short only costs its connection.
    let _ = tokio::time::timeout(ANSWER_BODY_TIMEOUT, drain(response)).await;
    if status.is_success() {
        return Ok(());
    }
    let note = if status.is_redirection() { ", and redirects are not followed" } else { "" };
    Err(Failure {
        cause: format!("the endpoint answered {status}{note}"),
        status: Some(status),
        is_unreachable: status == StatusCode::BAD_GATEWAY,
        retry_after,
    })
}

async fn drain(mut response: Response) {
    let mut bytes = 0;
    while bytes < MOST_ANSWER_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        bytes += chunk.len();
    }
}

/// The header has either seconds or a date.
fn retry_after(text: &str, now: Timestamp) -> Option<Duration> {
    let pause = match text.trim().parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => {
            let until = DateTimeParser::new().parse_timestamp(text).ok()?;
            until.duration_since(now).try_into().ok()?
        }
    };
    Some(pause.min(LONGEST_RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_at_most_a_day() {
        let now = "2026-11-11T00:00:00Z".parse().unwrap();
        for (text, seconds) in [
            ("120", Some(120)),
            ("Wed, 11 Nov 2026 00:01:30 GMT", Some(90)),
            ("18446744073709551615", Some(86_400)),
            ("Tue, 10 Nov 2026 00:00:00 GMT", None),
            ("-1", None),
            ("soon", None),
        ] {
            assert_eq!(retry_after(text, now), seconds.map(Duration::from_secs), "{text}");
        }
    }
}
