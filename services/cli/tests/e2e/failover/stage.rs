//! A shop on a Postgres primary with a synchronous standby.

use std::time::Duration;

use seckill_sandbox::{PostgresPair, Scratch};
use tokio::time::sleep;

use crate::support::{Answer, Call, Interruption, Shop, WaitingCommits, eventually, until};

pub struct Stage {
    pub shop: Shop,
    pub pair: PostgresPair,
    _scratch: Scratch,
}

impl Stage {
    /// Migrated, with no role running.
    pub async fn new() -> Self {
        let scratch = Scratch::new().unwrap();
        let pair = PostgresPair::start(scratch.path()).await.unwrap();
        Self { shop: Shop::on(pair.settings()).await, pair, _scratch: scratch }
    }

    /// With all roles running.
    pub async fn open() -> Self {
        let stage = Self::new().await;
        stage.shop.start("serve").await;
        stage
    }

    /// Cuts replication, sends `call`, and interrupts the commit of its write to `table`. The write is
    /// then visible on the primary and missing on the standby. Returns the answer to `call`.
    pub async fn interrupt(&self, call: Call, table: &str, how: Interruption) -> Answer {
        self.shop.settle().await;
        let mut waiting = WaitingCommits::on(self.pair.primary()).await;
        self.pair.cut_replication().await.unwrap();
        // `busy` means that nothing was written, so there is no commit to interrupt yet.
        let send = eventually("the request gets as far as its commit", async || {
            Some(Call(call.0.try_clone().unwrap()).await).filter(|answer| answer.kind() != "busy")
        });
        let interrupt = async {
            until("the commit waits for the standby", async || waiting.has_write_to(table).await)
                .await;
            waiting.interrupt(how).await;
        };
        tokio::join!(send, interrupt).0
    }

    /// Runs `work`, and meanwhile interrupts every further commit that waits, such as a barrier's. One
    /// restart is enough, since the roles could do nothing between many.
    pub async fn while_interrupting<T>(
        &self,
        how: Interruption,
        work: impl Future<Output = T>,
    ) -> T {
        if how == Interruption::Restart {
            return work.await;
        }
        let mut waiting = WaitingCommits::on(self.pair.primary()).await;
        let interrupt = async {
            loop {
                waiting.interrupt(how).await;
                sleep(Duration::from_millis(200)).await;
            }
        };
        tokio::select! {
            result = work => result,
            never = interrupt => never,
        }
    }

    /// Crashes the primary and promotes the standby.
    pub async fn fail_over(&self) {
        self.pair.crash_primary().await;
        self.pair.promote().await.unwrap();
    }

    /// Every value in the shop's Redis hashes, whatever their layout, as one text.
    pub async fn redis_contents(&self) -> String {
        let script = "local all = {} for _, key in ipairs(redis.call('KEYS', ARGV[1])) do \
            if redis.call('TYPE', key).ok == 'hash' then \
            all[#all + 1] = table.concat(redis.call('HVALS', key), ' ') end end \
            return table.concat(all, ' ')";
        let keys = format!("{}:*", self.shop.namespace);
        self.shop.redis_command(&["EVAL", script, "0", &keys]).await
    }
}
