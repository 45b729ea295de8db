//! Forms. A handler declares each field once, which both shows it and reads what was typed into it.
//!
//! The same handler serves the GET and the POST. So a form that is refused comes back with all that
//! was typed, and with each error beside its field.

mod field;
mod submissions;
mod typed;

use std::sync::Arc;

use askama::Template;
use axum::http::StatusCode;
use seckill_client::Answer;
use sha2::{Digest, Sha256};

use self::field::Field;
pub(crate) use self::{field::Control, submissions::Submissions, typed::Typed};
use super::Link;
use crate::{
    locale::{Locale, zone_named},
    trouble::Trouble,
    visit::Visit,
};

/// The cookie that names the last form whose success has reached this browser. Any console can read that.
const DONE: &str = "seckill_done";

/// 128 random bits.
pub(crate) fn fresh_token() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}

#[derive(Template)]
#[template(path = "form.html")]
pub(crate) struct Form {
    visit: Visit,
    /// With the zone in which the form was first shown, since its times are in that.
    locale: Locale,
    /// The message whose attribute `button` is on the button. A field's label is `NAME-FIELD`, or else `field-FIELD`.
    name: &'static str,
    typed: Option<Typed>,
    /// It tells one showing of the form from another.
    once: String,
    groups: Vec<Group>,
    error: Option<String>,
    is_api_away: bool,
    button: String,
    cancel: Option<Link>,
    is_grave: bool,
    is_filter: bool,
}

#[derive(Default)]
struct Group {
    title: Option<String>,
    is_folded: bool,
    fields: Vec<Field>,
}

