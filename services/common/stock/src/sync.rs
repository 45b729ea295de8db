//! Changes Redis's copy of a sale: runs `sync.lua`, lets holds go, or drops the copy.

use std::{ops::Range, sync::LazyLock};

use jiff::Timestamp;
use redis::Script;
use seckill_domain::{Attempt, History, OrderId, Quota, UserId, VoucherId, line::Claim};

use crate::{Error, Stock, buyer_field};

/// The most buyers in one update. Lua's `unpack` fails near 8,000 values.
pub const MAX_SYNCED_BUYERS: usize = 1_000;

static SYNC: LazyLock<Script> = LazyLock::new(|| Script::new(seckill_lua::SYNC));

/// What goes to Redis with a snapshot.
#[derive(Debug, Default)]
pub struct Update<'a> {
    /// Committed orders that the snapshot counts, and that are their buyer's first.
    pub buyers: Vec<(&'a UserId, OrderId)>,
    /// Buyers whose outcome is known, so that their holds can go.
    pub settled: Vec<&'a UserId>,
    /// Committed orders that replace an earlier one.
    pub rebuyers: Vec<(&'a UserId, Attempt)>,
    /// Those of `settled` who may hold more than one unit, with their quantity.
    pub settled_units: Vec<(&'a UserId, i32)>,
    /// Set when `buyers` is everyone with `start < seq <= end`.
    pub covers: Option<Range<i64>>,
    /// Drops the stored copy first, if it comes from this history.
    pub replaces: Option<History>,
}

impl<'a> Update<'a> {
    /// Notes that the outcome of a request for `quantity` units is known, and the buyer's latest order.
    pub fn settle(&mut self, user: &'a UserId, quantity: i32, latest: Option<Attempt>) {
        self.settled.push(user);
        self.settled_units.extend((quantity > 1).then_some((user, quantity)));
        match latest {
            Some(Attempt { order, number: 0, .. }) => self.buyers.push((user, order)),
            later => self.rebuyers.extend(later.map(|attempt| (user, attempt))),
        }
    }

    /// The names of the holds to release, as members of the sorted set. There is one for each unit.
    fn holds(&self) -> Vec<String> {
        let further = |&(user, quantity): &(&'a UserId, i32)| {
            (2..=quantity).map(move |unit| format!("{unit}{}", buyer_field(user)))
        };
        let first = self.settled.iter().copied().map(buyer_field);
        first.chain(self.settled_units.iter().flat_map(further)).collect()
    }
}

/// What Redis holds after a sync, which may be newer than what was sent, or from another history.
#[derive(Debug, Clone, Copy)]
pub struct Synced {
    pub version: i64,
    pub taken: i64,
    /// Redis knows every buyer whose seq is at or below this.
    pub cursor: i64,
    pub history: History,
    /// How many reservations its buyers account for, and the highest id among their orders.
    pub buyers: i64,
    pub newest_order: Option<OrderId>,
}

/// The refusal that `reserve.lua` gives while the line has a claim on the free units.
pub(crate) fn line_refusal(claim: Option<Claim>) -> &'static str {
    match claim {
        None => "",
        Some(Claim::Draw) => "draw_pending",
        Some(Claim::Entry) => "sold_out",
    }
}

impl Stock {
    /// Stores a committed snapshot, unless Redis has a newer one, and applies the update. If the
    /// copy in Redis comes from another [`History`], it gets neither the snapshot nor the buyers,
    /// and Redis stops trusting it.
    pub async fn sync(
        &self,
        voucher: &VoucherId,
        quota: &Quota,
        update: &Update<'_>,
    ) -> Result<Synced, Error> {
        let number = |value: Option<i64>| value.map(|value| value.to_string()).unwrap_or_default();
        let time = |time: Option<Timestamp>| number(time.map(Timestamp::as_microsecond));
        let mut call = SYNC.key(&self.keys(voucher));
        call.arg(quota.version).arg(quota.free).arg(quota.taken);
        call.arg(time(quota.starts_at)).arg(time(quota.ends_at)).arg(u8::from(quota.paused));
        let members = quota.limits.members.as_ref();
        call.arg(quota.limits.max_quantity).arg(quota.limits.max_rebuys);
        call.arg(members.map_or("", |members| &members.scope));
        call.arg(time(members.and_then(|members| members.until))).arg(quota.erasures);
        call.arg(quota.line.kind.as_str()).arg(line_refusal(quota.line.claim));
        call.arg(quota.history.0).arg(number(update.replaces.map(|history| history.0)));
        call.arg(number(update.covers.as_ref().map(|seqs| seqs.start)));
        call.arg(number(update.covers.as_ref().map(|seqs| seqs.end)));
        let later = update.rebuyers.iter().map(|(_, attempt)| attempt.order);
        let newest = update.buyers.iter().map(|(_, order)| *order).chain(later).max();
        call.arg(newest.map(|id| id.to_string()).unwrap_or_default());
        let holds = update.holds();
        call.arg(holds.len()).arg(update.buyers.len()).arg(holds);
        for (user, order) in &update.buyers {
            call.arg(buyer_field(user)).arg(order.to_string());
        }
        for (user, Attempt { order, number, rebuys }) in &update.rebuyers {
            call.arg(buyer_field(user)).arg(format!("{order} {number} {rebuys}"));
        }
        let run = async |mut redis| call.invoke_async(&mut redis).await;
        let (version, taken, cursor, history, buyers, newest): (_, _, _, _, _, String) =
            self.breaker.call("run sync.lua", run).await?;
        let (history, newest_order) = (History(history), newest.parse().ok());
        Ok(Synced { version, taken, cursor, history, buyers, newest_order })
    }

    /// Lets go of holds whose buyers certainly got nothing, sooner than their deadline would.
    pub async fn release(&self, voucher: &VoucherId, users: &[&UserId]) -> Result<(), Error> {
        self.release_units(voucher, &Update { settled: users.to_vec(), ..Update::default() }).await
    }

    /// The same for the buyers that `update` settles, whatever their quantity.
    pub async fn release_units(
        &self,
        voucher: &VoucherId,
        update: &Update<'_>,
    ) -> Result<(), Error> {
        let [_, holds] = self.keys(voucher);
        let mut command = redis::cmd("ZREM");
        command.arg(holds).arg(update.holds());
        self.breaker
            .call("release holds", async |mut redis| command.exec_async(&mut redis).await)
            .await
    }

    /// Drops the copy of a voucher that was deleted, or one of whose buyers was erased. After an
    /// erasure, `quota` is stored in its place, so that a delayed sync cannot bring the buyer back.
    pub async fn purge(&self, voucher: &VoucherId, quota: Option<&Quota>) -> Result<(), Error> {
        self.forget(voucher).await?;
        if let Some(quota) = quota {
            self.sync(voucher, quota, &Update::default()).await?;
        }
        Ok(())
    }

    /// Drops the copy, and says whether there was one. Buyers go to Postgres until it is rebuilt.
    pub async fn forget(&self, voucher: &VoucherId) -> Result<bool, Error> {
        let mut command = redis::cmd("UNLINK");
        command.arg(&self.keys(voucher)).arg(&self.earlier_keys(voucher));
        let run = async |mut redis| command.query_async::<u8>(&mut redis).await;
        Ok(self.breaker.call("drop a sale", run).await? > 0)
    }
}
