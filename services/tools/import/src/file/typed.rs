//! A workbook's numbers and times as text that has one reading, whatever the language of its author.

use calamine::Data;
use jiff::{
    Unit,
    civil::{DateTime, Time},
};

use crate::table::{Cell, Shown};

/// From here on, a spreadsheet has lost the last digits of a whole number.
const ROUNDED_FROM: f64 = 1e15;

/// `shows_clock` says whether the cell's format has a time of day. That is all that tells midnight
/// from a date with no time.
pub fn cell(data: &Data, shown: Shown, shows_clock: bool) -> Cell {
    let moment = |time: Option<DateTime>| time.and_then(|time| moment(time, shows_clock));
    let value = match data {
        Data::String(text) => return Cell::plain(text),
        Data::Empty => return Cell::plain(""),
        Data::Bool(flag) => return Cell::plain(if *flag { "TRUE" } else { "FALSE" }),
        Data::Error(_) => return Cell::plain("#ERROR!"),
        Data::Float(number) if number.abs() >= ROUNDED_FROM => {
            return Cell::plain(&format!("{number:E}").replace('E', "E+"));
        }
        Data::Float(number) => {
            let digits = digits(*number);
            // Three decimals would look like a group of thousands.
            let is_doubtful = digits.split_once('.').is_some_and(|(_, part)| part.len() == 3);
            Some(if is_doubtful { digits + "0" } else { digits })
        }
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let text = format!(
                "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}"
            );
            moment(text.parse().ok())
        }
        Data::DateTimeIso(text) => moment(text.parse().ok()),
        Data::Int(_) | Data::DurationIso(_) => None,
    };
    let value = value.unwrap_or_else(|| match &shown {
        Shown::As(text) if !text.is_empty() => text.to_string(),
        _ => data.to_string(),
    });
    Cell { value, shown }
}

/// The 15 digits that a spreadsheet keeps. The rest is the noise of its arithmetic, as in 19.9 * 3.
pub fn digits(number: f64) -> String {
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}

fn moment(time: DateTime, shows_clock: bool) -> Option<String> {
    let time = time.round(Unit::Second).ok()?;
    // A time of day or a duration is stored as a moment in about 1900.
    Some(if time.year() < 1970 {
        time.time().to_string()
    } else if time.time() == Time::midnight() && !shows_clock {
        time.date().to_string()
    } else {
        time.to_string()
    })
}