impl Form {
    pub(crate) fn new(visit: &Visit, name: &'static str) -> Self {
        let typed = visit.posted();
        let once = typed.map(|typed| typed.get("once")).filter(|once| once.len() == 32);
        let once = once.filter(|once| once.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let zone = typed.and_then(|typed| zone_named(typed.get("shown_in")));
        let locale = Locale { zone: zone.unwrap_or(visit.locale.zone.clone()), ..visit.locale };
        Self {
            visit: visit.clone(),
            button: locale.say(&format!("{name}.button")),
            locale,
            name,
            typed: typed.cloned(),
            once: once.map_or_else(fresh_token, Into::into),
            groups: vec![Group::default()],
            error: None,
            is_api_away: false,
            cancel: None,
            is_grave: false,
            is_filter: false,
        }
    }

    /// A form that only chooses what the page shows. Its values are in the query.
    pub(crate) fn filter(visit: &Visit, name: &'static str) -> Self {
        Self { typed: Some(visit.query.clone()), is_filter: true, ..Self::new(visit, name) }
    }

    /// Holds a form that could not be handled, for a browser without scripts to send again.
    pub(crate) fn again(visit: &Visit, typed: &Typed) -> Self {
        let mut form = Self::new(visit, "again");
        for (name, value) in typed.pairs().filter(|(name, _)| !matches!(*name, "once" | "shown_in"))
        {
            form.keep(name, value);
        }
        form
    }

    pub(crate) fn cancel_to(mut self, path: &str) -> Self {
        self.cancel = Some(Link::new(self.locale.say("go-back"), path));
        self
    }

    /// For what cannot be undone.
    pub(crate) fn grave(self) -> Self {
        Self { is_grave: true, ..self }
    }

    pub(crate) fn set_button(&mut self, text: String) {
        self.button = text;
    }

    /// The fields that follow stand under the message `key`. Those that few people need are folded away.
    pub(crate) fn group(&mut self, key: &str, is_folded: bool) {
        self.groups.push(Group {
            title: Some(self.locale.say(key)),
            is_folded,
            fields: Vec::new(),
        });
    }

    pub(crate) fn field(&mut self, name: &str, control: Control) -> &mut Field {
        let own = format!("{}-{name}", self.name);
        let typed = self.typed.as_ref().map(|typed| typed.get(name).to_owned());
        let field = Field {
            key: if self.locale.knows(&own) { own } else { format!("field-{name}") },
            locale: self.locale.clone(),
            name: name.into(),
            control,
            initial: String::new(),
            typed: typed.filter(|text| !self.is_filter || !text.is_empty()),
            error: None,
            label: None,
            suggestions: Vec::new(),
            is_required: false,
            // A long form says in its hints what an empty field means.
            tells_if_optional: self.groups.len() == 1 && !self.is_filter,
            is_half: false,
        };
        self.groups.last_mut().expect("a form starts with a group").fields.push_mut(field)
    }

    pub(crate) fn check(&mut self, name: &str, is_checked: bool) -> bool {
        self.field(name, Control::Check).initial(if is_checked { "on" } else { "" }).is_checked()
    }

    /// What was sent for a field, where another depends on it.
    pub(crate) fn peek(&self, name: &str) -> &str {
        self.typed.as_ref().map_or("", |typed| typed.get(name))
    }

    /// A value to be sent with the form, whatever was sent before.
    pub(crate) fn keep(&mut self, name: &str, value: &str) {
        self.field(name, Control::Hidden).initial(value).typed = None;
    }

    /// Whether something is still as the person saw it. If not, the form that comes back holds it as it is now.
    pub(crate) fn is_as_shown(&mut self, name: &str, now: impl ToString) -> bool {
        self.keep(name, &now.to_string());
        self.peek(name) == now.to_string()
    }

    /// Choices whose texts are the messages `FAMILY-VALUE`.
    pub(crate) fn choices(&self, family: &str, values: &[&str]) -> Vec<(String, String)> {
        values.iter().map(|value| ((*value).into(), self.locale.name_of(family, value))).collect()
    }

    /// Declares some fields, and gives their value only if the person has changed one of them. What they
    /// have not touched cannot be their mistake.
    pub(crate) fn if_changed<T>(&mut self, declare: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let before = self.fields().count();
        let value = declare(self);
        if self.fields().skip(before).any(|field| field.is_changed()) {
            return Some(value);
        }
        self.fields().skip(before).for_each(|field| field.error = None);
        None
    }

    /// An id that is the same each time that this showing of the form is sent.
    pub(crate) fn id(&self) -> &str {
        &self.once[..12]
    }

    pub(crate) fn is_sent(&self) -> bool {
        self.typed.is_some()
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.is_sent() && self.error.is_none() && !self.groups.iter().any(Group::has_error)
    }

    /// Puts `words` beside a field, or above the form if there is no such field.
    pub(crate) fn object(&mut self, name: &str, words: String) {
        let shown =
            self.fields().find(|field| field.name == name && field.control != Control::Hidden);
        match shown {
            Some(field) => field.error = Some(words),
            None => self.error = Some(words),
        }
    }

    /// Does the form's work if it was sent with no error. `None` means that it is to be shown, perhaps with a new error.
    pub(crate) async fn send(
        &mut self,
        work: impl Future<Output = Result<Answer, Trouble>>,
    ) -> Result<Option<Arc<Answer>>, Trouble> {
        if !self.is_ready() {
            return Ok(None);
        }
        let user = self.visit.viewer.get().map(|viewer| &viewer.me.user_id);
        let key =
            Sha256::digest(format!("{:?}", (user, &self.visit.here, &self.once, &self.typed)));
        let is_known_done = self.visit.cookies.get(DONE).as_ref() == Some(&self.once);
        let again = Trouble::Invalid("", self.locale.say("form-was-sent"));
        let work = async { if is_known_done { Err(again) } else { work.await } };
        match self.visit.app.submissions.once(key.into(), work).await {
            Ok(answer) => {
                self.visit.cookies.set(DONE, &self.once, None);
                return Ok(Some(answer));
            }
            Err(trouble) => self.take(trouble)?,
        }
        if is_known_done {
            self.once = fresh_token();
        }
        Ok(None)
    }

    /// Shows a trouble in the form, unless it is none that the form could mend.
    pub(crate) fn take(&mut self, trouble: Trouble) -> Result<(), Trouble> {
        match trouble {
            Trouble::Invalid(name, words) => self.object(name, words),
            Trouble::Away => {
                (self.error, self.is_api_away) =
                    (Some(self.locale.say("trouble-unsent.cause")), true);
            }
            Trouble::Refused(refusal) => {
                let name = refusal.field.as_deref().and_then(|path| path.split(['.', '[']).next());
                let words = refusal.in_words(&self.locale);
                let field = self
                    .fields()
                    .find(|it| Some(&*it.name) == name && it.control != Control::Hidden);
                match field {
                    Some(field) => field.error = Some(field.rule()),
                    None => self.error = Some(words),
                }
            }
            other => return Err(other),
        }
        Ok(())
    }

    pub(super) fn status(&self) -> StatusCode {
        match self.is_sent() && !self.is_ready() {
            true if self.is_api_away => StatusCode::SERVICE_UNAVAILABLE,
            true => StatusCode::UNPROCESSABLE_ENTITY,
            false => StatusCode::OK,
        }
    }

    fn fields(&mut self) -> impl Iterator<Item = &mut Field> {
        self.groups.iter_mut().flat_map(|group| &mut group.fields)
    }

    fn target(&self) -> &str {
        let here = &self.visit.here;
        if self.is_filter { here.split('?').next().unwrap_or_default() } else { here }
    }

    fn has_file(&self) -> bool {
        self.groups
            .iter()
            .flat_map(|group| &group.fields)
            .any(|field| field.control == Control::File)
    }
}

impl Group {
    fn has_error(&self) -> bool {
        self.fields.iter().any(|field| field.error.is_some())
    }

    fn is_open(&self) -> bool {
        self.has_error() || self.fields.iter().any(Field::is_changed)
    }
}
