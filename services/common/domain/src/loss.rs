//! The evidence that Postgres has lost commits: an event that was published, and that it does not have.
//!
//! Anyone may write to a topic, so an event is evidence only if it has a seal. That is an HMAC under a key
//! that Postgres keeps, and which therefore comes back with every backup and standby.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde::Deserialize;
use sha2::Sha256;

use crate::{EventKind, History, OrderId, Price, Topic, UserId, VoucherId};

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
pub fn is_evidence(kind: EventKind) -> bool {
    use EventKind::{VoucherCancelled, VoucherCreated, VoucherDeleted, VoucherUpdated};
    kind.topic() == Topic::Orders
        || matches!(kind, VoucherCreated | VoucherUpdated | VoucherDeleted | VoucherCancelled)
}

impl SealKey {
    pub fn new(secret: &str) -> Self {
        Self(Hmac::new_from_slice(secret.as_bytes()).expect("an HMAC takes any key"))
    }

    pub fn seal(&self, history: History, kind: EventKind, payload: &[u8]) -> String {
        let mac = self.mac(history, kind, payload).finalize().into_bytes();
        format!("{:x}.{}", history.0.cast_unsigned(), hex::encode(&mac[..SEAL_BYTES]))
    }

    /// `None` if the message is no such event.
    pub fn open(&self, kind: &str, payload: &[u8], seal: Option<&str>) -> Option<Told> {
        let kind = kind.parse().ok().filter(|kind| is_evidence(*kind))?;
        let (voucher, version, at, order) = if kind.topic() == Topic::Orders {
            let order: ToldOrder = serde_json::from_slice(payload).ok()?;
            (order.voucher_id.clone(), order.version, order.updated_at, Some(order))
        } else {
            let ToldVoucher { id, version, server_time } = serde_json::from_slice(payload).ok()?;
            (id, version, server_time, None)
        };
        let sealed_in = seal.and_then(|seal| {
            let (history, mac) = seal.split_once('.')?;
            let history = History(u64::from_str_radix(history, 16).ok()?.cast_signed());
            let mac = hex::decode(mac).ok().filter(|mac| mac.len() == SEAL_BYTES)?;
            self.mac(history, kind, payload).verify_truncated_left(&mac).ok().map(|()| history)
        });
        Some(Told { kind, voucher, order, version, at, sealed_in })
    }

    fn mac(&self, history: History, kind: EventKind, payload: &[u8]) -> Hmac<Sha256> {
        let start = self.0.clone().chain_update(history.0.to_be_bytes());
        start.chain_update(kind.as_str()).chain_update(payload)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seal_holds_only_for_its_own_key_type_and_value() {
        let order = |version| {
            let (id, at) = (OrderId(uuid::Uuid::nil()), Timestamp::UNIX_EPOCH);
            let order = serde_json::json!({
                "id": id, "voucher_id": "tea", "user_id": "ann", "version": version, "updated_at": at
            });
            order.to_string().into_bytes()
        };
        let (key, paid) = (SealKey::new("ours"), "seckill.order.paid");
        let seal = key.seal(History(-7), EventKind::OrderPaid, &order(3));
        let sealed_in = |key: &SealKey, kind, version, seal| {
            key.open(kind, &order(version), Some(seal)).unwrap().sealed_in
        };
        assert_eq!(sealed_in(&key, paid, 3, &seal), Some(History(-7)));
        assert_eq!(sealed_in(&SealKey::new("theirs"), paid, 3, &seal), None);
        assert_eq!(sealed_in(&key, "seckill.order.refunded", 3, &seal), None);
        assert_eq!(sealed_in(&key, paid, 4, &seal), None);
        assert_eq!(sealed_in(&key, paid, 3, &seal[..seal.len() - 30]), None);
    }
}
