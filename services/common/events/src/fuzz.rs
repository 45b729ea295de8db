//! Mutated messages, as a stranger might write them to a topic.

use rdkafka::{
    Timestamp,
    message::{Header, OwnedHeaders, OwnedMessage},
};
use seckill_fuzz::bytes;
use serde_json::Value;

use crate::cloud_event::{Content, Envelope, decode, encode, event};

/// The values of these headers, each on a line, and then the message's value.
const NAMES: [&str; 6] =
    ["ce_specversion", "ce_id", "ce_type", "ce_time", "seckill_seal", "traceparent"];
const SAMPLE: &str = r#"1.0
01a2ae9d-5e7f-75a9-8033-8b6fcf3a5d8a
seckill.order.reserved
2026-12-25T19:11:18.65495Z
7.00
00-315e6b9caee4206d79904879f925b9aa-0c3f4c574d2ff990-00
{"id":"01a2ae9d-5e7f-75a9-8033-8b6fcf3a5d8a","voucher_id":"tea","user_id":"ann","version":1}"#;

fn message(headers: OwnedHeaders, value: Option<&[u8]>) -> OwnedMessage {
    let value = value.map(Vec::from);
    OwnedMessage::new(value, None, "orders".into(), Timestamp::NotAvailable, 0, 0, Some(headers))
}

fn from_lines(input: &[u8]) -> (OwnedMessage, Option<&[u8]>) {
    let mut lines = input.splitn(NAMES.len() + 1, |byte| *byte == b'\n');
    let add = |all: OwnedHeaders, key| all.insert(Header { key, value: lines.next() });
    let headers = NAMES.into_iter().fold(OwnedHeaders::new(), add);
    let value = lines.next();
    (message(headers, value), value)
}

#[test]
fn a_reservation_is_what_the_message_says_and_a_dead_letters_reason_is_short() {
    bytes(&[SAMPLE], |input| {
        let (message, value) = from_lines(input);
        let envelope = Envelope::of(&message);
        match decode(&envelope, value) {
            Content::Reservation(claim) => {
                assert_eq!(envelope.text("ce_type"), Some("seckill.order.reserved"));
                assert!(!claim.trace.parent.contains('\0'));
                let Ok(order) = serde_json::from_slice::<Value>(value.unwrap()) else {
                    return false;
                };
                assert!(order["voucher_id"] == claim.voucher.as_str() && order["version"] == 1);
                assert!(order["user_id"] == claim.user.as_str());
                return true;
            }
            Content::Faulty(fault) => assert!(fault.detail.chars().count() <= 300),
            Content::OtherEvent => {
                assert_ne!(envelope.text("ce_type"), Some("seckill.order.reserved"))
            }
        }
        false
    });
}

#[test]
fn an_event_that_is_read_is_the_same_when_it_is_written_and_read_again() {
    bytes(&[SAMPLE], |input| {
        let (first, value) = from_lines(input);
        let Some(read) = event(&first, &Envelope::of(&first)) else { return false };
        let second = message(encode(&read, "/seckill"), value);
        assert_eq!(
            format!("{:?}", event(&second, &Envelope::of(&second)).unwrap()),
            format!("{read:?}")
        );
        true
    });
}
