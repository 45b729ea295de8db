//! Looks whether a shop is fit for its next sale, and says what to mend. It changes nothing.
//!
//! A server that does not answer is a fault like any other, and the rest is still examined.

mod report;
mod roles;
mod sales;
mod servers;
mod webhooks;

use seckill_events::Kafka;
use seckill_ledger::{Ledger, SchemaState};
use seckill_stock::Stock;

pub use self::report::Report;

/// A sentence for each fault, or why the subject could not be examined.
type Faults<E = seckill_ledger::Error> = Result<Vec<String>, E>;

pub async fn examine(ledger: &Ledger, stock: &Stock, kafka: &Kafka) -> Report {
    let shop = async {
        let schema = match ledger.schema_state().await {
            Ok(schema) => schema,
            Err(error) => return (Err(error), None),
        };
        let postgres = servers::postgres(ledger, schema).await;
        if schema != SchemaState::Current {
            return (postgres, None);
        }
        let sale = async { tokio::join!(roles::examine(ledger), sales::examine(ledger)) };
        (postgres, Some(tokio::join!(sale, webhooks::examine(ledger, kafka))))
    };
    let ((postgres, shop), redis, topics) =
        tokio::join!(shop, stock.findings(), servers::kafka(kafka));
    let mut report = Report::default();
    report.add("Postgres", Some(postgres));
    report.add("Redis", Some(redis));
    report.add("Kafka", Some(topics));
    let (sale, webhooks) = shop.unzip();
    let (roles, sales) = sale.unzip();
    report.add("Roles", roles);
    report.add("Sales", sales);
    report.add("Webhooks", webhooks);
    report
}
