//! One request, with all that is known about whoever sent it.

use std::{
    ops::Deref,
    str::FromStr,
    sync::{Arc, OnceLock},
};

use axum::{
    extract::{FromRequestParts, Path, Request},
    http::request::Parts,
    response::{IntoResponse, Redirect, Response},
};
use seckill_domain::TraceContext;

use crate::{
    App,
    access::{Cookies, Viewer},
    api::Api,
    locale::Locale,
    trouble::Trouble,
    view::Typed,
};

/// The cookie that carries word of what was done to the next page.
const NEWS: &str = "seckill_news";
const NEWS_SECONDS: i64 = 60;

/// What a handler gives.
pub(crate) type Outcome = Result<Response, Trouble>;

#[derive(Clone)]
pub(crate) struct Visit(Arc<Facts>);

pub(crate) struct Facts {
    pub app: App,
    pub locale: Locale,
    pub cookies: Cookies,
    /// The page's path and query. Like every link, it starts at the console's root and has no first slash.
    pub here: String,
    pub query: Typed,
    pub is_reading: bool,
    /// Set once a person has been let in.
    pub viewer: OnceLock<Viewer>,
    posted: OnceLock<Typed>,
    trace: TraceContext,
}

impl Deref for Visit {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.0
    }
}

impl Visit {
    pub(crate) fn new(app: App, request: &Request, trace: TraceContext) -> Self {
        let (uri, cookies) = (request.uri(), Cookies::read(&app, request.headers()));
        let here = uri.path_and_query().map_or("", |whole| whole.as_str());
        Self(Arc::new(Facts {
            locale: Locale::of(request.headers(), &cookies),
            here: within_console(here.trim_start_matches('/')).into(),
            query: Typed::parse(uri.query().unwrap_or_default().as_bytes()),
            is_reading: request.method().is_safe(),
            viewer: OnceLock::new(),
            posted: OnceLock::new(),
            app,
            cookies,
            trace,
        }))
    }

    pub(crate) fn receive(&self, form: Typed) {
        self.posted.get_or_init(|| form);
    }

    /// The form that came with the request.
    pub(crate) fn posted(&self) -> Option<&Typed> {
        self.posted.get()
    }

    /// The api, as the holder of `token` or as a stranger.
    pub(crate) fn api_with(&self, token: Option<&str>) -> Api {
        let client = &self.app.client;
        let client = token.map_or_else(|| client.clone(), |token| client.with_token(token));
        Api::new(client, self.locale.language, self.trace.clone())
    }

    pub(crate) fn go_to(&self, path: &str) -> Response {
        let root = self.app.site.url.path();
        Redirect::to(&format!("{root}{}", within_console(path))).into_response()
    }

    /// Goes to a page, which says what was done.
    pub(crate) fn done(&self, path: &str, news: String) -> Outcome {
        self.cookies.seal(NEWS, &news, Some(NEWS_SECONDS));
        Ok(self.go_to(path))
    }

    pub(crate) fn take_news(&self) -> Option<String> {
        self.cookies.open(NEWS).inspect(|_| self.cookies.remove(NEWS))
    }
}

/// The path, unless it could lead out of the console. That one becomes the root.
fn within_console(path: &str) -> &str {
    let start = path.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '-');
    let is_page = start.is_empty()
        || start.starts_with('?')
        || start.len() < path.len() && start.starts_with('/');
    let is_plain = path
        .split('?')
        .next()
        .is_some_and(|path| !path.contains("..") && !path.contains(['%', '\\']));
    if is_page && is_plain && path.bytes().all(|byte| byte.is_ascii_graphic()) { path } else { "" }
}

/// A path with a query, of which empty values are left out.
pub(crate) fn with_query(path: &str, pairs: &[(&str, &str)]) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    match query.extend_pairs(pairs.iter().filter(|(_, value)| !value.is_empty())).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Trouble;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Trouble> {
        parts.extensions.get().cloned().ok_or(Trouble::Broken)
    }
}

/// The id in a page's path.
pub(crate) struct Id<T>(pub T);

impl<S: Send + Sync, T: FromStr> FromRequestParts<S> for Id<T> {
    type Rejection = Trouble;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Trouble> {
        let text = Path::<String>::from_request_parts(parts, state).await.ok();
        text.and_then(|text| text.parse().ok()).map(Self).ok_or(Trouble::NotFound)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_the_console() {
        for path in ["", "?state=open", "sign-in", "sales/A-1/edit", "customer?id=%E7%8E%8B"] {
            assert_eq!(within_console(path), path);
        }
        for path in [
            "/a.example",
            "\\a.example",
            "https://a.example",
            "javascript:1",
            "../x",
            "a/../../x",
            "a/%2e%2e/%2e%2e",
            "a/\tb",
        ] {
            assert_eq!(within_console(path), "", "{path}");
        }
    }
}
