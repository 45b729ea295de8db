//! The operators' port: `/healthz`, `/readyz` and `/metrics`.

use axum::{Json, Router, extract::State, http::StatusCode, response::IntoResponse, routing::get};
use prometheus::{Registry, TEXT_FORMAT, TextEncoder};
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{Health, Telemetry};

/// Serves until the process ends, so that it also answers while the roles drain.
pub fn serve_ops(
    listener: TcpListener,
    health: &Health,
    telemetry: &Telemetry,
    shutdown: &CancellationToken,
) {
    let routes = Router::new()
        .route("/healthz", get(healthz).with_state(health.clone()))
        .route("/readyz", get(readyz).with_state((health.clone(), shutdown.clone())))
        .route("/metrics", get(scrape).with_state(telemetry.registry.clone()));
    tokio::spawn(axum::serve(listener, routes).into_future());
}

fn status(good: bool) -> StatusCode {
    if good { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }
}

async fn healthz(State(health): State<Health>) -> impl IntoResponse {
    let stalled = health.stalls();
    (status(stalled.is_empty()), Json(json!({ "healthy": stalled.is_empty(), "stalled": stalled })))
}

async fn readyz(
    State((health, shutdown)): State<(Health, CancellationToken)>,
) -> impl IntoResponse {
    let (mut reasons, degraded) = (health.obstacles(), health.degradations());
    reasons.extend(shutdown.is_cancelled().then(|| "shutting down".to_owned()));
    let ready = reasons.is_empty();
    let warnings = health.warnings();
    let body =
        json!({ "ready": ready, "reasons": reasons, "degraded": degraded, "warnings": warnings });
    (status(ready), Json(body))
}

async fn scrape(State(registry): State<Registry>) -> impl IntoResponse {
    match TextEncoder::new().encode_to_string(&registry.gather()) {
        Ok(text) => Ok(([("content-type", TEXT_FORMAT)], text)),
        Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Need;

    #[tokio::test]
    async fn healthz_fails_while_a_step_is_stuck_and_not_while_a_loop_rests() {
        let health = Health::stalling_after(Duration::from_millis(1));
        let monitor = health.monitor("relay", "publish", Need::Required);
        let probe = async || {
            tokio::time::sleep(Duration::from_millis(5)).await;
            healthz(State(health.clone())).await.into_response().status()
        };
        assert_eq!(probe().await, StatusCode::OK);
        let during = monitor.step(None, async { Ok::<_, std::fmt::Error>(probe().await) }).await;
        assert_eq!(during, Ok(StatusCode::SERVICE_UNAVAILABLE));
        assert_eq!(probe().await, StatusCode::OK);
    }
}
