//! The system under test: Postgres with a synchronous standby, Redis under Sentinel, three Kafka brokers,
//! two of each role, and a webhook.

use std::cell::{Cell, RefCell};
use std::fs;

use seckill_sandbox::{Disk, KafkaCluster, PostgresPair, RedisSentinel, Scratch};

use crate::clock;
use crate::endpoint::{Endpoint, SHORT_TIMEOUT};
use crate::fault::Fault;
use crate::support::{ALLOW_LOOPBACK, Api, Proxy, Role, Shop, repository};

pub const ROLES: [&str; 5] = ["api", "relay", "consumer", "reconciler", "notifier"];

/// One process's place. It has its own way to Postgres, so that a fault can hit it alone.
pub struct Seat {
    role: &'static str,
    pub proxy: Proxy,
    process: RefCell<Option<Role>>,
    is_working: Cell<bool>,
}

impl Seat {
    pub fn process(&self) -> Role {
        self.process.borrow().clone().unwrap()
    }

    /// Starts a new process, with `extra` variables.
    pub async fn fill(&self, shop: &Shop, extra: &[(&str, &str)]) {
        let own = [("SECKILL_DATABASE_URL", &*self.proxy.url), ALLOW_LOOPBACK, SHORT_TIMEOUT];
        let variables = [&own, extra].concat();
        let process = shop.start_with(self.role, &variables).await;
        self.process.replace(Some(process));
        self.reoccupy();
    }

    /// Returns the process, which the caller is about to put out of work.
    pub fn vacate(&self) -> Role {
        self.is_working.set(false);
        self.process()
    }

    pub fn reoccupy(&self) {
        self.is_working.set(true);
    }
}

/// Dropped by a failing test, it saves the logs of every process and server.
pub struct Cluster {
    pub seed: u64,
    seats: Vec<Seat>,
    pub shop: Shop,
    pub postgres: PostgresPair,
    pub redis: RedisSentinel,
    pub kafka: KafkaCluster,
    pub endpoint: Endpoint,
    /// One for each Postgres server, or why this machine cannot have them.
    pub disks: Result<Vec<Disk>, String>,
    _scratch: Scratch,
}

impl Cluster {
    pub async fn start(seed: u64) -> Self {
        let scratch = Scratch::new().unwrap();
        let dirs = ["postgres", "redis", "kafka"].map(|name| scratch.path().join(name));
        let disks = PostgresPair::FOLDERS.iter().map(|node| Disk::mount(&dirs[0].join(node)));
        let disks = disks.collect::<Result<_, _>>();
        let disks = disks.map_err(|error| format!("{:#}", anyhow::Error::from(error)));
        let (postgres, redis, kafka) = tokio::try_join!(
            PostgresPair::start(&dirs[0]),
            RedisSentinel::start(&dirs[1], None),
            KafkaCluster::start(&dirs[2])
        )
        .unwrap();
        let shop =
            Shop::on([postgres.settings(), redis.settings(), kafka.settings()].concat()).await;
        let mut seats = Vec::new();
        for role in ROLES.into_iter().flat_map(|role| [role; 2]) {
            let proxy = Proxy::before_all(postgres.nodes()).await;
            let seat =
                Seat { role, proxy, process: RefCell::default(), is_working: Cell::default() };
            seat.fill(&shop, &[]).await;
            seats.push(seat);
        }
        let endpoint = Endpoint::start(&shop, seed).await;
        Self { seed, seats, shop, postgres, redis, kafka, endpoint, disks, _scratch: scratch }
    }

    /// `side` is 0 or 1.
    pub fn seat(&self, role: &str, side: usize) -> &Seat {
        self.seats.iter().filter(|seat| seat.role == role).nth(side).unwrap()
    }

    pub fn api(&self, side: usize) -> Api {
        self.seat("api", side).process().api()
    }

    /// The api on `side`, or the other while that one is down.
    pub fn working_api(&self, side: usize) -> Api {
        self.api(if self.seat("api", side).is_working.get() { side } else { 1 - side })
    }

    /// Why this machine cannot stage `fault`, if it cannot.
    pub fn obstacle(&self, fault: Fault) -> Option<String> {
        match fault {
            Fault::FillDisk => {
                self.disks.as_ref().err().map(|error| format!("It needs root on Linux: {error}"))
            }
            Fault::SkewClock(_) if clock::library().is_none() => {
                Some("It needs Linux and libfaketime.".into())
            }
            _ => None,
        }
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
        let postgres = self.postgres.nodes().iter().map(|node| ("postgres", node.log_file()));
        let servers = postgres.chain(redis).chain(kafka);
        let saved = fs::create_dir_all(&folder).and_then(|()| {
            for (number, (name, log)) in servers.enumerate() {
                fs::copy(log, folder.join(format!("{name}-{number}.log")))?;
            }
            fs::write(folder.join("roles.log"), self.shop.logs())
        });
        eprintln!("Saving the logs in {}: {saved:?}", folder.display());
    }
}
