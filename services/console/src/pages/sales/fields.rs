//! The fields of each kind of term. Each function shows a stored value, and gives what was typed as the api takes it.

use std::collections::BTreeSet;

use seckill_domain::{
    Currency, GroupId, MAX_METADATA_KEYS, Price, StoreId,
    line::drand::{DRAND, Round},
};
use seckill_import::read_list;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::terms::Kind;
use crate::{
    locale::{Locale, t},
    view::{Control, Form},
};

const COMMON_CURRENCIES: [&str; 10] =
    ["CNY", "EUR", "USD", "GBP", "HKD", "JPY", "SGD", "TWD", "AUD", "CAD"];
const YEAR_SECONDS: i64 = 365 * 86_400;
/// Each save makes room for so many more of the shop's own values.
const SPARE_ROWS: usize = 2;

pub(super) fn ask(
    form: &mut Form,
    locale: &Locale,
    name: &str,
    kind: Kind,
    stored: &Value,
) -> Value {
    let text = stored.as_str().unwrap_or_default();
    match kind {
        Kind::Text => json!(form.field(name, Control::Text).initial(text).required().line(200)),
        Kind::Count(least, most) => {
            let field = form.field(name, Control::Number).initial(digits(stored));
            json!(field.half().required().whole(least..=most))
        }
        Kind::Time => {
            json!(form.field(name, Control::Time).initial_time(text.parse().ok()).half().moment())
        }
        Kind::Flag => json!(form.check(name, *stored == true)),
        Kind::Line => {
            let choices = form.choices("line-choice", &["off", "waitlist", "draw"]);
            json!(
                form.field(name, Control::Radios(choices))
                    .initial(text)
                    .required()
                    .parsed::<String>()
            )
        }
        Kind::Group => {
            json!(form.field(name, Control::Literal).initial(text).half().parsed::<GroupId>())
        }
        Kind::Stores => json!(
            form.field(name, Control::Literal)
                .initial(joined(stored))
                .read(|text| stores(locale, text))
        ),
        Kind::Claims => {
            let field = form.field(name, Control::Literal).initial(joined(stored));
            json!(
                field
                    .suggest(["phone_number", "email"])
                    .read(|text| Ok(read_list(text)))
                    .unwrap_or_default()
            )
        }
        Kind::Price => price(form, locale, stored),
        Kind::Duration => duration(form, locale, name, stored),
        Kind::SeedSource => seed_source(form, locale, text),
        Kind::Members => members(form, locale, stored),
        Kind::Metadata => metadata(form, locale, stored),
    }
}

fn digits(number: &Value) -> String {
    number.as_i64().map(|number| number.to_string()).unwrap_or_default()
}

fn joined(list: &Value) -> String {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
}

fn stores(locale: &Locale, text: &str) -> Result<BTreeSet<StoreId>, Option<String>> {
    let ids = read_list(text).into_iter().map(|id| id.parse().map_err(|_| None));
    let ids: BTreeSet<StoreId> = ids.collect::<Result<_, _>>()?;
    let mut folded = BTreeSet::new();
    match ids.iter().find(|id| !folded.insert(id.as_str().to_lowercase())) {
        Some(twin) => Err(Some(t!(locale, "store-twice", store = twin.as_str()))),
        None => Ok(ids),
    }
}

/// An empty price does not mean free: such orders wait for a payment. So it has to be asked for.
fn price(form: &mut Form, locale: &Locale, stored: &Value) -> Value {
    let initial = Price::deserialize(stored).map(Price::in_major_units).unwrap_or_default();
    let currency = form.peek("currency").parse::<Currency>().ok();
    let amount = form.field("price", Control::Number).initial(initial).half().amount(currency);
    let field = form
        .field("currency", Control::Literal)
        .initial(stored["currency"].as_str().unwrap_or_default());
    field.half().suggest(COMMON_CURRENCIES).parsed::<Currency>();
    let is_elsewhere = form.check("price_is_elsewhere", stored.is_null());
    match (form.peek("price").is_empty(), is_elsewhere) {
        _ if !form.is_sent() => {}
        (true, false) => form.object("price", locale.say("price-is-needed")),
        (false, true) => form.object("price_is_elsewhere", locale.say("price-is-in-both")),
        (false, false) if form.peek("currency").is_empty() => {
            form.object("currency", locale.say("required"))
        }
        _ => {}
    }
    json!(amount.zip(currency).map(|(amount, currency)| Price { amount, currency }))
}

