//! Finds the code of an order, and the order of a code.

use std::time::Duration;

use seckill_domain::{OrderId, UserId, redemption};
use seckill_ledger::{CodeHolder, Ledger};

use crate::{
    auth::Guesses,
    lookup::Lookup,
    problem::{Code, Problem},
    workers::Workers,
};

pub(crate) struct Codes {
    of_orders: Lookup<OrderId, redemption::Code>,
    holders: Lookup<redemption::Code, CodeHolder>,
    guesses: Guesses<UserId>,
}

impl Codes {
    pub(crate) fn start(for_buyers: &Ledger, for_tills: &Ledger, workers: &mut Workers) -> Self {
        let codes = async |ledger: Ledger, ids: Vec<OrderId>| ledger.codes(&ids).await;
        let holders =
            async |ledger: Ledger, codes: Vec<redemption::Code>| ledger.code_holders(&codes).await;
        Self {
            of_orders: Lookup::start(
                workers,
                "read_codes",
                for_buyers.clone(),
                Duration::ZERO,
                codes,
            ),
            holders: Lookup::start(
                workers,
                "find_codes",
                for_tills.clone(),
                Duration::ZERO,
                holders,
            ),
            guesses: Guesses::new(),
        }
    }

    /// The order must be one that may have a code.
    pub(crate) async fn of(&self, order: OrderId) -> Result<redemption::Code, Code> {
        self.of_orders.get(order).await?.ok_or(Code::Internal)
    }

    /// A code that is malformed gets the same answer as one that no order has.
    pub(crate) async fn find(
        &self,
        caller: &UserId,
        typed: &str,
    ) -> Result<(redemption::Code, CodeHolder), Problem> {
        let find = async {
            let Some(code) = redemption::Code::read(typed) else { return Ok(None) };
            Ok(self.holders.get(code.clone()).await?.map(|holder| (code, holder)))
        };
        Ok(self.guesses.check(caller, find).await?.ok_or(Code::CodeNotFound)?)
    }
}
