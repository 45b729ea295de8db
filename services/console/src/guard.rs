//! What surrounds every request: the path prefix, the check against forged forms, the span, and the
//! headers that keep a page to itself.

use std::time::{Duration, Instant};

use axum::{
    Router,
    body::Body,
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Uri, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use reqwest::Url;
use seckill_telemetry::{RequestSpan, metrics};

use crate::{
    App,
    access::Session,
    settings::{Site, is_on_this_machine},
    trouble::Trouble,
    view::Typed,
    visit::Visit,
};

/// A voucher with every store and all its metadata fits.
const MOST_FORM_BYTES: usize = 1 << 20;
const MOST_STRANGERS_BYTES: usize = 16 << 10;
pub(crate) const BODY_TIMEOUT: Duration = Duration::from_secs(30);

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'";
const HEADERS: [(HeaderName, &str); 7] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    // With `no-referrer`, a browser would hide the origin of a form too.
    (header::REFERRER_POLICY, "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    (HeaderName::from_static("permissions-policy"), "camera=(self)"),
];

pub(crate) fn around(pages: Router, app: App) -> Router {
    let pages = pages.layer(middleware::from_fn_with_state(app.clone(), attend));
    Router::new()
        .fallback_service(pages)
        .layer(middleware::map_request_with_state(app, drop_prefix))
}

/// A proxy may pass the prefix on, or take it off.
async fn drop_prefix(State(app): State<App>, mut request: Request) -> Request {
    let prefix = app.site.url.path().trim_end_matches('/');
    let rest = request.uri().path_and_query().and_then(|whole| whole.as_str().strip_prefix(prefix));
    let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
    let uri = rest.map(|rest| format!("/{}", rest.trim_start_matches('/')).parse::<Uri>());
    if let Some(Ok(uri)) = uri {
        *request.uri_mut() = uri;
    }
    request
}

async fn attend(State(app): State<App>, request: Request, next: Next) -> Response {
    let began = Instant::now();
    let is_reading = request.method().is_safe();
    let route = request.extensions().get::<MatchedPath>().map(|route| route.as_str().to_owned());
    let (method, path) = (if is_reading { "GET" } else { "POST" }, request.uri().path());
    let span = RequestSpan::start(request.headers(), method, route.as_deref(), path);
    let visit = Visit::new(app, &request, span.ids().context());

    let mut response = match is_reading {
        true => run(&visit, request, next).await,
        false => submit(&visit, request, next).await.into_response(),
    };
    if let Some(trouble) = response.extensions_mut().remove::<Trouble>() {
        response = trouble.page(&visit);
    }
    let headers = response.headers_mut();
    visit.cookies.write_to(headers);
    for (name, value) in HEADERS {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
    span.finish(response.status());
    metrics().console_request(
        route.unwrap_or_default(),
        response.status().as_u16(),
        began.elapsed(),
    );
    response
}

fn run(visit: &Visit, mut request: Request, next: Next) -> impl Future<Output = Response> + use<> {
    request.extensions_mut().insert(visit.clone());
    next.run(request)
}

async fn submit(visit: &Visit, request: Request, next: Next) -> Result<Response, Trouble> {
    if !is_from_own_page(&visit.app.site, request.headers()) {
        return Err(Trouble::Foreign);
    }
    let (parts, mut body) = request.into_parts();
    let kind = parts.headers.get(header::CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
    if kind.starts_with(b"application/x-www-form-urlencoded") {
        let limit = if Session::is_kept_by(visit) { MOST_FORM_BYTES } else { MOST_STRANGERS_BYTES };
        let bytes = axum::body::to_bytes(std::mem::replace(&mut body, Body::empty()), limit);
        let bytes = tokio::time::timeout(BODY_TIMEOUT, bytes).await.ok().and_then(Result::ok);
        visit.receive(Typed::parse(&bytes.ok_or(Trouble::TooLarge)?));
    }
    // A second click hangs up on the first request. That one must go on, so that the second gets its outcome.
    let handling = tokio::spawn(run(visit, Request::from_parts(parts, body), next));
    handling.await.map_err(|error| Trouble::broken("a page has crashed", &error))
}

/// A browser names the origin of every form that it posts, and no other site can make it lie.
fn is_from_own_page(site: &Site, headers: &HeaderMap) -> bool {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let Some(origin) = text(header::ORIGIN).and_then(|text| text.parse::<Url>().ok()) else {
        return false;
    };
    let is_this_host =
        is_on_this_machine(&origin) && text(header::HOST) == Some(origin.authority());
    origin.origin() == site.url.origin() || (!site.is_given && is_this_host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_consoles_own_origin_may_post() {
        let allows = |url: &str, is_given, origin: &str, host: &str| {
            let headers = [(header::ORIGIN, origin), (header::HOST, host)];
            let headers = headers.into_iter().map(|(name, text)| (name, text.parse().unwrap()));
            is_from_own_page(&Site { url: url.parse().unwrap(), is_given }, &headers.collect())
        };
        let (public, local) = ("https://shop.example/console/", "http://127.0.0.1:8090/");
        assert!(allows(public, true, "https://shop.example", "console:8090"));
        assert!(allows(local, false, "http://localhost:9000", "localhost:9000"));
        for origin in
            ["", "null", "http://shop.example", "https://a.shop.example", "http://localhost"]
        {
            assert!(!allows(public, true, origin, "localhost"), "{origin}");
        }
        assert!(!allows(local, false, "http://127.0.0.1:3000", "127.0.0.1:8090"));
        assert!(!allows(local, false, "http://rebound.example:8090", "rebound.example:8090"));
    }
}
