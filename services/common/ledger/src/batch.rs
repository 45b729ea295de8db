//! The result of one transaction that serves many requests.

use seckill_domain::Voucher;

#[derive(Debug)]
pub struct Batch<T> {
    /// One for each request, in their order.
    pub answers: Vec<Answer<T>>,
    /// The vouchers whose quota it has changed, as committed.
    pub vouchers: Vec<Voucher>,
}

#[derive(Debug)]
pub enum Answer<T> {
    Decided(T),
    NotFound,
    /// Nothing was done, because its row is locked or is not to be trusted yet. Ask again shortly.
    Later,
}
