//! What the tests share. Start at [`Shop`].

#![allow(dead_code, unused_imports, reason = "each test program uses its own part of this")]

mod collector;
mod commits;
mod drand;
mod http;
mod kafka;
mod metrics;
mod nginx;
mod proof;
mod proxy;
mod receiver;
mod repository;
mod role;
mod rush;
mod servers;
mod shop;
mod sql_log;
mod stores;
mod tokens;
mod wait;

pub use self::collector::Collector;
pub use self::commits::{Interruption, WaitingCommits};
pub use self::drand::{Drand, Manner};
pub use self::http::{Answer, Api, Call};
pub use self::kafka::{Event, Topic};
pub use self::metrics::Metrics;
pub use self::nginx::{Nginx, Port};
pub use self::proxy::{Mishap, Proxy};
pub use self::receiver::{ALLOW_LOOPBACK, Delivery, Receiver, Webhook};
pub use self::repository::{examples_bin, installed, read_repository, repository};
pub use self::role::{Finished, Role};
pub use self::rush::{Answers, buyers};
pub use self::servers::shared_servers;
pub use self::shop::{Shop, binary};
pub use self::sql_log::statements_for_requests;
pub use self::stores::queue_events;
pub use self::tokens::{SECRET, sign, token};
pub use self::wait::{eventually, until, within};
