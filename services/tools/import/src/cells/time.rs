//! Times as spreadsheets write them. The zone of this computer plays no part.

use std::sync::LazyLock;

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    tz::{AmbiguousOffset, TimeZone},
};
use regex_lite::Regex;

const NOT_A_TIME: &str = "is not a time; write it like 2026-11-11 20:00+08:00";
const CLOCKS: [&str; 4] = ["%H:%M", "%H:%M:%S%.f", "%I:%M%p", "%I:%M:%S%.f%p"];

/// A date, a time of day and what follows it.
static PARTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(\d+[-/.]\d+[-/.]\d+)(?:,?[T ] *|$)((?:[\d:.]+ *(?:AM|PM)?)?) *(.*)$")
        .expect("the pattern is valid")
});

/// Parses `--time-zone`.
pub fn time_zone(name: &str) -> Result<TimeZone, &'static str> {
    TimeZone::get(name).map_err(|_| "expected a zone such as Asia/Shanghai, Europe/Berlin or UTC")
}

/// `zone` is for a time that has no offset of its own.
pub fn instant(text: &str, zone: Option<&TimeZone>) -> Result<Timestamp, String> {
    if text.replace(',', ".").parse::<f64>().is_ok() {
        return Err("is a bare number; format the column like 2026-11-11 20:00".into());
    }
    let text = text.to_uppercase().replace(char::is_whitespace, " ");
    let (_, [day, clock, offset]) = PARTS.captures(&text).ok_or(NOT_A_TIME)?.extract();
    let day = date(&day.replace(['/', '.'], "-"))?;
    if clock.is_empty() {
        return Err(
            "has no time of day, so it could mean the start or the end of that day; add one, such \
             as 00:00"
                .into(),
        );
    }
    let time = CLOCKS.iter().find_map(|form| Time::strptime(form, clock.replace(' ', "")).ok());
    let local = day.to_datetime(time.ok_or(NOT_A_TIME)?);
    let instant = match (offset, zone) {
        ("", Some(zone)) => in_zone(local, zone)?,
        ("", None) => {
            return Err("has no time zone; add an offset such as +08:00, or give the file's zone \
                        as in --time-zone Asia/Shanghai"
                .into());
        }
        (offset, _) => at_offset(local, offset)?,
    };
    // The api keeps microseconds, and a finer time would differ from the stored one at every run.
    Timestamp::from_microsecond(instant.as_microsecond()).map_err(|_| NOT_A_TIME.into())
}

/// With the year last, a date is taken only if its day and month cannot be swapped.
fn date(text: &str) -> Result<Date, String> {
    let read = |form| Date::strptime(form, text).ok();
    let readings = match text.split('-').position(|part| part.len() == 4) {
        Some(0) => (read("%Y-%m-%d"), None),
        Some(2) => (read("%m-%d-%Y"), read("%d-%m-%Y")),
        _ => return Err("has no year of four digits; write the date like 2026-11-11".into()),
    };
    match readings {
        (Some(one), Some(other)) if one != other => Err(format!(
            "could mean {one} or {other}, because the day or the month may come first; write it in \
             one of these two ways"
        )),
        (one, other) => one.or(other).ok_or_else(|| "has a date that does not exist".into()),
    }
}

fn at_offset(local: DateTime, text: &str) -> Result<Timestamp, String> {
    let offset = if matches!(text, "UTC" | "GMT") { "Z" } else { text };
    format!("{local}{offset}").parse().map_err(|_| {
        format!("ends in {text}, which is not a UTC offset; write one like +08:00 or Z")
    })
}

fn in_zone(local: DateTime, zone: &TimeZone) -> Result<Timestamp, String> {
    let (instant, name) = (zone.to_ambiguous_timestamp(local), zone.iana_name().unwrap_or("UTC"));
    match instant.offset() {
        AmbiguousOffset::Unambiguous { .. } => instant.unambiguous().map_err(|_| NOT_A_TIME.into()),
        AmbiguousOffset::Gap { .. } => {
            Err(format!("does not exist in {name}, because the clocks go forward past it"))
        }
        AmbiguousOffset::Fold { before, after } => Err(format!(
            "happens twice in {name}, because the clocks go back; add {before} for the first time \
             or {after} for the second"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_berlin(text: &str) -> Result<String, String> {
        instant(text, Some(&time_zone("Europe/Berlin").unwrap())).map(|time| time.to_string())
    }

    #[test]
    fn a_time_with_one_reading_is_taken() {
        for text in [
            "2026-11-15T08:00:00Z",
            "2026-11-15 08:00 UTC",
            "2026-11-15 16:00:00 +0800",
            "2026-11-15T03:00:00.0000001-05:00",
            "2026-11-15 09:00",
            "2026/11/15 9:00",
            "15.11.2026 09:00:00",
            "11/15/2026 9:00\u{202f}am",
            "11/15/2026, 4:00:00 PM +08",
        ] {
            assert_eq!(in_berlin(text).as_deref(), Ok("2026-11-15T08:00:00Z"), "{text}");
        }
        assert_eq!(in_berlin("7/7/2026 12:30 AM").as_deref(), Ok("2026-07-06T22:30:00Z"));
        assert_eq!(in_berlin("2026-7-7 12:30 PM").as_deref(), Ok("2026-07-07T10:30:00Z"));
    }

    #[test]
    fn any_other_is_refused_with_its_cause() {
        for (text, cause) in [
            ("03/04/2026 10:00", "could mean 2026-03-04 or 2026-04-03"),
            ("11/15/26 10:00", "four digits"),
            ("2026-02-30 10:00", "date that does not exist"),
            ("2026-11-15", "no time of day"),
            ("46341.375", "bare number"),
            ("2026-03-29 02:30", "clocks go forward"),
            ("2026-10-25 02:30", "add +02 for the first time or +01"),
            ("2026-11-15 10:00 CST", "not a UTC offset"),
            ("2026-11-15 13:00 PM", "not a time"),
            ("next Friday", "not a time"),
        ] {
            let error = in_berlin(text).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
        assert!(instant("2026-11-15 10:00", None).unwrap_err().contains("--time-zone"));
    }
}
