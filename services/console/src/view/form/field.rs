//! One field of a form: how it is shown, and how its text is read.

use std::{ops::RangeInclusive, str::FromStr};

use askama::Template;
use jiff::{
    Timestamp,
    civil::{Date, DateTime},
};
use seckill_domain::Currency;
use seckill_import::read_number;

use crate::locale::{Locale, t};

#[derive(PartialEq)]
pub(crate) enum Control {
    Text,
    /// An id or a code, which a phone must not correct.
    Literal,
    Number,
    Lines,
    Time,
    Day,
    Check,
    /// Each choice has its value and its text.
    Select(Vec<(String, String)>),
    Radios(Vec<(String, String)>),
    File,
    Hidden,
}

#[derive(Template)]
#[template(path = "field.html")]
pub(crate) struct Field {
    pub(super) locale: Locale,
    pub(super) name: String,
    /// The message whose value is the label. Its attributes are `hint` and `invalid`.
    pub(super) key: String,
    pub(super) control: Control,
    pub(super) initial: String,
    /// `None` until the form has been sent.
    pub(super) typed: Option<String>,
    pub(super) error: Option<String>,
    pub(super) label: Option<String>,
    pub(super) suggestions: Vec<String>,
    pub(super) is_required: bool,
    pub(super) tells_if_optional: bool,
    pub(super) is_half: bool,
}

impl Field {
    pub(crate) fn initial(&mut self, value: impl ToString) -> &mut Self {
        self.initial = value.to_string();
        self
    }

    /// As the browser's control writes it, which has seconds only if they are needed.
    pub(crate) fn initial_time(&mut self, at: Option<Timestamp>) -> &mut Self {
        let local = at.map(|at| at.to_zoned_datetime(self.locale.zone.clone()));
        let pattern = |seconds| if seconds == 0 { "%Y-%m-%dT%H:%M" } else { "%Y-%m-%dT%H:%M:%S" };
        self.initial(
            local.map(|at| at.strftime(pattern(at.second())).to_string()).unwrap_or_default(),
        )
    }

    pub(crate) fn label(&mut self, label: String) -> &mut Self {
        self.label = Some(label);
        self
    }

    pub(crate) fn suggest(
        &mut self,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> &mut Self {
        self.suggestions = values.into_iter().map(Into::into).collect();
        self
    }

    pub(crate) fn required(&mut self) -> &mut Self {
        self.is_required = true;
        self
    }

    /// It shares its row with the next.
    pub(crate) fn half(&mut self) -> &mut Self {
        self.is_half = true;
        self
    }

    pub(crate) fn value(&self) -> &str {
        self.typed.as_deref().unwrap_or(&self.initial)
    }

    pub(crate) fn is_changed(&self) -> bool {
        self.value().trim() != self.initial.trim().replace("\r\n", "\n")
    }

    pub(crate) fn is_checked(&self) -> bool {
        !self.value().is_empty()
    }

    /// What the field should hold, for any text that it does not take.
    pub(super) fn rule(&self) -> String {
        let own = format!("{}.invalid", self.key);
        self.locale.say(if self.locale.knows(&own) { &own } else { "invalid" })
    }

    /// `None` if the form has not been sent, or if the field is empty or wrong. An error with no words
    /// gets the field's rule.
    pub(crate) fn read<T>(
        &mut self,
        parse: impl FnOnce(&str) -> Result<T, Option<String>>,
    ) -> Option<T> {
        let read = match self.typed.as_deref()? {
            "" if self.is_required => Err(Some(self.locale.say("required"))),
            "" => return None,
            text => parse(text),
        };
        read.map_err(|words| self.error = Some(words.unwrap_or_else(|| self.rule()))).ok()
    }

    pub(crate) fn parsed<T: FromStr>(&mut self) -> Option<T> {
        self.read(|text| text.parse().map_err(|_| None))
    }

    /// A tab or a line break that was pasted along becomes a space.
    pub(crate) fn line(&mut self, most: usize) -> Option<String> {
        let too_long = t!(self.locale, "too-long", most = most);
        self.read(|text| match text.chars().count() <= most {
            true => Ok(text.replace(char::is_control, " ")),
            false => Err(Some(too_long)),
        })
    }

    pub(crate) fn whole(&mut self, range: RangeInclusive<i64>) -> Option<i64> {
        let rule = t!(self.locale, "not-whole", least = *range.start(), most = *range.end());
        self.read(|text| read_number(text, 0).filter(|it| range.contains(it)).ok_or(Some(rule)))
    }

    /// In the currency's minor unit.
    pub(crate) fn amount(&mut self, currency: Option<Currency>) -> Option<i64> {
        let decimals = currency.map_or(2, |it| it.exponent());
        let example = currency.map_or("19.90".into(), |it| it.in_major_units(1_990));
        let rule = t!(self.locale, "not-an-amount", example = example);
        let is_possible = |amount: &i64| *amount <= seckill_domain::MAX_AMOUNT;
        self.read(|text| {
            // A Chinese keyboard types its own full stop.
            let text = text.replace('。', ".");
            // Where a currency has three decimals, 1.250 is how this form itself writes it.
            let is_own =
                decimals == 3 && text.split_once('.').is_some_and(|(_, part)| part.len() == 3);
            read_number(&(text + if is_own { "0" } else { "" }), decimals)
                .filter(is_possible)
                .ok_or(Some(rule))
        })
    }

    pub(crate) fn day(&mut self) -> Option<Date> {
        let rule = self.locale.say("not-a-day");
        self.read(|text| {
            text.parse()
                .ok()
                .filter(|day: &Date| (1970..9999).contains(&day.year()))
                .ok_or(Some(rule))
        })
    }

    /// A time that the clocks skip or repeat is refused, since either guess could open a sale an hour off.
    pub(crate) fn moment(&mut self) -> Option<Timestamp> {
        let locale = self.locale.clone();
        self.read(|text| {
            let local = text.parse().ok().filter(|at: &DateTime| (1970..9999).contains(&at.year()));
            let local = local.ok_or_else(|| locale.say("not-a-time"))?;
            let at = locale.zone.to_ambiguous_timestamp(local).unambiguous();
            at.map_err(|_| Some(t!(locale, "clocks-change", zone = locale.zone_name())))
        })
    }

    fn title(&self) -> String {
        self.label.clone().unwrap_or_else(|| self.locale.say(&self.key))
    }

    fn hint(&self) -> Option<String> {
        let key = format!("{}.hint", self.key);
        self.locale.knows(&key).then(|| self.locale.say(&key))
    }

    fn is_optional(&self) -> bool {
        let takes_text = matches!(self.control, Control::Text | Control::Literal | Control::Time);
        self.tells_if_optional && takes_text && !self.is_required
    }

    fn is_chosen(&self, choice: &str) -> bool {
        self.value() == choice
    }
}
