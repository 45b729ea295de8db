//! The form of a message: CloudEvents 1.0 in binary mode, with the W3C trace headers.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rdkafka::message::{Header, Headers, Message, OwnedHeaders};
use seckill_domain::{Claim, Event, EventKind, OrderId, TraceContext, UserId, VoucherId};
use serde::Deserialize;

const SPEC_VERSION: &str = "1.0";
const ORDER_TYPES: &str = "seckill.order.";
const SEAL_HEADER: &str = "seckill_seal";
const RESERVED: EventKind = EventKind::OrderReserved;

/// What a message of the orders topic means to the consumer.
#[derive(Debug, Clone)]
pub enum Content {
    Reservation(Claim),
    /// A later step of an order, which is there for other teams.
    OtherEvent,
    Faulty(Fault),
}

/// Why a message is a dead letter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub reason: Reason,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Malformed,
    UnknownVersion,
    /// No reservation matches it.
    Unbacked,
    /// The consumer's stock guard refused it.
    OutOfStock,
}

impl Reason {
    pub const ALL: [Self; 4] =
        [Self::Malformed, Self::UnknownVersion, Self::Unbacked, Self::OutOfStock];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Malformed => "malformed",
            Self::UnknownVersion => "unknown_version",
            Self::Unbacked => "unbacked",
            Self::OutOfStock => "out_of_stock",
        }
    }

    pub fn because(self, detail: impl AsRef<str>) -> Fault {
        // The detail may quote the message, which can be large.
        Fault { reason: self, detail: detail.as_ref().chars().take(300).collect() }
    }
}

pub(crate) fn encode(event: &Event, source: &str) -> OwnedHeaders {
    let mut id = uuid::Uuid::encode_buffer();
    let staff = event.staff.as_ref().map(UserId::as_str);
    let headers = [
        ("ce_specversion", Some(SPEC_VERSION)),
        ("ce_id", Some(&*event.id.hyphenated().encode_lower(&mut id))),
        ("ce_source", Some(source)),
        ("ce_type", Some(event.kind.as_str())),
        ("ce_time", Some(&event.time.to_string())),
        // CloudEvents requires it beside the id. Staff and back ends alike are users of the shop's login.
        ("ce_authtype", staff.map(|_| "app_user")),
        ("ce_authid", staff),
        ("content-type", Some("application/json")),
        (SEAL_HEADER, event.seal.as_deref()),
        ("traceparent", Some(&event.trace.parent)),
        ("tracestate", event.trace.state.as_deref()),
    ];
    let present = headers.into_iter().filter(|(_, value)| value.is_some());
    present.fold(OwnedHeaders::new(), |all, (key, value)| all.insert(Header { key, value }))
}

/// A message's headers, as far as they can be read.
pub(crate) struct Envelope<'a>(pub(crate) Vec<Header<'a, &'a [u8]>>);

impl<'a> Envelope<'a> {
    pub(crate) fn of(message: &'a impl Message) -> Self {
        let Some(headers) = message.headers() else { return Self(Vec::new()) };
        // rdkafka panics on a name that is not UTF-8, and one such message would stop its partition
        // for good.
        let read = |index| catch_unwind(AssertUnwindSafe(|| headers.try_get(index))).ok()?;
        Self((0..headers.count()).filter_map(read).collect())
    }

    pub(crate) fn text(&self, name: &str) -> Option<&'a str> {
        std::str::from_utf8(self.0.iter().rfind(|header| header.key == name)?.value?).ok()
    }

    fn trace(&self) -> TraceContext {
        // The trace headers are stored in Postgres, where a NUL byte would fail the whole batch.
        let printable = |name| {
            self.text(name).filter(|text| text.len() <= 512 && !text.contains(char::is_control))
        };
        TraceContext {
            parent: printable("traceparent").unwrap_or_default().into(),
            state: printable("tracestate").map(Into::into),
        }
    }
}

/// The event that [`encode`] was given, without its staff. `None` for a message of another form.
/// Only its seal tells whether seckill wrote it.
pub(crate) fn event(message: &impl Message, envelope: &Envelope) -> Option<Event> {
    let text = |bytes| std::str::from_utf8(bytes).ok().map(str::to_owned);
    Some(Event {
        id: envelope.text("ce_id")?.parse().ok()?,
        kind: envelope.text("ce_type")?.parse().ok()?,
        key: text(message.key().unwrap_or_default())?,
        payload: text(message.payload()?)?,
        time: envelope.text("ce_time")?.parse().ok()?,
        trace: envelope.trace(),
        staff: None,
        seal: envelope.text(SEAL_HEADER).map(Into::into),
    })
}

pub(crate) fn decode(envelope: &Envelope, value: Option<&[u8]>) -> Content {
    reservation(envelope, value).unwrap_or_else(Content::Faulty)
}

/// All that the consumer takes from a message. The rest it reads from the reservation.
#[derive(Deserialize)]
struct Reserved {
    id: OrderId,
    voucher_id: VoucherId,
    user_id: UserId,
    version: i32,
}

fn reservation(envelope: &Envelope, value: Option<&[u8]>) -> Result<Content, Fault> {
    let required = |name| {
        envelope.text(name).ok_or_else(|| Reason::Malformed.because(format!("no {name} header")))
    };
    let (spec, kind) = (required("ce_specversion")?, required("ce_type")?);
    if spec != SPEC_VERSION {
        return Err(Reason::UnknownVersion.because(format!("ce_specversion is {spec:?}")));
    }
    match kind.strip_prefix(RESERVED.as_str()) {
        Some("") => {}
        Some(_) => return Err(Reason::UnknownVersion.because(format!("ce_type is {kind:?}"))),
        // A later release may add steps to an order's life.
        None if kind.starts_with(ORDER_TYPES) => return Ok(Content::OtherEvent),
        None => return Err(Reason::Malformed.because(format!("ce_type is {kind:?}"))),
    }
    let order: Reserved = serde_json::from_slice(value.unwrap_or_default())
        .map_err(|error| Reason::Malformed.because(format!("the value is no order: {error}")))?;
    if order.version != 1 {
        return Err(
            Reason::UnknownVersion.because(format!("a reservation has version {}", order.version))
        );
    }
    Ok(Content::Reservation(Claim {
        order: order.id,
        voucher: order.voucher_id,
        user: order.user_id,
        trace: envelope.trace(),
    }))
}
