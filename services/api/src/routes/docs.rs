//! The reference: the OpenAPI document, and a page that shows it with no help from the internet.

use std::sync::{Arc, LazyLock};

use axum::{
    Router,
    extract::Path,
    http::header,
    response::{Html, IntoResponse, Response},
    routing::get,
};
use utoipa_swagger_ui::Config;

use crate::{
    App,
    problem::{Code, Problem},
};

static DOCUMENT: LazyLock<String> = LazyLock::new(crate::openapi_json);

/// Its links are relative, so that it also works behind a proxy that adds a path prefix.
const PAGE: &str = include_str!("docs.html");

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(
            "/openapi.json",
            get(async || ([(header::CONTENT_TYPE, "application/json")], DOCUMENT.as_str())),
        )
        .route("/docs", get(Html(PAGE)))
        .route("/docs/", get(async || axum::response::Redirect::permanent("../docs")))
        .route("/docs/{file}", get(asset))
}

/// Swagger UI's own files, which are compiled in.
async fn asset(
    file: Result<Path<String>, axum::extract::rejection::PathRejection>,
) -> Result<Response, Problem> {
    let name = file
        .ok()
        .filter(|name| ["swagger-ui.css", "swagger-ui-bundle.js"].contains(&name.as_str()));
    let file =
        name.and_then(|name| utoipa_swagger_ui::serve(&name, Arc::new(Config::default())).ok()?);
    let file = file.ok_or(Code::RouteNotFound)?;
    let headers = [
        (header::CONTENT_TYPE, file.content_type),
        (header::CACHE_CONTROL, "max-age=86400".into()),
    ];
    Ok((headers, file.bytes).into_response())
}
