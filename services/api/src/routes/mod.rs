//! The routes. Each handler carries its own OpenAPI description, so the two cannot drift apart.

mod docs;
mod download;
mod journal;
mod line;
mod me;
mod orders;
mod page;
mod sale;
mod spreadsheet;
mod tills;
mod webhooks;

use axum::{Router, middleware, routing::get};
use seckill_domain::Voucher;
use seckill_ledger::StaleCopy;
use seckill_stock::Update;
use tower_http::cors::CorsLayer;
use utoipa_axum::router::OpenApiRouter;

pub(crate) use sale::StatsReader;
pub use sale::check_new_voucher;

use crate::{
    App,
    problem::{Code, Problem},
    request,
};

const WHERE_TO_LOOK: &str = "/docs lists the routes; /metrics and /readyz are on the ops port";

pub(crate) fn described() -> OpenApiRouter<App> {
    sale::routes()
        .merge(orders::routes())
        .merge(line::routes())
        .merge(journal::routes())
        .merge(me::routes())
        .merge(tills::routes())
        .merge(webhooks::routes())
}

pub(crate) fn router(app: App, cors: Option<CorsLayer>) -> Router {
    let wrong_method = async || Problem::from(Code::MethodNotAllowed);
    let routes = Router::from(described())
        .merge(docs::routes())
        .fallback(async || Code::RouteNotFound.because(WHERE_TO_LOOK))
        .method_not_allowed_fallback(wrong_method)
        .layer(middleware::from_fn_with_state(App::clone(&app), request::trace_request));
    let routes = match cors {
        Some(cors) => routes.layer(cors),
        None => routes,
    };
    // Added last, so that no layer applies: it is a liveness answer and the benchmark's baseline.
    routes.route("/healthz", get(async || "ok").fallback(wrong_method)).with_state(app)
}

/// Tells Redis of a committed change. Best effort: the reconciler does the same a moment later.
async fn sync(app: &App, voucher: &Voucher) {
    if let Err(error) = app.stock.sync(voucher, &Update::default()).await {
        tracing::debug!(%error, "left a sync to the reconciler");
    }
}

/// Has Redis drop a copy at once. If it cannot, the reconciler does so when Redis is back.
async fn purge(app: &App, copy: StaleCopy, now: Option<&Voucher>) {
    let purged = app.stock.purge(&copy.voucher, now).await.is_ok();
    if !purged || app.edits.clear_stale_copies(&[copy]).await.is_err() {
        tracing::debug!("left a stale copy to the reconciler");
    }
}
