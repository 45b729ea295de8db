//! The till: a cashier scans a code, sees what it is good for, redeems it, and can undo that.

mod frame;
mod pair;
mod redeem;
mod unfinished;

use askama::Template;
use axum::{
    Router,
    extract::{DefaultBodyLimit, FromRequestParts},
    http::request::Parts,
    routing::{get, post},
};
use jiff::Timestamp;
use seckill_domain::redemption::{RedemptionId, TIME_TO_UNDO};
use serde::{Deserialize, Serialize};

use self::pair::Pairing;
use super::{Question, with_form};
use crate::{
    access::Viewer,
    api::Api,
    locale::{Locale, t},
    trouble::Trouble,
    view::{Form, Notice, Page, Tone, fresh_token},
    visit::{Outcome, Visit, with_query},
};

const LAST: &str = "seckill_last_redemption";

pub(super) use self::pair::is_paired;

pub(super) fn routes() -> Router {
    Router::new()
        .route("/till", get(home))
        .route("/till/pair", get(pair::ask).post(pair::pair))
        .route("/till/check", post(redeem::check))
        .route("/till/redeem", post(redeem::redeem))
        .route("/till/undo", with_form(undo))
        .route("/till/frame", post(frame::read).layer(DefaultBodyLimit::max(frame::MOST_BYTES)))
}

/// A paired device, or a person who may redeem.
struct Cashier {
    visit: Visit,
    api: Api,
    /// `None` for a person.
    pairing: Option<Pairing>,
}

impl<S: Sync> FromRequestParts<S> for Cashier {
    type Rejection = axum::response::Response;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Self::Rejection> {
        use axum::response::IntoResponse;
        let visit =
            Visit::from_request_parts(parts, state).await.map_err(Trouble::into_response)?;
        if let Some(pairing) = Pairing::of(&visit) {
            return Ok(Self {
                api: visit.api_with(Some(&pairing.key)),
                pairing: Some(pairing),
                visit,
            });
        }
        match Viewer::admit(&visit).await {
            Ok((viewer, api)) if viewer.may("redeem") => Ok(Self { visit, api, pairing: None }),
            Err(Trouble::SignedOut) if crate::access::Session::is_kept_by(&visit) => {
                Err(Trouble::SignedOut.into_response())
            }
            Ok(_) | Err(Trouble::SignedOut) => Err(visit.go_to("till/pair")),
            Err(trouble) => Err(trouble.into_response()),
        }
    }
}

/// The form into which a code is scanned or typed.
#[derive(Template)]
#[template(path = "scanner.html")]
struct Scanner<'a> {
    locale: &'a Locale,
    target: &'a str,
    once: String,
    /// The reference of the yes on its page, if there is one.
    shown: &'a str,
    has_camera: bool,
    label: String,
    button: String,
    typed: &'a str,
    /// Whether scanning is the main thing to do on its page.
    is_main: bool,
}

impl<'a> Scanner<'a> {
    /// `key` is the message of its words.
    fn new(locale: &'a Locale, key: &str, target: &'a str) -> Self {
        let [label, button] = ["label", "button"].map(|it| locale.say(&format!("{key}.{it}")));
        Self {
            locale,
            target,
            once: fresh_token(),
            label,
            button,
            shown: "",
            has_camera: true,
            typed: "",
            is_main: true,
        }
    }

    fn for_codes(locale: &'a Locale) -> Self {
        Self::new(locale, "till", "till/check")
    }
}

/// The device's latest redemption, for as long as it can be undone there.
#[derive(Serialize, Deserialize)]
struct Last {
    id: String,
    what: String,
    at: Timestamp,
}

impl Last {
    fn of(visit: &Visit) -> Option<Self> {
        visit.cookies.open(LAST)
    }

    fn keep(&self, visit: &Visit) {
        visit.cookies.seal(LAST, self, Some(TIME_TO_UNDO.as_secs()));
    }

    fn undo_path(&self) -> String {
        with_query("till/undo", &[("redemption", &self.id)])
    }
}

impl Cashier {
    fn page(&self) -> Page {
        let (locale, viewer) = (&self.visit.locale, self.visit.viewer.get());
        let page = match (&self.pairing, viewer.and_then(|viewer| viewer.me.store.as_deref())) {
            (Some(till), _) => {
                Page::new(t!(locale, "till.at", name = &*till.name, store = &*till.store))
            }
            (None, Some(store)) => {
                Page::new(t!(locale, "till.at", name = locale.say("till"), store = store))
            }
            (None, None) => Page::new(locale.say("till")),
        };
        match viewer {
            Some(viewer) if viewer.may("support") => {
                page.for_till().back(locale.say("sales"), "sales")
            }
            // Their menu has only this page, and the way to sign out.
            Some(_) => page.narrow(),
            None => page.for_till(),
        }
    }

    fn last(&self) -> Option<Notice> {
        let (locale, last) = (&self.visit.locale, Last::of(&self.visit)?);
        let notice = Notice::new(
            Tone::Plain,
            t!(locale, "till-last", what = &*last.what, time = locale.clock(last.at)),
        );
        Some(notice.with_link(locale.say("undo.open"), last.undo_path()))
    }
}

async fn home(cashier: Cashier) -> Outcome {
    let visit = &cashier.visit;
    // Each visit renews the cookie, so a till in use stays paired.
    cashier.pairing.iter().for_each(|pairing| pairing.keep(visit));
    Ok(cashier.page().add(Scanner::for_codes(&visit.locale)).add_all(cashier.last()).show(visit))
}

async fn undo(cashier: Cashier) -> Outcome {
    let (visit, locale) = (&cashier.visit, &cashier.visit.locale);
    let id =
        visit.query.get("redemption").parse::<RedemptionId>().map_err(|_| Trouble::NotFound)?;
    let last = Last::of(visit).filter(|last| last.id == id.to_string());
    let mut form = Form::new(visit, "till-undo").grave();
    let undo = async {
        cashier.api.post(&format!("redemptions/{id}/undo")).send().await.map_err(|trouble| {
            match trouble {
                Trouble::Refused(it) if it.code == "forbidden" => {
                    Trouble::Invalid("", locale.say("till-undo.too-late"))
                }
                Trouble::SignedOut if cashier.pairing.is_some() => {
                    Trouble::Invalid("", locale.say("till-revoked"))
                }
                other => other,
            }
        })
    };
    if form.send(undo).await?.is_some() {
        last.iter().for_each(|_| visit.cookies.remove(LAST));
        return visit.done("till", locale.say("till-undo.done"));
    }
    let question = Question { key: "till-undo", subject: &locale.say("till"), back: "till" };
    let says = match last {
        Some(last) => t!(locale, "till-undo.says", what = last.what, time = locale.clock(last.at)),
        None => locale.say("undo.says"),
    };
    question.ask_saying(visit, says, form)
}
