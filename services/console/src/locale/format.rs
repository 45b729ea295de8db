//! Numbers, money and times for people.

use std::fmt::Display;

use jiff::{Timestamp, civil::Date};
use seckill_domain::{Currency, Price};

use super::{Locale, t};

/// Both languages put a comma between thousands.
pub(crate) fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let (start, end) = (usize::from(text.starts_with('-')), text.find('.').unwrap_or(text.len()));
    (start + 1..end)
        .rev()
        .filter(|place| (end - place) % 3 == 0)
        .for_each(|place| text.insert(place, ','));
    text
}

impl Locale {
    /// The code and not a sign, since ¥ and $ each stand for several currencies.
    pub(crate) fn money(&self, amount: i128, currency: Currency) -> String {
        let sign = if amount < 0 { "−" } else { "" };
        format!("{sign}{}\u{a0}{currency}", grouped(currency.in_major_units(amount.abs())))
    }

    pub(crate) fn amount(&self, price: Price) -> String {
        self.money(price.amount.into(), price.currency)
    }

    pub(crate) fn price(&self, price: Option<Price>) -> String {
        match price {
            Some(price) if price.amount > 0 => self.amount(price),
            Some(_) => self.say("free"),
            None => self.say("no-price"),
        }
    }

    pub(crate) fn day(&self, day: Date) -> String {
        day.strftime(&self.say("pattern-day")).to_string()
    }

    /// To the minute.
    pub(crate) fn time(&self, at: Timestamp) -> String {
        self.by_pattern("pattern-time", at)
    }

    /// To the second.
    pub(crate) fn moment(&self, at: Timestamp) -> String {
        self.by_pattern("pattern-moment", at)
    }

    /// To the second, and with no date if it is of today.
    pub(crate) fn clock(&self, at: Timestamp) -> String {
        let is_today = at.to_zoned_datetime(self.zone.clone()).date() == self.today();
        self.by_pattern(if is_today { "pattern-clock" } else { "pattern-moment" }, at)
    }

    pub(crate) fn today(&self) -> Date {
        Timestamp::now().to_zoned_datetime(self.zone.clone()).date()
    }

    pub(crate) fn duration(&self, seconds: i64) -> String {
        let (count, unit) = Self::in_largest_unit(seconds);
        t!(self, &format!("duration-{unit}"), count = count)
    }

    /// The units of a duration, with the seconds in each.
    pub(crate) const UNITS: [(&str, i64); 4] =
        [("seconds", 1), ("minutes", 60), ("hours", 3_600), ("days", 86_400)];

    pub(crate) fn in_largest_unit(seconds: i64) -> (i64, &'static str) {
        let whole =
            Self::UNITS.into_iter().rfind(|(_, size)| seconds >= *size && seconds % size == 0);
        whole.map_or((seconds, "seconds"), |(unit, size)| (seconds / size, unit))
    }

    fn by_pattern(&self, key: &str, at: Timestamp) -> String {
        at.to_zoned_datetime(self.zone.clone()).strftime(&self.say(key)).to_string()
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;
    use crate::locale::Language;

    #[test]
    fn money_and_times_are_written_for_the_reader() {
        let zone = TimeZone::get("Asia/Shanghai").unwrap();
        let [english, chinese] = [Language::English, Language::Chinese]
            .map(|language| Locale { language, zone: zone.clone() });
        assert_eq!(english.money(123_456_705, "CNY".parse().unwrap()), "1,234,567.05\u{a0}CNY");
        assert_eq!(english.money(-5, "EUR".parse().unwrap()), "−0.05\u{a0}EUR");
        assert_eq!(english.money(100_000, "JPY".parse().unwrap()), "100,000\u{a0}JPY");
        assert_eq!([0, 999, -999, -1_000].map(grouped), ["0", "999", "-999", "-1,000"]);
        let at = "2026-11-10T16:05:09Z".parse().unwrap();
        assert_eq!(english.time(at), "11 Nov 2026, 00:05\u{a0}CST");
        assert_eq!(chinese.moment(at), "2026年11月11日 00:05:09\u{a0}CST");
        assert_eq!(
            [90, 60, 7_200].map(|it| english.duration(it)),
            ["90 seconds", "1 minute", "2 hours"]
        );
    }
}
