//! Changes Redis's copy of a sale: runs `sync.lua`, lets holds go, or drops the copy.

use std::{ops::Range, sync::LazyLock};

use futures_util::future::join_all;
use redis::Script;
use seckill_domain::{Attempt, History, OrderId, UserId, Voucher, VoucherId};

use crate::{Error, Stock, buyer_field};

/// The most buyers in one update. Lua's `unpack` fails near 8,000 values.
pub const MAX_SYNCED_BUYERS: usize = 1_000;

static SYNC: LazyLock<Script> = LazyLock::new(|| Script::new(seckill_lua::SYNC));

/// A buyer whose request has been decided, so that their holds can go.
#[derive(Debug, Clone, Copy)]
pub struct Outcome<'a> {
    pub user: &'a UserId,
    /// The units that they asked for.
    pub quantity: i32,
    /// Their latest order, which is committed and which the snapshot counts.
    pub latest: Option<Attempt>,
}

/// What goes to Redis with a snapshot.
#[derive(Debug, Default)]
pub struct Update<'a> {
    pub outcomes: Vec<Outcome<'a>>,
    /// Set when `outcomes` has everyone with `start < seq <= end`.
    pub covers: Option<Range<i64>>,
    /// Drops the stored copy first, if it comes from this history.
    pub replaces: Option<History>,
}

impl<'a> Update<'a> {
    pub fn settle(&mut self, user: &'a UserId, quantity: i32, latest: Option<Attempt>) {
        self.outcomes.push(Outcome { user, quantity, latest });
    }

    /// The names of the holds to release, as members of the sorted set. There is one for each unit.
    fn holds(&self) -> Vec<String> {
        let units = |&Outcome { user, quantity, .. }: &Outcome<'a>| {
            let further = (2..=quantity).map(move |unit| format!("{unit}{}", buyer_field(user)));
            [buyer_field(user)].into_iter().chain(further)
        };
        self.outcomes.iter().flat_map(units).collect()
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

impl Stock {
    /// Stores a committed snapshot, unless Redis has a newer one, and applies the update. If the
    /// copy in Redis comes from another [`History`], it gets neither the snapshot nor the buyers,
    /// and Redis stops trusting it.
    pub async fn sync(&self, voucher: &Voucher, update: &Update<'_>) -> Result<Synced, Error> {
        fn text(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        let (mut snapshot, holds) = (voucher.snapshot(), update.holds());
        snapshot.push(("read_at", voucher.server_time.as_microsecond().to_string()));
        let orders = update.outcomes.iter().filter_map(|it| Some((it.user, it.latest?)));
        let (first, later): (Vec<_>, Vec<_>) = orders.clone().partition(|it| it.1.number == 0);
        let (from, to) = update.covers.as_ref().map(|seqs| (seqs.start, seqs.end)).unzip();
        let mut call = SYNC.key(&self.keys(&voucher.id));
        call.arg(voucher.history.0).arg(text(update.replaces.map(|history| history.0)));
        call.arg(text(from)).arg(text(to)).arg(text(orders.map(|it| it.1.order).max()));
        call.arg(snapshot.len()).arg(holds.len()).arg(first.len()).arg(snapshot).arg(holds);
        for (user, attempt) in first {
            call.arg(buyer_field(user)).arg(attempt.order.to_string());
        }
        for (user, Attempt { order, number, rebuys }) in later {
            call.arg(buyer_field(user)).arg(format!("{order} {number} {rebuys}"));
        }
        let run = async |mut redis| call.invoke_async(&mut redis).await;
        let (version, taken, cursor, history, buyers, newest): (_, _, _, _, _, String) =
            self.breaker.call("run sync.lua", run).await?;
        let (history, newest_order) = (History(history), newest.parse().ok());
        Ok(Synced { version, taken, cursor, history, buyers, newest_order })
    }

    /// Syncs vouchers that have just changed and have no new buyers. It is best effort: the reconciler
    /// sends the same snapshots a moment later, and reports a Redis that is down.
    pub async fn announce(&self, vouchers: &[Voucher]) {
        let nothing = Update::default();
        join_all(vouchers.iter().map(|voucher| self.sync(voucher, &nothing))).await;
    }

    /// Lets go of holds whose buyers certainly got nothing, sooner than their deadline would.
    pub async fn release(&self, voucher: &VoucherId, update: &Update<'_>) -> Result<(), Error> {
        let [_, holds] = self.keys(voucher);
        let mut command = redis::cmd("ZREM");
        command.arg(holds).arg(update.holds());
        self.breaker
            .call("release holds", async |mut redis| command.exec_async(&mut redis).await)
            .await
    }

    /// Drops the copy of a voucher that was deleted, or one of whose buyers was erased. After an
    /// erasure, `now` is stored in its place, so that a delayed sync cannot bring the buyer back.
    pub async fn purge(&self, id: &VoucherId, now: Option<&Voucher>) -> Result<(), Error> {
        self.forget(&self.keys(id)).await?;
        if let Some(voucher) = now {
            self.sync(voucher, &Update::default()).await?;
        }
        Ok(())
    }

    /// Drops keys of one voucher, and says whether there were any. Its buyers go to Postgres until the
    /// copy is rebuilt.
    pub async fn forget(&self, keys: &[String]) -> Result<bool, Error> {
        let mut command = redis::cmd("UNLINK");
        command.arg(keys);
        let run = async |mut redis| command.query_async::<u8>(&mut redis).await;
        Ok(self.breaker.call("drop a sale", run).await? > 0)
    }
}
