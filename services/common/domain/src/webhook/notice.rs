//! An event as an endpoint gets it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use uuid::Uuid;

use super::WebhookId;
use crate::{Event, OrderId, Topic, TraceContext, UserId, VoucherId, published};

const SAMPLE_TYPE: &str = "seckill.webhook.test";

/// The buyer's id is kept apart from the rest of the data, so that an erasure can replace it in a
/// stored failure.
#[derive(Debug, Clone)]
pub struct Notice {
    pub id: Uuid,
    pub kind: String,
    pub time: Timestamp,
    /// A JSON object that has fields. `user_id` is not among them.
    pub fields: String,
    pub user: Option<UserId>,
    pub subject: Subject,
    pub trace: TraceContext,
}

/// What the user of a notice owns, by which it can be told whether they have been erased since.
#[derive(Debug, Clone, Default)]
pub struct Subject {
    pub order: Option<OrderId>,
    pub entry_of: Option<VoucherId>,
}

type Fields<'a> = BTreeMap<String, &'a RawValue>;

impl Notice {
    /// `None` for the event of a rehearsal, and for a value that seckill cannot have written.
    pub fn of(event: Event) -> Option<Self> {
        let mut fields: Fields = serde_json::from_str(&event.payload).ok()?;
        if field(&fields, "test") == Some(true) {
            return None;
        }
        let (user, topic) = (field(&fields, "user_id"), event.kind.topic());
        let subject = Subject {
            order: field(&fields, "id").filter(|_| topic == Topic::Orders),
            entry_of: field(&fields, "voucher_id").filter(|_| topic == Topic::Entries),
        };
        fields.remove("user_id");
        let fields = (!fields.is_empty()).then(|| published::json(&fields))?;
        let Event { id, kind, time, trace, .. } = event;
        Some(Self { id, kind: kind.as_str().into(), time, fields, user, subject, trace })
    }

    /// It has a type of its own, so that no receiver ships goods for it.
    pub fn sample(id: Uuid, webhook: WebhookId, time: Timestamp) -> Self {
        Self {
            id,
            kind: SAMPLE_TYPE.into(),
            time,
            fields: published::json(&serde_json::json!({ "webhook_id": webhook, "test": true })),
            user: None,
            subject: Subject::default(),
            trace: TraceContext::default(),
        }
    }

    /// The event's value.
    pub fn data(&self) -> String {
        match self.user.as_ref().zip(self.fields.strip_suffix('}')) {
            Some((user, open)) => format!(r#"{open},"user_id":{}}}"#, published::json(user)),
            None => self.fields.clone(),
        }
    }

    pub fn body(&self) -> String {
        let (kind, time, data) = (published::json(&self.kind), self.time, self.data());
        format!(r#"{{"type":{kind},"timestamp":"{time}","data":{data}}}"#)
    }
}

fn field<T: DeserializeOwned>(fields: &Fields, name: &str) -> Option<T> {
    serde_json::from_str(fields.get(name)?.get()).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{EventKind, Order};

    fn event() -> Event {
        let (voucher, user) = ("tea".parse().unwrap(), r#"王 "}\"#.parse().unwrap());
        let order = Order::reserved(OrderId::generate(), voucher, user, Timestamp::UNIX_EPOCH);
        Event::of_order(EventKind::OrderReserved, &order, TraceContext::default())
    }

    #[test]
    fn the_body_has_the_whole_value_and_the_stored_fields_have_no_user() {
        let event = event();
        let data: Value = serde_json::from_str(&event.payload).unwrap();
        let notice = Notice::of(event).unwrap();
        assert_eq!(
            serde_json::from_str::<Value>(&notice.body()).unwrap(),
            json!({ "type": "seckill.order.reserved", "timestamp": "1970-01-01T00:00:00Z", "data": data })
        );
        assert!(!notice.fields.contains('王') && notice.subject.order.is_some());
    }

    #[test]
    fn a_rehearsal_and_a_value_that_is_no_object_make_no_notice() {
        for payload in [r#"{"id": 1, "test": true}"#, r#"{"user_id": "ann"}"#, "[1]", "{", ""] {
            assert!(
                Notice::of(Event { payload: payload.into(), ..event() }).is_none(),
                "{payload}"
            );
        }
    }
}
