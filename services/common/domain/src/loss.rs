//! The evidence that Postgres has lost commits: an event that was published, and that it does not have.
//!
//! Anyone may write to a topic, so an event is evidence only if it has a seal. That is an HMAC under a key
//! that Postgres keeps, and which therefore comes back with every backup and standby. Webhooks trust the same seal.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde::Deserialize;
use sha2::Sha256;

use crate::{Event, EventKind, History, OrderId, Price, Topic, UserId, VoucherId};

/// Half of the HMAC, which is plenty and keeps the messages small.
const SEAL_BYTES: usize = 16;

#[derive(Clone)]
pub struct SealKey(Hmac<Sha256>);

/// What a message says happened to an order, or to a voucher's terms.
#[derive(Debug, Clone)]
pub struct Told {
    pub kind: EventKind,
    pub voucher: VoucherId,
    pub order: Option<ToldOrder>,
    pub version: i64,
    pub at: Timestamp,
    /// The history that it was published from. `None` unless it has a true seal.
    pub sealed_in: Option<History>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct ToldOrder {
    pub id: OrderId,
    voucher_id: VoucherId,
    pub user_id: UserId,
    version: i64,
    updated_at: Timestamp,
    pub quantity: Option<i32>,
    pub total_price: Option<Price>,
    pub pay_by: Option<Timestamp>,
    pub payment_reference: Option<String>,
    pub redeemed: Option<i32>,
    pub refunded: Option<i32>,
    pub written_off: Option<i32>,
}

#[derive(Deserialize)]
struct ToldVoucher {
    id: VoucherId,
    version: i64,
    server_time: Timestamp,
}

/// The events whose changes Postgres keeps in a history.
fn is_evidence(kind: EventKind) -> bool {
    use EventKind::{VoucherCancelled, VoucherCreated, VoucherDeleted, VoucherUpdated};
    kind.topic() == Topic::Orders
        || matches!(kind, VoucherCreated | VoucherUpdated | VoucherDeleted | VoucherCancelled)
}

impl SealKey {
    pub fn new(secret: &str) -> Self {
        Self(Hmac::new_from_slice(secret.as_bytes()).expect("an HMAC takes any key"))
    }

    pub fn seal(&self, history: History, event: &Event) -> String {
        let mac = self.mac(history, event).finalize().into_bytes();
        format!("{:x}.{}", history.0.cast_unsigned(), hex::encode(&mac[..SEAL_BYTES]))
    }

    /// The history that the event was published from. `None` unless it has a true seal.
    pub fn sealed_in(&self, event: &Event) -> Option<History> {
        let (history, mac) = event.seal.as_ref()?.split_once('.')?;
        let history = History(u64::from_str_radix(history, 16).ok()?.cast_signed());
        let mac = hex::decode(mac).ok().filter(|mac| mac.len() == SEAL_BYTES)?;
        self.mac(history, event).verify_truncated_left(&mac).ok().map(|()| history)
    }

    /// It covers the id, so that a copy of an event cannot pass for another event.
    fn mac(&self, history: History, event: &Event) -> Hmac<Sha256> {
        (self.0.clone())
            .chain_update(history.0.to_be_bytes())
            .chain_update(event.id.as_bytes())
            .chain_update(event.time.as_nanosecond().to_be_bytes())
            .chain_update(event.kind.as_str())
            .chain_update(&event.payload)
    }
}

impl Told {
    /// `None` if the message is no such event.
    pub fn of(kind: &str, payload: &[u8], sealed_in: Option<History>) -> Option<Self> {
        let kind = kind.parse().ok().filter(|kind| is_evidence(*kind))?;
        let (voucher, version, at, order) = if kind.topic() == Topic::Orders {
            let order: ToldOrder = serde_json::from_slice(payload).ok()?;
            (order.voucher_id.clone(), order.version, order.updated_at, Some(order))
        } else {
            let ToldVoucher { id, version, server_time } = serde_json::from_slice(payload).ok()?;
            (id, version, server_time, None)
        };
        Some(Self { kind, voucher, order, version, at, sealed_in })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Order, TraceContext};

    #[test]
    fn a_seal_holds_only_for_its_own_key_and_event() {
        let (voucher, user) = ("tea".parse().unwrap(), "ann".parse().unwrap());
        let order = Order::reserved(OrderId::generate(), voucher, user, Timestamp::UNIX_EPOCH);
        let mut event = Event::of_order(EventKind::OrderPaid, &order, TraceContext::default());
        let key = SealKey::new("ours");
        let seal = key.seal(History(-7), &event);
        event.seal = Some(seal.clone());
        assert_eq!(key.sealed_in(&event), Some(History(-7)));
        assert_eq!(SealKey::new("theirs").sealed_in(&event), None);
        for changed in [
            Event { id: uuid::Uuid::nil(), ..event.clone() },
            Event { time: Timestamp::MAX, ..event.clone() },
            Event { kind: EventKind::OrderRefunded, ..event.clone() },
            Event { payload: "{}".into(), ..event.clone() },
            Event { seal: Some(seal[..seal.len() - 30].into()), ..event.clone() },
            Event { seal: None, ..event.clone() },
        ] {
            assert_eq!(key.sealed_in(&changed), None, "{changed:?}");
        }
    }
}
