//! The values in cells, as spreadsheets write them. A cell that has two readings is refused.
//!
//! Each error is the end of a sentence that starts with the cell's text.

#[cfg(test)]
mod fuzz;
mod number;
mod time;

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use seckill_domain::{
    Currency, MAX_AMOUNT, Price, StoreId, half_width,
    line::{
        LineKind,
        drand::{DRAND, Round},
    },
};
use serde_json::{Value, json};

pub use self::{
    number::{is_shortened, scaled},
    time::time_zone,
};
use crate::{
    columns::{Column, Kind, Presence},
    table::{Cell, Shown},
};

/// Clears a field. It is also how a field that is not set is printed.
pub const NONE: &str = "(none)";

/// Spreadsheets write these in the language of their menus.
const TRUE: [&str; 9] = ["true", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "是"];
const FALSE: [&str; 8] = ["false", "no", "n", "0", "falsch", "faux", "falso", "否"];
const FORMULA_ERRORS: [&str; 9] =
    ["#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"];

/// Stands for a formula whose result is not in the file.
pub const NO_RESULT: &str = "#FORMULA!";
/// What people put into a cell that has nothing to say.
const PLACEHOLDERS: [&str; 14] =
    ["-", "--", "–", "—", "/", "?", "n/a", "na", "nan", "none", "null", "nil", "tbd", "无"];
/// What people put under `members.scope` for a sale that is open to all.
const EVERYONE: [&str; 5] = ["all", "any", "anyone", "everyone", "public"];

/// What a cell's meaning depends on.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub zone: Option<&'a TimeZone>,
    pub currency: Option<Currency>,
}

pub fn read(cell: &Cell, column: &Column, context: Context<'_>) -> Result<Value, String> {
    let is_text = matches!(
        column.kind,
        Kind::Text | Kind::Label | Kind::Scope | Kind::SeedSource | Kind::Stores
    );
    let folded = half_width(&cell.value);
    let text = if is_text { cell.text() } else { &folded };
    if text.eq_ignore_ascii_case(NONE) {
        return match column.presence {
            Presence::Optional => Ok(Value::Null),
            _ if column.kind == Kind::Claims => Ok(json!([])),
            Presence::Always | Presence::Fixed => {
                Err("cannot clear this field, which every voucher has".into())
            }
        };
    }
    if FORMULA_ERRORS.contains(&text) {
        return Err("is the error of a spreadsheet's formula".into());
    }
    match column.kind {
        _ if text == NO_RESULT => Err(
            "is a formula that has not been computed; open the file in a spreadsheet, and save it again".into(),
        ),
        _ if is_text && matches!(cell.shown, Shown::Unknown) => Err(
            "could mean this value or what the cell shows, because it is a formatted number or \
             date; format the column as text, and enter it again"
                .into(),
        ),
        Kind::Label | Kind::Scope | Kind::SeedSource | Kind::Claims | Kind::Stores if means_nothing(text) => Err(format!(
            "could mean this very text, or that there is none; for none, write {NONE}"
        )),
        _ if is_text && is_shortened(text) => Err(
            "is a long number that a spreadsheet has shortened; format the column as text, and \
             enter it again"
                .into(),
        ),
        Kind::SeedSource if text.eq_ignore_ascii_case(DRAND) => Ok(DRAND.into()),
        Kind::SeedSource if Round::named_by(text).is_some() => {
            Err(format!("chooses a round; write {DRAND}, and the round follows from starts_at"))
        }
        Kind::Text | Kind::Label | Kind::Scope | Kind::SeedSource => Ok(text.into()),
        Kind::Claims => claims(text),
        Kind::Stores => stores(&folded),
        Kind::Whole => number::scaled(text, 0).map(Value::from),
        Kind::Flag => flag(text).map(Value::from),
        Kind::Time => time::instant(text, context.zone).map(|time| time.to_string().into()),
        Kind::Line => match text.to_lowercase().parse::<LineKind>().ok() {
            Some(line) => Ok(line.as_str().into()),
            None => Err("is not off, waitlist or draw".into()),
        },
        Kind::Price => price(text, context),
        Kind::Currency => match text.parse::<Currency>() {
            Ok(currency) => Ok(currency.as_str().into()),
            Err(_) => Err("is not an ISO 4217 currency code, such as CNY or EUR".into()),
        },
    }
}

pub fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn means_nothing(text: &str) -> bool {
    is_placeholder(text)
        || flag(text) == Ok(false)
        || EVERYONE.contains(&text.to_lowercase().as_str())
}

pub fn flag(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        word if TRUE.contains(&word) => Ok(true),
        word if FALSE.contains(&word) => Ok(false),
        _ => Err("is neither TRUE nor FALSE".into()),
    }
}

/// Takes whatever people put between the items, and also the api's JSON.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| c.is_whitespace() && c != ' ' || ",;、|[]\"'".contains(c));
    parts.map(str::trim).filter(|item| !item.is_empty())
}

/// In the order that the api gives them in, so that the same stores are no change.
fn stores(text: &str) -> Result<Value, String> {
    let ids: Result<BTreeSet<StoreId>, _> = items(text).map(str::parse).collect();
    ids.map(|ids| json!(ids))
        .map_err(|cause| format!("is not a list of stores with commas between: {cause}"))
}

