//! Prices. An amount is a whole number of its currency's minor unit, and never a float.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use utoipa::ToSchema;

/// The highest price of a unit. A whole order then stays below 2^53, which JavaScript reads exactly.
pub const MAX_AMOUNT: i64 = 10_000_000_000_000;

/// A currency of ISO 4217.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Currency(iso_currency::Currency);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("expected a currency code of ISO 4217, such as CNY, EUR or USD")]
pub struct UnknownCurrency;

impl Currency {
    pub fn as_str(&self) -> &'static str {
        self.0.code()
    }

    /// How many digits follow the decimal point: 2 for CNY, 0 for JPY and 3 for KWD.
    pub fn exponent(&self) -> u32 {
        self.0.exponent().map_or(0, u32::from)
    }

    /// The same as [`Price::in_major_units`], for a sum that may not fit a price.
    pub fn in_major_units(&self, amount: i128) -> String {
        let digits = self.exponent();
        let (whole, part) = (amount / 10_i128.pow(digits), amount % 10_i128.pow(digits));
        if digits == 0 { whole.to_string() } else { format!("{whole}.{part:00$}", digits as usize) }
    }
}

impl FromStr for Currency {
    type Err = UnknownCurrency;

    fn from_str(text: &str) -> Result<Self, UnknownCurrency> {
        let code = text.trim().to_ascii_uppercase();
        iso_currency::Currency::from_code(&code).map(Self).ok_or(UnknownCurrency)
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Currency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Currency {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(de::Error::custom)
    }
}

/// An amount of money.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Price {
    /// In the currency's minor unit: 1990 is 19.90 CNY, or 1,990 JPY.
    #[schema(example = 1990)]
    pub amount: i64,
    /// A code of ISO 4217.
    #[schema(value_type = String, example = "CNY")]
    pub currency: Currency,
}

impl Price {
    pub fn times(self, quantity: i32) -> Self {
        Self { amount: self.amount.saturating_mul(quantity.into()), ..self }
    }

    /// The amount as people and spreadsheets write it, such as 19.90.
    pub fn in_major_units(self) -> String {
        self.currency.in_major_units(self.amount.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_has_as_many_decimals_as_its_currency() {
        for (amount, currency, written) in [
            (1990, "cny", "19.90"),
            (5, "EUR", "0.05"),
            (1990, "JPY", "1990"),
            (1990, "KWD", "1.990"),
            // Payment providers count these in other units. docs/selling.md lists them.
            (1990, "CLP", "1990"),
            (1990, "ISK", "1990"),
            (1990, "CVE", "19.90"),
            (1990, "HUF", "19.90"),
            (1990, "COP", "19.90"),
        ] {
            assert_eq!(
                Price { amount, currency: currency.parse().unwrap() }.in_major_units(),
                written
            );
        }
    }

    #[test]
    fn only_a_code_of_iso_4217_is_a_currency() {
        for text in ["", "RMB", "¥", "CN", "CNYY", "156"] {
            assert_eq!(text.parse::<Currency>(), Err(UnknownCurrency), "{text:?}");
        }
    }

    #[test]
    fn javascript_reads_the_largest_order_exactly() {
        let dearest = Price { amount: MAX_AMOUNT, currency: "CNY".parse().unwrap() };
        let total = dearest.times(crate::MAX_QUANTITY as i32);
        assert_eq!(total.in_major_units(), "10000000000000.00");
        assert!(total.amount < 1 << 53);
    }
}
