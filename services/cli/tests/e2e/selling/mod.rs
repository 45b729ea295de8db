//! A real campaign: prices, several units, rebuys, members, payments, and redemption at the till.

mod audit;
mod batches;
mod big_sale;
mod codes;
mod crowds;
mod deadlines;
mod members;
mod payments;
mod prices;
mod quantities;
mod rebuys;
mod refunds;
pub mod steps;
mod stock_news;
mod strictness;
mod terms;
mod till;
