//! `seckill check`: opens the servers for the check, and prints its report.

use seckill_domain::Namespace;
use seckill_events::Kafka;
use seckill_ledger::Ledger;
use seckill_stock::Stock;

use crate::{exit::Verdict, output::say, servers::Servers};

pub async fn run(servers: &Servers, namespace: &Namespace) -> anyhow::Result<Verdict> {
    let kafka = Kafka::new(&servers.kafka, namespace)?;
    let stock = Stock::connect(&servers.redis, namespace).await?;
    // As a role would, so that a URL which leads only to a standby is a fault.
    let ledger = Ledger::new(&servers.postgres, namespace)?;
    let report = seckill_check::examine(&ledger, &stock, &kafka).await;
    say!("{report}")?;
    Ok(Verdict::good_if(report.faults() == 0))
}
