//! Why a page could not be shown or a form not carried out, and the page that says so.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use seckill_domain::{OrderId, OrderStatus};
use serde::Deserialize;

use crate::{
    access::Session,
    locale::{Locale, t},
    view::{Action, Form, Notice, Page, Tone},
    visit::{Visit, with_query},
};

#[derive(Debug, Clone)]
pub(crate) enum Trouble {
    SignedOut,
    /// The api or the login service gave no answer, or is busy. A change may have been made all the same.
    Away,
    Refused(Box<Refusal>),
    /// The console's own objection to a field of a form, or with no field, to the whole form.
    Invalid(&'static str, String),
    Forbidden,
    NotFound,
    /// A form came from another origin.
    Foreign,
    TooLarge,
    Broken,
}

/// The api's problem.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Refusal {
    pub status: u16,
    pub code: String,
    /// In the visitor's language.
    title: String,
    pub field: Option<String>,
    pub available: Option<i64>,
    pub order_id: Option<OrderId>,
    pub order_status: Option<OrderStatus>,
    pub redeemed_at: Option<Timestamp>,
    pub redeem_from: Option<Timestamp>,
}

impl Refusal {
    /// The api's titles are meant for buyers, so staff get other words where they need them.
    pub(crate) fn in_words(&self, locale: &Locale) -> String {
        let key = format!("refused-{}", self.code);
        match locale.knows(&key) {
            true => t!(locale, &key, available = self.available.unwrap_or_default()),
            false => self.title.clone(),
        }
    }
}

/// `None` if the api has refused with one of these codes.
pub(crate) fn unless<T>(codes: &[&str], result: Result<T, Trouble>) -> Result<Option<T>, Trouble> {
    match result {
        Err(Trouble::Refused(refusal)) if codes.contains(&refusal.code.as_str()) => Ok(None),
        other => other.map(Some),
    }
}

/// The guard turns it into a page, since only the guard is sure to know the visitor.
impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        (axum::Extension(self), ()).into_response()
    }
}

impl Trouble {
    pub(crate) fn broken(what: &'static str, error: &dyn std::error::Error) -> Self {
        tracing::error!(error = seckill_telemetry::chain(error), "{what}");
        Self::Broken
    }

    pub(crate) fn page(self, visit: &Visit) -> Response {
        let locale = &visit.locale;
        let (status, key) = match &self {
            Self::SignedOut if visit.is_reading => return to_sign_in(visit),
            Self::SignedOut => (StatusCode::UNAUTHORIZED, "trouble-signed-out"),
            Self::Away if !visit.is_reading => (StatusCode::SERVICE_UNAVAILABLE, "trouble-unsent"),
            Self::Away => (StatusCode::SERVICE_UNAVAILABLE, "trouble-away"),
            Self::Refused(refusal) if refusal.status == 404 => {
                (StatusCode::NOT_FOUND, "trouble-not-found")
            }
            Self::Refused(refusal) if refusal.status == 403 => {
                (StatusCode::FORBIDDEN, "trouble-forbidden")
            }
            Self::Refused(_) | Self::Invalid(..) => (StatusCode::CONFLICT, "trouble-refused"),
            Self::Forbidden => (StatusCode::FORBIDDEN, "trouble-forbidden"),
            Self::NotFound => (StatusCode::NOT_FOUND, "trouble-not-found"),
            Self::Foreign => (StatusCode::FORBIDDEN, "trouble-foreign"),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "trouble-too-large"),
            Self::Broken => (StatusCode::INTERNAL_SERVER_ERROR, "trouble-broken"),
        };
        let cause = match &self {
            Self::Refused(refusal) => refusal.in_words(locale),
            Self::Invalid(_, cause) => cause.clone(),
            _ => t!(locale, &format!("{key}.cause"), address = visit.app.site.url.as_str()),
        };
        let mut notice = Notice::new(Tone::Bad, cause);
        let page = Page::new(t!(locale, key)).status(status).narrow();
        let page = match (&self, visit.is_reading) {
            (Self::SignedOut | Self::Away | Self::Broken, false) => {
                if matches!(self, Self::SignedOut) {
                    notice = notice.with_link_in_new_tab(t!(locale, "sign-in-again"), "sign-in");
                }
                page.add(notice.beside_form())
                    .add_all(visit.posted().map(|typed| Form::again(visit, typed)))
            }
            (Self::Away, true) => {
                page.add(notice).action(Action::main(t!(locale, "try-again"), &visit.here))
            }
            (Self::TooLarge, _) => page.add(notice.beside_form()),
            _ => page.add(notice).back(t!(locale, "to-start"), ""),
        };
        page.show(visit)
    }
}

fn to_sign_in(visit: &Visit) -> Response {
    let has_ended = if Session::is_kept_by(visit) { "yes" } else { "" };
    visit.go_to(&with_query("sign-in", &[("next", &visit.here), ("ended", has_ended)]))
}
