//! Runs `reserve.lua` and reads its replies.

use std::sync::LazyLock;

use jiff::Timestamp;
use redis::Script;
use seckill_domain::{
    OrderId, Refusal, Scopes, UserId, VoucherId, Wish, deadlines, line::LineKind,
};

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
    /// The units are held for the buyer, who goes on to Postgres.
    Go,
    Refused(Refusal),
    /// Too many of the free units are held by buyers whose outcome is still open.
    Contended,
}

impl Stock {
    /// Gives a verdict for each of up to [`MAX_BUYERS`] buyers, in their order. It also tells which
    /// line the voucher has, for the refusals to name.
    pub async fn reserve(
        &self,
        voucher: &VoucherId,
        requests: &[(&UserId, Wish, &Scopes)],
    ) -> Result<(Vec<Verdict>, LineKind), Error> {
        let operation = "run reserve.lua";
        let mut call = RESERVE.key(&self.keys(voucher));
        for limit in [deadlines::HOLD, deadlines::SNAPSHOT_TRUST] {
            call.arg(limit.as_micros() as u64);
        }
        call.arg(requests.len());
        for (user, ..) in requests {
            call.arg(buyer_field(user));
        }
        for (position, (_, wish, scopes)) in (1..).zip(requests) {
            if *wish != Wish::default() || !scopes.as_lines().is_empty() {
                let replaces = wish.replaces.map(|order| order.to_string()).unwrap_or_default();
                call.arg(position).arg(wish.quantity).arg(replaces).arg(scopes.as_lines());
            }
        }
        let run = async |mut redis| call.invoke_async::<Vec<String>>(&mut redis).await;
        let replies = self.breaker.call(operation, run).await?;
        let verdicts = replies.split_first_chunk().and_then(|(snapshot, replies)| {
            let verdicts: Option<_> =
                replies.iter().map(|reply| verdict(reply, snapshot)).collect();
            verdicts.zip(snapshot[3].parse().ok())
        });
        verdicts.ok_or(Error::Garbled { operation })
    }
}

fn verdict(reply: &str, [starts_at, free, max_quantity, _]: &[String; 4]) -> Option<Verdict> {
    Some(Verdict::Refused(match reply {
        "go" => return Some(Verdict::Go),
        "ask" => return Some(Verdict::AskPostgres),
        "contended" => return Some(Verdict::Contended),
        "sold_out" => Refusal::SoldOut,
        "not_enough_left" => Refusal::NotEnoughLeft { available: free.parse().ok()? },
        "members_only" => Refusal::MembersOnly,
        "draw_pending" => Refusal::DrawPending,
        "paused" => Refusal::Paused,
        "ended" => Refusal::Ended,
        "not_started" => Refusal::NotStarted {
            starts_at: Timestamp::from_microsecond(starts_at.parse().ok()?).ok()?,
        },
        "too_many" => Refusal::TooMany { max_quantity: max_quantity.parse().ok()? },
        order => return order.parse().ok().map(Verdict::AlreadyOrdered),
    }))
}
