//! The values of JSON fields: ids, whole numbers, amounts, times and lines of text.

use std::{fmt::Display, str::FromStr};

use jiff::Timestamp;
use seckill_domain::MAX_AMOUNT;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::value::RawValue;

/// A JSON string, or the digits of a JSON number exactly as they were written.
enum Scalar {
    Text(String),
    Number(Box<RawValue>),
}

impl Scalar {
    fn read<'de, D: Deserializer<'de>>(from: D, expected: &str) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(from)?;
        match raw.get().bytes().next() {
            Some(b'"') => serde_json::from_str(raw.get())
                .map(Self::Text)
                .map_err(|_| D::Error::custom("the text has half of a surrogate pair")),
            Some(b'-' | b'0'..=b'9') => Ok(Self::Number(raw)),
            _ => Err(D::Error::custom(format_args!("expected {expected}"))),
        }
    }
}

/// An id given as text or as an integer of any size, which means its decimal digits.
#[derive(Debug, Serialize)]
pub(crate) struct LooseId<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for LooseId<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let parsed = match Scalar::read(from, "text or an integer")? {
            Scalar::Text(text) => text.parse(),
            // Such a number has been through a float, and may have lost digits on the way.
            Scalar::Number(number) if number.get().contains(['.', 'e', 'E']) => {
                return Err(D::Error::custom(
                    "a number with a fraction or an exponent may have lost digits; send it as text",
                ));
            }
            Scalar::Number(number) => number.get().parse(),
        };
        parsed.map(Self).map_err(D::Error::custom)
    }
}

/// A whole number in a range, written as `100`, `100.0` or `"100"`.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Whole<const MIN: i64, const MAX: i64>(pub i64);

impl<'de, const MIN: i64, const MAX: i64> Deserialize<'de> for Whole<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let expected = format!("a whole number from {MIN} to {MAX}");
        let value = match Scalar::read(from, &expected)? {
            // Only digits: in text, "1.000" is a thousand to some and one to others.
            Scalar::Text(text) => text.trim().parse().ok(),
            Scalar::Number(number) => number
                .get()
                .parse::<f64>()
                .ok()
                .filter(|value| value.fract() == 0.0)
                .map(|value| value as i64),
        };
        let value = value.filter(|value| (MIN..=MAX).contains(value));
        value
            .map(Self)
            .ok_or_else(|| D::Error::custom(format_args!("expected {expected}, in plain digits")))
    }
}

/// An amount of money in its currency's minor unit. Whoever writes `20.00` means twenty of the major
/// unit, so anything but digits is refused.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct MinorUnits<const MAX: i64 = MAX_AMOUNT>(pub i64);

impl<'de, const MAX: i64> Deserialize<'de> for MinorUnits<MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let expected = format!(
            "a whole number of the currency's minor unit from 0 to {MAX}, with no decimal point: \
             write 20.00 EUR as 2000, since minor units are cents, and 20 JPY as 20"
        );
        let amount = match Scalar::read(from, &expected)? {
            Scalar::Text(text) => text.trim().parse().ok(),
            Scalar::Number(number) => number.get().parse().ok(),
        };
        let amount = amount.filter(|amount| (0..=MAX).contains(amount));
        amount.map(Self).ok_or_else(|| D::Error::custom(format_args!("expected {expected}")))
    }
}

/// The units of one order.
pub(crate) type Quantity = Whole<1, { seckill_domain::MAX_QUANTITY }>;

/// One line of text in any script, of 1 to `MAX` characters.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Line<const MAX: usize>(pub String);

impl<const MAX: usize> FromStr for Line<MAX> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() || text.chars().count() > MAX {
            Err(format!("expected 1 to {MAX} characters that are not all blank"))
        } else if text.contains(char::is_control) {
            Err("expected one line, without control characters".into())
        } else {
            Ok(Self(text.into()))
        }
    }
}

impl<'de, const MAX: usize> Deserialize<'de> for Line<MAX> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}

/// An instant with its offset, cut to the microseconds that Postgres keeps.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Time(pub Timestamp);

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXAMPLE: &str = "2026-11-11T00:00:00+08:00";
        let text = text.trim().replace(" +", "+").replace(" -", "-").replace(" UTC", "Z");
        match text.parse::<Timestamp>() {
            Ok(time) if time < Timestamp::UNIX_EPOCH => Err("expected a time from 1970 on".into()),
            Ok(time) => Timestamp::from_microsecond(time.as_microsecond())
                .map(Self)
                .map_err(|error| error.to_string()),
            Err(error) if !error.is_range() && text.parse::<jiff::civil::DateTime>().is_ok() => {
                Err(format!(
                    "{text:?} has no UTC offset, so it could be any of many instants; write it like {EXAMPLE}"
                ))
            }
            // In a URL, the + of an offset turns into a space.
            Err(_)
                if text.rsplit_once(' ').is_some_and(|(time, offset)| {
                    time.contains(':') && format!("{time}+{offset}").parse::<Timestamp>().is_ok()
                }) =>
            {
                Err("the offset has no sign; in a URL, write its + as %2B".into())
            }
            Err(error) => Err(format!("expected a time like {EXAMPLE} ({error})")),
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}
