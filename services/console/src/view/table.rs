//! Tables. On a phone, each row becomes a card whose cells carry their headings.

use askama::Template;

use super::{Link, Tone};
use crate::{
    locale::{Locale, grouped},
    visit::{Visit, with_query},
};

#[derive(Template, Default)]
#[template(path = "cell.html")]
pub(crate) struct Cell {
    text: String,
    path: Option<String>,
    /// A second line, in small letters.
    note: Option<String>,
    tone: Option<Tone>,
    style: &'static str,
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Option<String>> for Cell {
    fn from(text: Option<String>) -> Self {
        text.unwrap_or_default().into()
    }
}

impl Cell {
    pub(crate) fn link(text: impl Into<String>, path: String) -> Self {
        Self { path: Some(path), ..text.into().into() }
    }

    pub(crate) fn badge(tone: Tone, text: String) -> Self {
        Self { tone: Some(tone), ..text.into() }
    }

    /// An id, a hash or an address, which has to be read letter by letter.
    pub(crate) fn literal(text: impl Into<String>) -> Self {
        Self { style: "literal", ..text.into().into() }
    }

    pub(crate) fn figure(text: String) -> Self {
        Self { style: "figure", ..text.into() }
    }

    pub(crate) fn count(count: impl Into<i64>) -> Self {
        Self::figure(grouped(count.into()))
    }

    /// Only such a cell may break inside a word, or a narrow column would break every one.
    fn has_long_word(&self) -> bool {
        self.text
            .split_whitespace()
            .chain(self.note.as_deref())
            .any(|word| word.chars().count() > 20)
    }

    pub(crate) fn noting(self, note: Option<String>) -> Self {
        Self { note, ..self }
    }
}

#[derive(Template)]
#[template(path = "table.html")]
pub(crate) struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<Cell>>,
    turns: Vec<Link>,
}

impl Table {
    /// Each heading is the message `column-NAME`.
    pub(crate) fn new(
        locale: &Locale,
        names: &[&str],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        let headings = names.iter().map(|name| locale.say(&format!("column-{name}"))).collect();
        Self { headings, rows: rows.into_iter().collect(), turns: Vec::new() }
    }

    pub(crate) fn paged(self, visit: &Visit, next_cursor: Option<&str>) -> Self {
        Self { turns: Self::turns(visit, next_cursor), ..self }
    }

    /// Links to the first page of a list and to its next.
    pub(crate) fn turns(visit: &Visit, next_cursor: Option<&str>) -> Vec<Link> {
        let path = visit.here.split('?').next().unwrap_or_default();
        let link = |key, cursor| {
            let kept = visit.query.pairs().filter(|(name, _)| *name != "cursor");
            let pairs: Vec<_> = kept.chain([("cursor", cursor)]).collect();
            Link::new(visit.locale.say(key), with_query(path, &pairs))
        };
        let first = (!visit.query.get("cursor").is_empty()).then(|| link("first-page", ""));
        first.into_iter().chain(next_cursor.map(|cursor| link("next-page", cursor))).collect()
    }

    fn holds_figures(&self, column: &usize) -> bool {
        self.rows.iter().any(|row| row.get(*column).is_some_and(|cell| cell.style == "figure"))
    }
}
