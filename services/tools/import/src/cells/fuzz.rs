//! Mutated numbers, times and headings.

use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use seckill_fuzz::texts;

use super::{number::scaled, time::instant};
use crate::columns::{self, Column};

fn numbers_in(text: &str) -> Vec<i64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
}

#[test]
fn a_number_keeps_its_digits_and_its_decimals_follow_its_last_mark() {
    texts(
        &["19.90", "1.234,50", "1,234,567", "1'234.5", "1\u{202f}234", ",5", "1.9990E+02"],
        |text| {
            let Ok(cents) = scaled(text, 2) else { return false };
            let read = Decimal::new(cents, 2);
            if text.contains(['e', 'E']) {
                let expected: f64 = text.replace(',', ".").parse().unwrap();
                assert_eq!(read.to_string().parse(), Ok(expected));
                return true;
            }
            // A mark that stands twice groups thousands.
            let mark =
                text.rfind(['.', ',']).filter(|at| text.matches(&text[*at..=*at]).count() == 1);
            let (whole, decimals) = text.split_at(mark.unwrap_or(text.len()));
            let digits = |part: &str| part.matches(char::is_numeric).collect::<String>();
            assert_eq!(format!("0{}.{}0", digits(whole), digits(decimals)).parse(), Ok(read));
            true
        },
    );
}

#[test]
fn a_time_shows_what_was_written_and_an_offset_makes_the_zone_count_for_nothing() {
    let berlin = TimeZone::get("Europe/Berlin").unwrap();
    let samples = [
        "2026-11-15 16:00:00 +0800",
        "2026/3/29 1:59",
        "25.10.2026 03:00:00.5",
        "11/15/2026, 4:07 PM",
    ];
    texts(&samples, |text| {
        let Ok(time) = instant(text, Some(&berlin)) else { return false };
        assert_eq!(time.subsec_nanosecond() % 1_000, 0);
        if let Ok(without_zone) = instant(text, None) {
            assert_eq!(without_zone, time);
            return true;
        }
        let (local, written) = (berlin.to_datetime(time), numbers_in(text));
        let [year, month, day] =
            [local.year(), local.month().into(), local.day().into()].map(i64::from);
        let orders = [[year, month, day], [day, month, year], [month, day, year]];
        assert!(orders.iter().any(|date| written.starts_with(date)), "{local}");
        let (hour, upper) = (i64::from(local.hour()), text.to_uppercase());
        match (upper.contains("AM"), upper.contains("PM")) {
            (false, false) => assert_eq!(hour, written[3]),
            (_, is_pm) => assert_eq!(hour, written[3] % 12 + 12 * i64::from(is_pm)),
        }
        assert_eq!(i64::from(local.minute()), written[4]);
        true
    });
}

#[test]
fn a_heading_has_the_letters_of_its_column_and_the_columns_name_is_its_heading() {
    let styled = ["Starts At", "maxQuantity", "Metadata Image URL", "metadata.size.eu"];
    texts(&columns::names().chain(styled).collect::<Vec<_>>(), |heading| {
        let Some(column) = Column::headed(heading) else { return false };
        if !column.name.starts_with("metadata.") {
            let letters = |text: &str| text.matches(char::is_alphanumeric).collect::<String>();
            assert_eq!(letters(heading).to_lowercase(), letters(&column.name));
        }
        assert_eq!(Column::headed(&column.name), Some(column));
        true
    });
}
