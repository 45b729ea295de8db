//! What keeps an operator out of trouble: refusals, checks, safe topics, and traces without people.

mod addresses;
mod check;
mod metrics;
mod privacy;
mod topics;
mod unfit_postgres;
