//! Numbers with a decimal point or a decimal comma, and with or without marks between thousands.

use rust_decimal::Decimal;

const MARKS: [char; 2] = ['.', ','];
const GROUP_MARKS: [char; 7] = ['.', ',', ' ', '\u{a0}', '\u{202f}', '\'', '’'];
const NOT_A_NUMBER: &str = "is not a number; write it in the digits 0 to 9, with no symbol or unit";
const TOO_LONG: &str = "has too many digits";

/// What is known of a lone mark before three digits, as in 1,250.
#[derive(Clone, Copy, PartialEq)]
pub enum LoneMark {
    Unknown,
    BeforeDecimals(char),
    BeforeThousands(char),
}

/// The mark between thousands, if some of a file's numbers show it and none disagrees. A spreadsheet
/// writes all its numbers in one style, so beside 19.90, the number 1,500 has only one reading.
pub fn thousands_mark<'a>(numbers: impl Iterator<Item = &'a str>) -> Option<char> {
    let mut shown = numbers.filter_map(|text| {
        let last = text.chars().rfind(|c| MARKS.contains(c))?;
        positional(text, LoneMark::Unknown).ok()?;
        let is_repeated = text.matches(last).count() > 1;
        MARKS.into_iter().find(|mark| (*mark == last) == is_repeated)
    });
    shown.next().filter(|first| shown.all(|mark| mark == *first))
}

/// The number times ten to the power of `decimals`, which must come out whole.
pub fn scaled(text: &str, decimals: u32, lone_mark: LoneMark) -> Result<i64, String> {
    if text.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
        return Err("is negative".into());
    }
    let number = match with_exponent(text) {
        Some((mantissa, exponent)) => scientific(mantissa, exponent, decimals)?,
        None => positional(text, lone_mark)?,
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
    with_exponent(text).is_some() && text.contains('+')
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn with_exponent(text: &str) -> Option<(&str, i16)> {
    let (mantissa, exponent) = text.split_once(['e', 'E'])?;
    let (whole, fraction) = mantissa.split_once(MARKS).unwrap_or((mantissa, ""));
    let is_mantissa = whole.len() == 1 && is_digits(whole) && is_digits(fraction);
    Some((mantissa, exponent.parse().ok()?)).filter(|_| is_mantissa)
}

/// A spreadsheet saves what it shows, so 2.00E+02 may stand for 199.90. The number is taken only if
/// its digits reach down to the smallest unit.
fn scientific(mantissa: &str, exponent: i16, decimals: u32) -> Result<Decimal, String> {
    let fraction = mantissa.split_once(MARKS).map_or("", |(_, fraction)| fraction);
    let number = Decimal::from_scientific(&format!("{}e{exponent}", mantissa.replace(',', ".")));
    let number = number.map_err(|_| TOO_LONG)?;
    if !number.is_zero() && (fraction.len() as i64) < i64::from(exponent) + i64::from(decimals) {
        return Err(
            "has an exponent, so its last digits may have been rounded away; format the column as \
             a plain number"
                .into(),
        );
    }
    Ok(number)
}

fn positional(text: &str, lone_mark: LoneMark) -> Result<Decimal, String> {
    // Only the last mark can be the decimal mark, and only if that character occurs once.
    let mark = text.chars().rfind(|c| MARKS.contains(c));
    let mark = mark.filter(|mark| text.matches(*mark).count() == 1);
    let (whole, fraction) = mark.and_then(|mark| text.split_once(mark)).unwrap_or((text, ""));
    let digits = ungrouped(whole).ok_or(NOT_A_NUMBER)?;
    if !is_digits(fraction) || (digits.is_empty() && fraction.is_empty()) {
        return Err(NOT_A_NUMBER.into());
    }
    let number = Decimal::from_str_exact(&format!("0{digits}.{fraction}0"));
    let number = number.map_err(|_| TOO_LONG)?;
    let may_group_thousands = fraction.len() == 3 && is_first_group(whole);
    if may_group_thousands && mark.map(LoneMark::BeforeThousands) == Some(lone_mark) {
        return Ok(number * Decimal::ONE_THOUSAND);
    }
    if may_group_thousands && mark.map(LoneMark::BeforeDecimals) != Some(lone_mark) {
        let short = number.normalize();
        let as_decimal = if short.scale() == 3 { format!("{short}0") } else { short.to_string() };
        return Err(format!(
            "could mean {whole}{fraction} or {as_decimal}, because the mark may stand before \
             thousands or before decimals; write it in one of these two ways"
        ));
    }
    Ok(number)
}

fn is_first_group(text: &str) -> bool {
    (1..=3).contains(&text.len()) && is_digits(text) && !text.starts_with('0')
}

/// The digits of a whole number, if its groups are where thousands or India's lakhs put them.
fn ungrouped(text: &str) -> Option<String> {
    let Some(mark) = text.chars().find(|c| GROUP_MARKS.contains(c)) else {
        return is_digits(text).then(|| text.into());
    };
    let groups: Vec<&str> = text.split(mark).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let fits = |group: &&str| group.len() == 3 || (group.len() == 2 && mark == ',');
    let is_grouped = is_first_group(first) && middle.iter().all(fits) && last.len() == 3;
    Some(groups.concat()).filter(|digits| is_grouped && is_digits(digits))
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
            assert_eq!(scaled(text, 2, LoneMark::Unknown), Ok(cents), "{text}");
        }
        assert_eq!(scaled("12.0", 0, LoneMark::Unknown), Ok(12));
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
            let error = scaled(text, 2, LoneMark::Unknown).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
        for text in ["¥19.90", "19 90", "1,2,3", "1.2.3,4", "1,234.5.6", ".", "NaN", "1_0", "-"] {
            assert_eq!(scaled(text, 2, LoneMark::Unknown), Err(NOT_A_NUMBER.into()), "{text}");
        }
    }

    #[test]
    fn the_other_numbers_of_a_file_can_show_the_mark_between_thousands() {
        for (numbers, mark) in [
            ("5,000 19.90 7 many", Some(',')),
            ("5.000 19,90", Some('.')),
            ("1,234,567", Some(',')),
            ("1.234,50", Some('.')),
            ("5,000 1.250 7", None),
            ("19.90 19,90", None),
        ] {
            assert_eq!(thousands_mark(numbers.split(' ')), mark, "{numbers}");
        }
    }

    proptest! {
        #[test]
        fn a_price_with_two_decimals_is_read_exactly_in_every_style(cents in 0..10_i64.pow(13)) {
            let whole = crate::output::count(cents / 100);
            for (group, mark) in [("", '.'), ("", ','), (",", '.'), (".", ','), (" ", ',')] {
                let text = format!("{}{mark}{:02}", whole.replace(',', group), cents % 100);
                prop_assert_eq!(scaled(&text, 2, LoneMark::Unknown), Ok(cents));
            }
        }
    }
}
