//! The shop's buyers, staff and tills. They work on several vouchers at a time, and note every answer.

mod calls;
mod codes;
mod entrants;
mod money;
mod shopper;
mod stalls;
mod switchers;
mod tills;

use std::cell::{Cell, RefCell};
use std::time::Instant;

use serde_json::json;

pub use self::codes::Ticket;
use self::stalls::{STALLS, Stall};
use self::tills::Till;
use crate::cluster::Cluster;
use crate::history::History;
use crate::probe::VOUCHER as PROBE;

/// An order that its buyer has heard of.
#[derive(Clone)]
struct Win {
    voucher: String,
    user: String,
    order: String,
}

pub struct Crowd<'a> {
    pub cluster: &'a Cluster,
    pub history: RefCell<History>,
    stalls: [RefCell<Stall>; STALLS],
    tills: RefCell<Vec<Till>>,
    names: Cell<u64>,
    dispersed: Cell<bool>,
}

impl<'a> Crowd<'a> {
    pub async fn gather(cluster: &'a Cluster) -> Self {
        cluster.shop.create_voucher_with(json!({ "id": PROBE, "total": 1_000_000 })).await;
        let (history, stalls, tills, names, dispersed) = Default::default();
        let crowd = Self { cluster, history, stalls, tills, names, dispersed };
        crowd.probe(0, Instant::now(), true).await;
        crowd.open_stores().await;
        crowd
    }

    /// No name is the start of another.
    pub fn new_name(&self) -> String {
        format!("n{:08}", self.names.replace(self.names.get() + 1))
    }

    pub fn disperse(&self) {
        self.dispersed.set(true);
    }
}
