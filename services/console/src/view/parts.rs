//! The small parts of a page.

use askama::Template;
use base64::{Engine, prelude::BASE64_STANDARD};
use qrcode::{QrCode, render::svg};

use super::Cell;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Good,
    Info,
    Wary,
    Bad,
}

impl Tone {
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Info => "info",
            Self::Wary => "wary",
            Self::Bad => "bad",
        }
    }
}

pub(crate) struct Link {
    pub text: String,
    pub path: String,
    pub is_current: bool,
}

impl Link {
    pub(crate) fn new(text: impl Into<String>, path: impl Into<String>) -> Self {
        Self { text: text.into(), path: path.into(), is_current: false }
    }

    pub(crate) fn current(self, is_current: bool) -> Self {
        Self { is_current, ..self }
    }
}

#[derive(Template)]
#[template(source = "<p class=\"text\">{{ self.0 }}</p>", ext = "html")]
pub(crate) struct Text(pub String);

#[derive(Template)]
#[template(path = "notice.html")]
pub(crate) struct Notice {
    tone: Tone,
    text: String,
    link: Option<Link>,
    opens_new_tab: bool,
    is_for_form: bool,
}

impl Notice {
    pub(crate) fn new(tone: Tone, text: String) -> Self {
        Self { tone, text, link: None, opens_new_tab: false, is_for_form: false }
    }

    pub(crate) fn with_link(self, text: String, path: impl Into<String>) -> Self {
        Self { link: Some(Link::new(text, path)), ..self }
    }

    pub(crate) fn with_link_in_new_tab(self, text: String, path: &str) -> Self {
        Self { opens_new_tab: true, ..self.with_link(text, path) }
    }

    /// The script puts this into the form that was sent, and keeps that page.
    pub(crate) fn beside_form(self) -> Self {
        Self { is_for_form: true, ..self }
    }
}

/// Stands where there is nothing yet, and says how to begin.
#[derive(Template)]
#[template(path = "empty.html")]
pub(crate) struct Empty {
    title: String,
    text: String,
}

impl Empty {
    /// The message `key`, with its attribute `next`.
    pub(crate) fn of(locale: &crate::locale::Locale, key: &str) -> Self {
        Self { title: locale.say(key), text: locale.say(&format!("{key}.next")) }
    }
}

#[derive(Template)]
#[template(path = "tabs.html")]
pub(crate) struct Tabs {
    label: String,
    links: Vec<Link>,
    style: &'static str,
}

impl Tabs {
    pub(crate) fn new(label: String, links: impl IntoIterator<Item = Link>) -> Self {
        Self { label, links: links.into_iter().collect(), style: "tabs" }
    }

    /// For choices that narrow a list.
    pub(crate) fn chips(label: String, links: impl IntoIterator<Item = Link>) -> Self {
        Self { style: "chips", ..Self::new(label, links) }
    }
}

#[derive(Template)]
#[template(path = "tiles.html")]
pub(crate) struct Tiles(pub Vec<Tile>);

pub(crate) struct Tile {
    pub label: String,
    /// Several if they are sums in several currencies.
    pub figures: Vec<String>,
    pub note: String,
}

/// How far a sale has got.
#[derive(Template)]
#[template(path = "progress.html")]
pub(crate) struct Progress {
    pub text: String,
    pub rest: String,
    pub done: i64,
    pub total: i64,
}

#[derive(Template)]
#[template(path = "cards.html")]
pub(crate) struct Cards(pub Vec<Card>);

pub(crate) struct Card {
    pub link: Link,
    pub badge: Cell,
    pub about: String,
    pub progress: Progress,
    pub when: String,
}

#[derive(Template, Default)]
#[template(path = "facts.html")]
pub(crate) struct Facts(Vec<(String, Cell)>);

impl Facts {
    /// A fact that has no value is left out.
    pub(crate) fn with(mut self, label: String, value: Option<impl Into<Cell>>) -> Self {
        self.0.extend(value.map(|value| (label, value.into())));
        self
    }
}

#[derive(Template)]
#[template(path = "timeline.html")]
pub(crate) struct Timeline(pub Vec<Step>);

pub(crate) struct Step {
    pub tone: Tone,
    pub title: String,
    /// Its time, and who did it.
    pub when: String,
    pub details: Vec<String>,
    pub link: Option<Link>,
}

/// A code or a secret, to be read or copied.
#[derive(Template)]
#[template(path = "secret.html")]
pub(crate) struct Secret {
    text: String,
    /// Its description and its SVG, in base64.
    picture: Option<(String, String)>,
}

impl Secret {
    pub(crate) fn new(text: &str) -> Self {
        Self { text: text.into(), picture: None }
    }

    pub(crate) fn with_qr_code(self, description: String, content: &str) -> Self {
        let svg = QrCode::new(content).map(|code| code.render::<svg::Color>().build());
        Self { picture: svg.ok().map(|svg| (description, BASE64_STANDARD.encode(svg))), ..self }
    }
}
