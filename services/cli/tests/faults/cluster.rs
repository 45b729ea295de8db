//! The system under test: Postgres, Redis under Sentinel, three Kafka brokers, and two of each role.

use std::cell::RefCell;
use std::fs;

use seckill_sandbox::{KafkaCluster, Postgres, RedisSentinel, Scratch};

use crate::support::{Api, Proxy, Role, Shop, repository};

pub const ROLES: [&str; 4] = ["api", "relay", "consumer", "reconciler"];

/// One process's place. It has its own way to Postgres, so that a fault can hit it alone.
pub struct Seat {
    role: &'static str,
    pub proxy: Proxy,
    process: RefCell<Option<Role>>,
}

impl Seat {
    pub fn process(&self) -> Role {
        self.process.borrow().clone().unwrap()
    }

    pub async fn fill(&self, shop: &Shop) {
        let process =
            shop.start_with(self.role, &[("SECKILL_DATABASE_URL", &self.proxy.url)]).await;
        self.process.replace(Some(process));
    }
}

/// Dropped by a failing test, it saves the logs of every process and server.
pub struct Cluster {
    seed: u64,
    seats: Vec<Seat>,
    pub shop: Shop,
    pub postgres: Postgres,
    pub redis: RedisSentinel,
    pub kafka: KafkaCluster,
    _scratch: Scratch,
}

impl Cluster {
    pub async fn start(seed: u64) -> Self {
        let scratch = Scratch::new().unwrap();
        let dirs = ["postgres", "redis", "kafka"].map(|name| scratch.path().join(name));
        let (postgres, redis, kafka) = tokio::try_join!(
            Postgres::start(&dirs[0]),
            RedisSentinel::start(&dirs[1], None),
            KafkaCluster::start(&dirs[2])
        )
        .unwrap();
        let shop =
            Shop::on([postgres.settings(), redis.settings(), kafka.settings()].concat()).await;
        let mut seats = Vec::new();
        for role in ROLES.into_iter().flat_map(|role| [role; 2]) {
            let seat =
                Seat { role, proxy: Proxy::before(&postgres).await, process: RefCell::default() };
            seat.fill(&shop).await;
            seats.push(seat);
        }
        Self { seed, seats, shop, postgres, redis, kafka, _scratch: scratch }
    }

    /// `side` is 0 or 1.
    pub fn seat(&self, role: &str, side: usize) -> &Seat {
        self.seats.iter().filter(|seat| seat.role == role).nth(side).unwrap()
    }

    pub fn api(&self, side: usize) -> Api {
        self.seat("api", side).process().api()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        let folder = repository().join(format!("target/faults/seed-{}", self.seed));
        let redis = self
            .redis
            .nodes()
            .iter()
            .chain(self.redis.sentinels())
            .map(|it| ("redis", it.log_file()));
        let kafka = self.kafka.brokers().iter().map(|broker| ("kafka", broker.log_file()));
        let servers =
            [("postgres", self.postgres.log_file())].into_iter().chain(redis).chain(kafka);
        let saved = fs::create_dir_all(&folder).and_then(|()| {
            for (number, (name, log)) in servers.enumerate() {
                fs::copy(log, folder.join(format!("{name}-{number}.log")))?;
            }
            fs::write(folder.join("roles.log"), self.shop.logs())
        });
        eprintln!("Saving the logs in {}: {saved:?}", folder.display());
    }
}
