//! A page: its frame, its title, its actions and its parts.

use askama::Template;
use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};

use super::{Cell, Form, Link, Notice, Tone};
use crate::{
    access::Viewer,
    locale::{Locale, t},
    pages::assets,
    visit::{Visit, with_query},
};

/// The parts of the console: their path, their key, and the power that they need.
const MENU: [(&str, &str, &str); 7] = [
    ("", "sales", "support"),
    ("orders", "orders", "support"),
    ("books", "books", "support"),
    ("tills", "tills", "admin"),
    ("blocked", "blocked", "admin"),
    ("webhooks", "webhooks", "admin"),
    ("till", "redeem-a-code", "redeem"),
];

pub(crate) struct Page {
    title: String,
    lead: Option<String>,
    badge: Option<Cell>,
    back: Option<Link>,
    actions: Vec<Action>,
    /// Each has been rendered from a template.
    parts: Vec<String>,
    status: StatusCode,
    is_narrow: bool,
    is_live: bool,
    is_for_till: bool,
}

/// A link to a page that asks first, or a button that acts at once.
#[derive(Template)]
#[template(path = "action.html")]
pub(crate) struct Action {
    text: String,
    path: String,
    style: &'static str,
    is_posted: bool,
}

/// Some parts under a heading.
#[derive(Template)]
#[template(path = "section.html")]
pub(crate) struct Section {
    title: String,
    actions: Vec<Action>,
    parts: Vec<String>,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Framed<'a> {
    page: &'a Page,
    locale: &'a Locale,
    root: &'a str,
    here: &'a str,
    preferences: String,
    assets_version: &'a str,
    viewer: Option<&'a Viewer>,
    menu: Vec<Link>,
    halt: Option<Notice>,
    news: Option<String>,
}

impl Page {
    pub(crate) fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            lead: None,
            badge: None,
            back: None,
            actions: Vec::new(),
            parts: Vec::new(),
            status: StatusCode::OK,
            is_narrow: false,
            is_live: false,
            is_for_till: false,
        }
    }

    /// The sentence under the title.
    pub(crate) fn lead(self, lead: String) -> Self {
        Self { lead: Some(lead), ..self }
    }

    pub(crate) fn badge(self, badge: Cell) -> Self {
        Self { badge: Some(badge), ..self }
    }

    pub(crate) fn back(self, text: impl Into<String>, path: impl Into<String>) -> Self {
        Self { back: Some(Link::new(text, path)), ..self }
    }

    pub(crate) fn action(self, action: Action) -> Self {
        self.actions([action])
    }

    pub(crate) fn actions(mut self, actions: impl IntoIterator<Item = Action>) -> Self {
        self.actions.extend(actions);
        self
    }

    pub(crate) fn add(self, part: impl Template) -> Self {
        self.add_all([part])
    }

    pub(crate) fn add_all(mut self, parts: impl IntoIterator<Item = impl Template>) -> Self {
        self.parts.extend(parts.into_iter().map(|part| part.to_string()));
        self
    }

    /// A form that has been refused gives the page its status.
    pub(crate) fn form(self, form: Form) -> Self {
        Self { status: form.status(), ..self }.add(form)
    }

    pub(crate) fn status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn narrow(self) -> Self {
        Self { is_narrow: true, ..self }
    }

    /// The script then reads the page again every few seconds.
    pub(crate) fn live(self) -> Self {
        Self { is_live: true, ..self }
    }

    /// With no menu and no search, which a hand scanner would type into.
    pub(crate) fn for_till(self) -> Self {
        Self { is_for_till: true, ..self.narrow() }
    }

    pub(crate) fn show(self, visit: &Visit) -> Response {
        let (locale, viewer) = (&visit.locale, visit.viewer.get());
        let part = match visit.here.split(['/', '?']).next().unwrap_or_default() {
            "sales" | "new-voucher" | "import" => "",
            "customer" => "orders",
            "new-till" => "tills",
            "new-webhook" => "webhooks",
            part => part,
        };
        let menu = MENU.into_iter().filter(|(.., power)| viewer.is_some_and(|it| it.may(power)));
        let menu =
            menu.map(|(path, key, _)| Link::new(locale.say(key), path).current(path == part));
        let framed = Framed {
            page: &self,
            locale,
            root: visit.app.site.url.path(),
            here: &visit.here,
            preferences: with_query("preferences", &[("next", &visit.here)]),
            assets_version: assets::version(),
            viewer: viewer.filter(|_| !self.is_for_till),
            menu: menu.collect(),
            halt: viewer.and_then(|viewer| halt_notice(locale, viewer, &visit.here)),
            news: visit.take_news(),
        };
        (self.status, Html(framed.to_string())).into_response()
    }
}

fn halt_notice(locale: &Locale, viewer: &Viewer, here: &str) -> Option<Notice> {
    let halt = viewer.halt.as_ref()?;
    let text = t!(
        locale,
        if halt.tills { "halted-with-tills" } else { "halted" },
        since = locale.clock(halt.since?),
        by = halt.by.as_deref().unwrap_or("seckill"),
        reason = halt.reason.as_deref().unwrap_or_default(),
    );
    let notice = Notice::new(Tone::Bad, text);
    Some(match viewer.may("admin") && here != "resume" {
        true => notice.with_link(locale.say("resume.button"), "resume"),
        false => notice,
    })
}

impl Action {
    pub(crate) fn new(text: String, path: impl Into<String>) -> Self {
        Self { text, path: path.into(), style: "plain", is_posted: false }
    }

    /// A page has one of these at most.
    pub(crate) fn main(text: String, path: impl Into<String>) -> Self {
        Self { style: "main", ..Self::new(text, path) }
    }

    pub(crate) fn grave(text: String, path: impl Into<String>) -> Self {
        Self { style: "grave", ..Self::new(text, path) }
    }

    /// Only for what is safe to repeat and easy to take back.
    pub(crate) fn at_once(self) -> Self {
        Self { is_posted: true, ..self }
    }
}

impl Section {
    pub(crate) fn new(title: String) -> Self {
        Self { title, actions: Vec::new(), parts: Vec::new() }
    }

    pub(crate) fn actions(mut self, actions: impl IntoIterator<Item = Action>) -> Self {
        self.actions.extend(actions);
        self
    }

    pub(crate) fn add(mut self, part: impl Template) -> Self {
        self.parts.push(part.to_string());
        self
    }
}
