//! Numbers with a decimal point or a decimal comma, and with or without marks between thousands.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use rust_decimal::Decimal;

const MARKS: [char; 2] = ['.', ','];
const NOT_A_NUMBER: &str = "is not a number; write it in the digits 0 to 9, with no symbol or unit";
const TOO_LONG: &str = "has too many digits";

/// A whole part, plain or grouped in thousands or India's lakhs, and then a mark and decimals.
static POSITIONAL: LazyLock<Regex> = LazyLock::new(|| {
    let groups = r"(?:,\d{2,3})*,\d{3}|(?:\.\d{3})+|(?:[ \xa0\x{202f}]\d{3})+|(?:['’]\d{3})+";
    Regex::new(&format!(r"^(\d*|[1-9]\d{{0,2}}(?:{groups}))([.,]\d*|)$")).expect("it is valid")
});
static SCIENTIFIC: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\d(?:[.,](\d*))?[eE]([-+]?\d{1,4})$").expect("it is valid"));

/// The number times ten to the power of `decimals`, which must come out whole.
pub fn scaled(text: &str, decimals: u32) -> Result<i64, String> {
    if text.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
        return Err("is negative".into());
    }
    let number = match SCIENTIFIC.captures(text) {
        Some(parts) => scientific(&parts, decimals)?,
        None => positional(text)?,
    };
    match decimals {
        _ if number.normalize().scale() <= decimals => {}
        0 => return Err("is not a whole number".into()),
        _ => return Err(format!("has more than the {decimals} decimals of its currency")),
    }
    let scaled = number.checked_mul(Decimal::from(10_i64.pow(decimals)));
    scaled.and_then(|scaled| scaled.try_into().ok()).ok_or_else(|| TOO_LONG.into())
}

/// Whether the text is what a spreadsheet makes of a barcode or a long id, such as 1.23E+15.
pub fn is_shortened(text: &str) -> bool {
    SCIENTIFIC.is_match(text) && text.contains('+')
}

/// A spreadsheet saves what it shows, so 2.00E+02 may stand for 199.90. The number is taken only if
/// its digits reach down to the smallest unit.
fn scientific(parts: &Captures<'_>, decimals: u32) -> Result<Decimal, String> {
    let number = Decimal::from_scientific(&parts[0].replace(',', ".")).map_err(|_| TOO_LONG)?;
    let shown = parts.get(1).map_or(0, |fraction| fraction.len() as i64);
    let exponent: i64 = parts[2].parse().map_err(|_| TOO_LONG)?;
    if !number.is_zero() && shown < exponent + i64::from(decimals) {
        return Err(
            "has an exponent, so its last digits may have been rounded away; format the column as \
             a plain number"
                .into(),
        );
    }
    Ok(number)
}

fn positional(text: &str) -> Result<Decimal, String> {
    let (_, [whole, rest]) = POSITIONAL.captures(text).ok_or(NOT_A_NUMBER)?.extract();
    let (mark, fraction) = (rest.chars().next(), rest.trim_start_matches(MARKS));
    let digits: String = whole.matches(char::is_numeric).collect();
    if mark.is_some_and(|mark| whole.contains(mark)) || digits.len() + fraction.len() == 0 {
        return Err(NOT_A_NUMBER.into());
    }
    let number = Decimal::from_str_exact(&format!("0{digits}.{fraction}0"));
    let number = number.map_err(|_| TOO_LONG)?;
    let may_group_thousands =
        fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    if may_group_thousands {
        let short = number.normalize();
        let as_decimal = if short.scale() == 3 { format!("{short}0") } else { short.to_string() };
        return Err(format!(
            "could mean {whole}{fraction} or {as_decimal}, because the mark may stand before \
             thousands or before decimals; write it in one of these two ways"
        ));
    }
    Ok(number)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_number_with_one_reading_is_taken() {
        for (text, cents) in [
            ("19.90", 1990),
            ("19,9", 1990),
            (".5", 50),
            ("007", 700),
            ("0.500", 50),
            ("1234.500", 123_450),
            ("1,234.50", 123_450),
            ("1.234,50", 123_450),
            ("1\u{202f}234", 123_400),
            ("1'234.5", 123_450),
            ("1,234,567", 123_456_700),
            ("1,00,000", 10_000_000),
            ("1.9990E+02", 19_990),
        ] {
            assert_eq!(scaled(text, 2), Ok(cents), "{text}");
        }
        assert_eq!(scaled("12.0", 0), Ok(12));
    }

    #[test]
    fn any_other_is_refused_with_its_cause() {
        for (text, cause) in [
            ("1,234", "could mean 1234 or 1.2340"),
            ("5.000", "could mean 5000 or 5,"),
            ("2.00E+02", "rounded"),
            ("19.9999", "more than the 2 decimals"),
            ("-1", "negative"),
            ("99999999999999999999", "too many digits"),
            ("1e999", "too many digits"),
        ] {
            let error = scaled(text, 2).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
        for text in ["¥19.90", "19 90", "1,2,3", "1.2.3,4", "1,234.5.6", ".", "NaN", "1_0", "-"] {
            assert_eq!(scaled(text, 2), Err(NOT_A_NUMBER.into()), "{text}");
        }
    }

    proptest! {
        #[test]
        fn a_price_with_two_decimals_is_read_exactly_in_every_style(cents in 0..10_i64.pow(13)) {
            let whole = seckill_terminal::output::count(cents / 100);
            for (group, mark) in [("", '.'), ("", ','), (",", '.'), (".", ','), (" ", ',')] {
                let text = format!("{}{mark}{:02}", whole.replace(',', group), cents % 100);
                prop_assert_eq!(scaled(&text, 2), Ok(cents));
            }
        }
    }
}