fn claims(text: &str) -> Result<Value, String> {
    let names: Vec<&str> = text.split(['&', '+']).flat_map(items).collect();
    // A claim that no token has would shut every buyer out.
    let is_name =
        |name: &&str| !name.contains(' ') && flag(name).is_err() && name.parse::<f64>().is_err();
    match names.iter().all(is_name) {
        true => Ok(names.into()),
        false => Err("is not a list of a token's claims, such as phone_number, email".into()),
    }
}

/// A file says `drand` where the api shows the round that it has picked.
pub fn hide_round(seed_source: &mut Value) {
    if seed_source.as_str().and_then(Round::named_by).is_some() {
        *seed_source = DRAND.into();
    }
}

fn price(text: &str, context: Context<'_>) -> Result<Value, String> {
    let currency = context.currency.ok_or("needs a code such as CNY in the column currency")?;
    let decimals = currency.exponent();
    match number::scaled(text, decimals)? {
        amount if amount > MAX_AMOUNT => {
            Err(format!("is above the highest price, {}", major_units(MAX_AMOUNT, currency)))
        }
        amount => Ok(json!({ "amount": amount, "currency": currency.as_str() })),
    }
}

/// The currency of a voucher's `price`.
pub fn currency_of(price: &Value) -> Option<Currency> {
    price["currency"].as_str()?.parse().ok()
}

/// A field's value for people.
pub fn show(value: &Value, kind: Kind) -> String {
    match (value, value["amount"].as_i64().zip(currency_of(value))) {
        (Value::Null, _) => NONE.into(),
        (Value::String(time), _) if kind == Kind::Time => time.clone(),
        (_, Some((amount, currency))) => major_units(amount, currency),
        _ => value.to_string(),
    }
}

fn major_units(amount: i64, currency: Currency) -> String {
    format!("{} {}", Price { amount, currency }.in_major_units(), currency.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cell(heading: &str, text: &str, currency: &str) -> Result<Value, String> {
        let context = Context { zone: None, currency: half_width(currency).parse().ok() };
        read(&Cell::plain(text), &Column::headed(heading).unwrap(), context)
    }

    #[test]
    fn a_price_is_scaled_by_its_currency() {
        for (text, currency, amount) in [
            ("19.9", "cny", 1990),
            ("980", "JPY", 980),
            ("1.25", "KWD", 1250),
            ("0", "EUR", 0),
            ("１９．９", "ＣＮＹ", 1990),
        ] {
            assert_eq!(cell("price", text, currency).unwrap()["amount"], amount, "{text}");
        }
        for (text, currency, cause) in [
            ("9.5", "JPY", "whole number"),
            ("1.250", "KWD", "could mean"),
            ("1.250", "EUR", "could mean"),
            ("100000000000.01", "EUR", "highest price, 100000000000.00 EUR"),
            ("5", "", "column currency"),
        ] {
            let error = cell("price", text, currency).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn text_is_kept_unless_a_spreadsheet_has_spoiled_it() {
        for text in ["00417", "1E5", "null", "=1+1", "#1"] {
            assert_eq!(cell("metadata.sku", text, ""), Ok(text.into()));
        }
        for text in ["1.23E+15", "6,9E+12", "1E+15", "#N/A"] {
            assert!(cell("id", text, "").unwrap_err().contains("spreadsheet"), "{text}");
        }
    }

    #[test]
    fn a_word_for_nothing_does_not_become_a_scope_or_a_seed_source() {
        for text in ["-", "N/A", "none", "FALSE", "0", "Everyone"] {
            for column in ["members.scope", "seed_source"] {
                assert!(cell(column, text, "").unwrap_err().contains("could mean"), "{text}");
            }
        }
    }

    #[test]
    fn claims_are_a_list_however_it_is_written() {
        for text in [
            "phone_number,email",
            "phone_number; email",
            "phone_number\nemail",
            "phone_number，email",
            r#"["phone_number", "email"]"#,
        ] {
            assert_eq!(cell("One per", text, ""), Ok(json!(["phone_number", "email"])), "{text}");
        }
        assert_eq!(cell("one_per", NONE, ""), Ok(json!([])));
        for text in ["phone number", "yes", "2", "-"] {
            assert!(cell("one_per", text, "").is_err(), "{text}");
        }
    }

    #[test]
    fn stores_are_a_list_however_it_is_written() {
        for text in
            ["bund,007", "007; bund; bund", "bund\n007", "ｂｕｎｄ，００７", r#"["bund", "007"]"#]
        {
            assert_eq!(cell("Stores", text, ""), Ok(json!(["007", "bund"])), "{text}");
        }
        assert_eq!(cell("stores", NONE, ""), Ok(Value::Null));
        for text in ["New York", "H&M", "1.2", "all", "-", "1.01E+14"] {
            assert!(cell("stores", text, "").is_err(), "{text}");
        }
    }

    #[test]
    fn a_flag_is_true_or_false_and_cannot_be_cleared() {
        assert_eq!(cell("listed", "TRUE", ""), Ok(true.into()));
        assert_eq!(cell("listed", "Falsch", ""), Ok(false.into()));
        assert!(cell("listed", "maybe", "").is_err());
        assert!(cell("listed", NONE, "").is_err());
        assert_eq!(cell("ends_at", NONE, ""), Ok(Value::Null));
    }
}