fn duration(form: &mut Form, locale: &Locale, name: &str, stored: &Value) -> Value {
    let (count, unit) = stored.as_i64().map(Locale::in_largest_unit).unzip();
    let unit_name = format!("{name}_unit");
    let size = Locale::UNITS
        .into_iter()
        .find(|(unit, _)| *unit == form.peek(&unit_name))
        .map_or(60, |(_, size)| size);
    let count = form
        .field(name, Control::Number)
        .initial(digits(&json!(count)))
        .half()
        .whole(1..=YEAR_SECONDS / size);
    let choices = form.choices("unit", &Locale::UNITS.map(|(unit, _)| unit));
    form.field(&unit_name, Control::Select(choices))
        .label(locale.say("unit"))
        .initial(unit.unwrap_or("minutes"))
        .half();
    json!(count.map(|count| count * size))
}

fn seed_source(form: &mut Form, locale: &Locale, stored: &str) -> Value {
    let (kind, named) = match stored {
        "" => ("none", ""),
        source if source == DRAND || Round::named_by(source).is_some() => (DRAND, ""),
        source => ("named", source),
    };
    let choices = form.choices("seed-choice", &["none", DRAND, "named"]);
    let kind = form.field("seed_kind", Control::Radios(choices)).initial(kind).value().to_owned();
    let named = form.field("seed_source", Control::Text).initial(named).line(500);
    if form.is_sent() && (kind == "named") == form.peek("seed_source").is_empty() {
        form.object("seed_source", locale.say("seed-source-goes-with-choice"));
    }
    if kind == DRAND { DRAND.into() } else { json!(named) }
}

fn members(form: &mut Form, locale: &Locale, stored: &Value) -> Value {
    let scope = form
        .field("members", Control::Literal)
        .initial(stored["scope"].as_str().unwrap_or_default())
        .half()
        .line(200);
    let until = stored["until"].as_str().and_then(|at| at.parse().ok());
    match (scope, form.field("members_until", Control::Time).initial_time(until).half().moment()) {
        (Some(scope), Some(until)) => json!({ "scope": scope, "until": until }),
        (Some(scope), None) => json!({ "scope": scope }),
        (None, Some(_)) if form.peek("members").is_empty() => {
            form.object("members", locale.say("required"));
            Value::Null
        }
        (None, _) => Value::Null,
    }
}

/// The field into which the value of this key of the metadata was typed.
pub(super) fn row_of_key(form: &Form, key: &str) -> Option<String> {
    (0..MAX_METADATA_KEYS)
        .find(|row| form.peek(&format!("key_{row}")) == key)
        .map(|row| format!("value_{row}"))
}

/// All the keys that the voucher is to have.
fn metadata(form: &mut Form, locale: &Locale, stored: &Value) -> Value {
    let stored: Vec<_> =
        stored.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null()).collect();
    let is_typed = |row: &usize| !form.peek(&format!("key_{row}")).is_empty();
    let typed_rows = (0..MAX_METADATA_KEYS).rfind(is_typed).map_or(0, |row| row + 1);
    let mut all = Map::new();
    for row in 0..(stored.len() + SPARE_ROWS).max(typed_rows).min(MAX_METADATA_KEYS) {
        let (key, value) = stored
            .get(row)
            .map_or(("", ""), |(key, value)| (key, value.as_str().unwrap_or_default()));
        let (key_name, value_name) = (format!("key_{row}"), format!("value_{row}"));
        let field = form
            .field(&key_name, Control::Literal)
            .label(t!(locale, "own-key", number = row + 1))
            .initial(key)
            .half();
        // What has not been touched stays as it is stored, blanks and all.
        let key = if field.is_changed() {
            field.line(40)
        } else {
            Some(key.into()).filter(|it: &String| !it.is_empty())
        };
        let field = form
            .field(&value_name, Control::Lines)
            .label(t!(locale, "own-value", number = row + 1))
            .initial(value)
            .half();
        let value = if field.is_changed() { field.value() } else { value }.to_owned();
        match key {
            _ if value.chars().count() > 500 => {
                form.object(&value_name, t!(locale, "too-long", most = 500))
            }
            Some(key) if all.contains_key(&key) => {
                form.object(&key_name, locale.say("own-key-twice"))
            }
            Some(key) => drop(all.insert(key, value.into())),
            None if !value.is_empty() && form.peek(&key_name).is_empty() => {
                form.object(&key_name, locale.say("required"))
            }
            None => {}
        }
    }
    all.into()
}
