//! What the tests share. Start at [`Shop`].

#![allow(dead_code, unused_imports)]

mod collector;
mod http;
mod kafka;
mod metrics;
mod role;
mod rush;
mod servers;
mod shop;
mod stores;
mod tokens;
mod wait;

pub use self::collector::Collector;
pub use self::http::{Answer, Api, Call};
pub use self::kafka::{Event, Topic};
pub use self::metrics::Metrics;
pub use self::role::{Finished, Role};
pub use self::rush::{Answers, buyers};
pub use self::servers::shared_servers;
pub use self::shop::Shop;
pub use self::tokens::{SECRET, sign, token};
pub use self::wait::{eventually, until, within};
