//! A voucher's terms in words. They go by their names in the api's JSON, as histories and imports do.

use seckill_domain::{Members, Price, Terms, line::drand::Round};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    locale::{Locale, grouped, t},
    view::{Cell, Facts},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    Count(i64, i64),
    Price,
    Time,
    Duration,
    Flag,
    Line,
    SeedSource,
    Members,
    Group,
    Stores,
    Claims,
    Metadata,
}

/// The parts of the editor, each with its title and its terms. All but the first two are folded away until they are used.
pub(super) const GROUPS: [(&str, &[(&str, Kind)]); 6] = [
    (
        "group-offer",
        &[
            ("name", Kind::Text),
            ("price", Kind::Price),
            ("total", Kind::Count(0, seckill_domain::MAX_TOTAL)),
            ("max_quantity", Kind::Count(1, seckill_domain::MAX_QUANTITY)),
        ],
    ),
    (
        "group-times",
        &[
            ("starts_at", Kind::Time),
            ("ends_at", Kind::Time),
            ("pay_within_seconds", Kind::Duration),
            ("paused", Kind::Flag),
        ],
    ),
    (
        "group-till",
        &[("redeem_from", Kind::Time), ("redeem_until", Kind::Time), ("stores", Kind::Stores)],
    ),
    (
        "group-line",
        &[
            ("line", Kind::Line),
            ("seed_source", Kind::SeedSource),
            ("line_pay_within_seconds", Kind::Duration),
        ],
    ),
    (
        "group-limits",
        &[
            ("members", Kind::Members),
            ("one_per", Kind::Claims),
            ("group", Kind::Group),
            ("max_rebuys", Kind::Count(0, seckill_domain::MAX_REBUYS)),
        ],
    ),
    ("group-rest", &[("listed", Kind::Flag), ("test", Kind::Flag), ("metadata", Kind::Metadata)]),
];

fn all() -> impl Iterator<Item = (&'static str, Kind)> {
    GROUPS.into_iter().flat_map(|(_, terms)| terms).copied()
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    all().map(|(name, _)| name)
}

/// What a spreadsheet's column takes. The importer's own words are in English only.
pub(super) fn rule_of_column(locale: &Locale, column: &str) -> Option<String> {
    let kind = match all().find(|(name, _)| *name == column).map(|(_, kind)| kind) {
        Some(Kind::Text) => "text",
        Some(Kind::Count(..)) => "count",
        Some(Kind::Price) => "price",
        Some(Kind::Time) => "time",
        Some(Kind::Duration) => "duration",
        Some(Kind::Flag) => "flag",
        Some(Kind::Line) => "line",
        Some(Kind::Stores) => "stores",
        _ => column,
    };
    let key = format!("cells-hold.{kind}");
    locale.knows(&key).then(|| locale.say(&key))
}

/// Whether a value differs from that of a voucher which says nothing about it.
pub(super) fn is_worth_telling(name: &str, value: &Value) -> bool {
    !value.is_null() && *value != json!(Terms::default())[name]
}

fn label(locale: &Locale, name: &str) -> String {
    let short = format!("field-{name}.short");
    if locale.knows(&short) { locale.say(&short) } else { locale.name_of("field", name) }
}

pub(super) fn describe(locale: &Locale, name: &str, value: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let words = match all().find(|(own, _)| *own == name).map(|(_, kind)| kind) {
        Some(Kind::Price) => Some(locale.price(Price::deserialize(value).ok())),
        Some(Kind::Count(..)) => value.as_i64().map(grouped),
        Some(Kind::Time) => value.as_str().and_then(|at| at.parse().ok()).map(|at| locale.time(at)),
        Some(Kind::Duration) => value.as_i64().map(|seconds| locale.duration(seconds)),
        Some(Kind::Flag) => {
            value.as_bool().map(|is_set| locale.say(if is_set { "yes" } else { "no" }))
        }
        Some(Kind::Line) => value.as_str().map(|line| locale.name_of("line-is", line)),
        Some(Kind::SeedSource) => value.as_str().map(|source| match Round::named_by(source) {
            Some(round) => t!(locale, "drand-round", number = round.number),
            None => source.into(),
        }),
        Some(Kind::Members) => {
            Members::deserialize(value).ok().map(|members| match members.until {
                Some(until) => {
                    t!(locale, "members-until", scope = members.scope, time = locale.time(until))
                }
                None => members.scope,
            })
        }
        Some(Kind::Stores | Kind::Claims) => {
            value.as_array().map(|all| all.iter().map(text).collect::<Vec<_>>().join(", "))
        }
        Some(Kind::Metadata) => value.as_object().map(|all| {
            all.iter()
                .map(|(key, value)| format!("{key} = {}", text(value)))
                .collect::<Vec<_>>()
                .join("\n")
        }),
        Some(Kind::Text | Kind::Group) | None => value.as_str().map(Into::into),
    };
    words.filter(|words| !words.is_empty()).unwrap_or_else(|| locale.say("none"))
}

pub(super) fn setting(locale: &Locale, name: &str, value: &Value) -> String {
    t!(locale, "setting", name = label(locale, name), value = describe(locale, name, value))
}

pub(super) fn change(locale: &Locale, name: &str, from: &Value, to: &Value) -> String {
    let (from, to) = (describe(locale, name, from), describe(locale, name, to));
    t!(locale, "change", name = label(locale, name), from = from, to = to)
}

pub(super) fn facts(locale: &Locale, voucher: &Value) -> Facts {
    let applies = |name: &&str| match *name {
        "name" => false,
        "line_pay_within_seconds" if voucher["line"] == "off" => false,
        "line_pay_within_seconds" | "pay_within_seconds" if voucher["price"]["amount"] == 0 => {
            false
        }
        name => is_worth_telling(name, &voucher[name]),
    };
    let facts = names().filter(applies).fold(Facts::default(), |facts, name| {
        facts.with(label(locale, name), Some(describe(locale, name, &voucher[name])))
    });
    facts.with(label(locale, "id"), voucher["id"].as_str().map(Cell::literal))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_editor_has_every_term_that_the_api_takes() {
        let document = concat!(env!("CARGO_MANIFEST_DIR"), "/../../schema/openapi.json");
        let document: Value =
            serde_json::from_str(&std::fs::read_to_string(document).unwrap()).unwrap();
        let taken =
            document["components"]["schemas"]["NewVoucher"]["properties"].as_object().unwrap();
        assert_eq!(
            names().chain(["id"]).collect::<BTreeSet<_>>(),
            taken.keys().map(String::as_str).collect()
        );
    }
}
