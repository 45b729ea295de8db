//! Runs `reserve.lua` and reads its replies.

use std::sync::LazyLock;

use jiff::Timestamp;
use redis::Script;
use seckill_domain::{OrderId, Refusal, UserId, VoucherId, deadlines};

use crate::{Error, Stock, buyer_field};

/// The most buyers in one call, which bounds how long the script keeps Redis from others.
pub const MAX_BUYERS: usize = 256;

static RESERVE: LazyLock<Script> = LazyLock::new(|| Script::new(seckill_lua::RESERVE));

/// What Redis makes of one buyer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    AlreadyOrdered(OrderId),
    /// Redis does not know enough to say.
    AskPostgres,
    /// A unit is held for the buyer, who goes on to Postgres.
    Go,
    Refused(Refusal),
    /// Every free unit is held by buyers whose outcome is still open.
    Contended,
}

impl Stock {
    /// Gives a verdict for each of up to [`MAX_BUYERS`] buyers, in their order.
    pub async fn reserve(
        &self,
        voucher: &VoucherId,
        users: impl Iterator<Item = &UserId>,
    ) -> Result<Vec<Verdict>, Error> {
        let operation = "run reserve.lua";
        let mut call = RESERVE.key(&self.keys(voucher));
        for limit in [deadlines::HOLD, deadlines::SNAPSHOT_TRUST] {
            call.arg(limit.as_micros() as u64);
        }
        for user in users {
            call.arg(buyer_field(user));
        }
        let run = async |mut redis| call.invoke_async::<Vec<String>>(&mut redis).await;
        let replies = self.breaker.call(operation, run).await?;
        let verdicts = replies.split_first().and_then(|(starts_at, replies)| {
            replies.iter().map(|reply| verdict(reply, starts_at)).collect()
        });
        verdicts.ok_or(Error::Garbled { operation })
    }
}

fn verdict(reply: &str, starts_at: &str) -> Option<Verdict> {
    Some(match reply {
        "go" => Verdict::Go,
        "ask" => Verdict::AskPostgres,
        "contended" => Verdict::Contended,
        "sold_out" => Verdict::Refused(Refusal::SoldOut),
        "paused" => Verdict::Refused(Refusal::Paused),
        "ended" => Verdict::Refused(Refusal::Ended),
        "not_started" => Verdict::Refused(Refusal::NotStarted { starts_at: micros(starts_at)? }),
        order => Verdict::AlreadyOrdered(order.parse().ok()?),
    })
}

pub(crate) fn micros(text: &str) -> Option<Timestamp> {
    Timestamp::from_microsecond(text.parse().ok()?).ok()
}
