//! The rehearsal's options, and what each made-up buyer wants. That follows from the buyer's number.

use rust_decimal::{Decimal, prelude::ToPrimitive};
use seckill_domain::{Currency, MAX_AMOUNT, Price};

#[derive(Debug, Clone, clap::Args)]
pub struct Crowd {
    /// Distinct buyers. One in ten clicks three times
    #[arg(long, default_value_t = 20_000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    pub(super) buyers: u32,
    /// Units on sale
    #[arg(long, default_value_t = 1_000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000_000))]
    pub(super) units: u32,
    /// Requests under way at once
    #[arg(long, default_value_t = 256, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub(super) connections: u16,
    /// Buyers ask for 1 to N units, in equal shares
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100))]
    pub(super) max_quantity: u32,
    /// The price of a unit, such as "19.90 CNY"
    #[arg(long, value_name = "PRICE", value_parser = parse_price)]
    pub(super) price: Option<Price>,
    /// Sell to members only, who are this share of the buyers
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(1..=100))]
    pub(super) members: Option<u32>,
    /// After the sale, pay for each order, fetch its code and redeem it
    #[arg(long)]
    pub(super) redeem: bool,
    /// Buyers enter a draw in place of buying. It starts after this many seconds
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "10", value_parser = clap::value_parser!(u32).range(1..=3_600))]
    pub(super) draw: Option<u32>,
}

impl Crowd {
    /// Who clicks, in order. An eager buyer clicks twice at once, and again when the rush is over.
    pub(super) fn clicks(&self) -> impl Iterator<Item = u32> + use<> {
        let is_eager = |buyer: &u32| buyer.is_multiple_of(10);
        let first = (1..=self.buyers)
            .flat_map(move |buyer| std::iter::repeat_n(buyer, 1 + usize::from(is_eager(&buyer))));
        first.chain((1..=self.buyers).filter(is_eager))
    }

    pub(super) fn quantity_of(&self, buyer: u32) -> u32 {
        buyer % self.max_quantity + 1
    }

    /// Members are spread evenly over the crowd, within each quantity.
    pub(super) fn may_buy(&self, buyer: u32) -> bool {
        self.members.is_none_or(|percent| buyer / self.max_quantity * percent % 100 < percent)
    }

    pub(super) fn price_of(&self, units: u32) -> Option<Price> {
        self.price.map(|price| price.times(units as i32))
    }
}

fn parse_price(text: &str) -> Result<Price, String> {
    let expected = || "expected an amount and a currency, such as \"19.90 CNY\"".to_owned();
    let (major, currency) = text.split_at(text.find(char::is_alphabetic).ok_or_else(expected)?);
    let major = Decimal::from_str_exact(major.trim()).map_err(|_| expected())?;
    let currency = currency.parse::<Currency>().map_err(|error| error.to_string())?;
    let decimals = currency.exponent();
    if major.scale() > decimals {
        return Err(format!("{currency} has {decimals} decimals"));
    }
    let most = Price { amount: MAX_AMOUNT, currency }.in_major_units();
    let amount = major.checked_mul(10_i64.pow(decimals).into()).and_then(|minor| minor.to_i64());
    let amount = amount.filter(|amount| (0..=MAX_AMOUNT).contains(amount));
    Ok(Price { amount: amount.ok_or(format!("expected an amount from 0 to {most}"))?, currency })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_price_is_in_major_units_and_is_never_rounded() {
        for (text, amount) in
            [("19.90 CNY", 1990), ("19.9eur", 1990), ("980 JPY", 980), ("0 USD", 0)]
        {
            assert_eq!(parse_price(text).map(|price| price.amount), Ok(amount), "{text}");
        }
        for text in
            ["19.90", "CNY", "19,90 EUR", "1.000 EUR", "9.5 JPY", "-1 CNY", "1 RMB", "1e3 CNY"]
        {
            assert!(parse_price(text).is_err(), "{text}");
        }
    }
}
