//! Webhooks. Every URL here leads to a listener on loopback that its own test has started.

mod addresses;
mod admin;
mod crashes;
mod delivery;
mod failures;
mod outages;
mod receivers;

use std::collections::BTreeSet;

use crate::support::{ALLOW_LOOPBACK, Receiver, Shop, Webhook, queue_events};

async fn migrated() -> Shop {
    Shop::on(vec![(ALLOW_LOOPBACK.0, ALLOW_LOOPBACK.1.into())]).await
}

async fn open() -> Shop {
    let shop = migrated().await;
    shop.start("serve").await;
    shop
}

async fn listen(shop: &Shop, types: &[&str]) -> (Receiver, Webhook) {
    let receiver = Receiver::start().await;
    let webhook = shop.add_webhook(&receiver.url, types).await;
    (receiver, webhook)
}

/// Has the relay publish events of made-up vouchers, which costs less than selling.
async fn publish(shop: &Shop, count: usize) {
    let keys = format!("SELECT gen_random_uuid()::text FROM generate_series(1, {count})");
    let payload = "json_build_object('id', key)::text";
    shop.execute(&queue_events("voucher.sold_out", &keys, payload, &[])).await;
}

/// The ids of all that [`publish`] has queued.
async fn published(shop: &Shop) -> BTreeSet<String> {
    shop.settle().await;
    let events = shop.topic("vouchers.v1").read().await;
    events.iter().map(|event| event.header("ce_id").to_owned()).collect()
}
