//! The events that other teams consume, before they are given their Kafka form.

use jiff::Timestamp;
use uuid::Uuid;

use crate::{Order, OrderStatus, TraceContext, UserId, Voucher, line::Entry, published};

/// The topics of a namespace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Orders,
    Vouchers,
    DeadLetters,
    Entries,
}

impl Topic {
    /// In the order of their declaration, so that `topic as usize` is an index into this array.
    pub const ALL: [Self; 4] = [Self::Orders, Self::Vouchers, Self::DeadLetters, Self::Entries];
    /// Those that the relay writes to.
    pub const OF_EVENTS: [Self; 3] = [Self::Orders, Self::Vouchers, Self::Entries];
}

/// What happened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// An order took this status.
    Order(OrderStatus),
    VoucherCreated,
    VoucherUpdated,
    SoldOut,
    BackInStock,
    OrderRedeemed,
    /// An order got more time, or its buyer was erased.
    OrderUpdated,
    VoucherDeleted,
    Drawn,
    EntryJoined,
    /// An entry left the line without an order.
    EntryLeft,
    /// An event type from a later release, which is passed on unchanged. Its name is in
    /// [`Event::unknown_type`].
    Unknown(Topic),
}

impl EventKind {
    pub fn all() -> impl Iterator<Item = Self> {
        let others = [
            Self::OrderRedeemed,
            Self::OrderUpdated,
            Self::VoucherCreated,
            Self::VoucherUpdated,
            Self::VoucherDeleted,
            Self::SoldOut,
            Self::BackInStock,
            Self::Drawn,
            Self::EntryJoined,
            Self::EntryLeft,
        ];
        OrderStatus::ALL.into_iter().map(Self::Order).chain(others)
    }

    /// The CloudEvents `type`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Order(OrderStatus::Reserved) => "seckill.order.reserved",
            Self::Order(OrderStatus::Confirmed) => "seckill.order.confirmed",
            Self::Order(OrderStatus::Paid) => "seckill.order.paid",
            Self::Order(OrderStatus::Cancelled) => "seckill.order.cancelled",
            Self::Order(OrderStatus::Expired) => "seckill.order.expired",
            Self::Order(OrderStatus::Refunded) => "seckill.order.refunded",
            Self::OrderRedeemed => "seckill.order.redeemed",
            Self::OrderUpdated => "seckill.order.updated",
            Self::VoucherDeleted => "seckill.voucher.deleted",
            Self::VoucherCreated => "seckill.voucher.created",
            Self::VoucherUpdated => "seckill.voucher.updated",
            Self::SoldOut => "seckill.voucher.sold_out",
            Self::BackInStock => "seckill.voucher.back_in_stock",
            Self::Drawn => "seckill.voucher.drawn",
            Self::EntryJoined => "seckill.entry.joined",
            Self::EntryLeft => "seckill.entry.left",
            Self::Unknown(_) => "unknown",
        }
    }

    /// The last word of the type, such as `paid`.
    pub fn short_name(self) -> &'static str {
        self.as_str().rsplit('.').next().unwrap_or_default()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|kind| kind.as_str() == name)
    }

    /// Like [`EventKind::named`], but an unknown name gives [`EventKind::Unknown`] if its prefix
    /// shows which topic it belongs to.
    pub fn of_stored(name: &str) -> Option<Self> {
        let topics = [
            ("seckill.order.", Topic::Orders),
            ("seckill.voucher.", Topic::Vouchers),
            ("seckill.entry.", Topic::Entries),
        ];
        let (_, topic) = topics.into_iter().find(|(prefix, _)| name.starts_with(prefix))?;
        Some(Self::named(name).unwrap_or(Self::Unknown(topic)))
    }

    pub fn topic(self) -> Topic {
        match self {
            Self::Order(_) | Self::OrderRedeemed | Self::OrderUpdated => Topic::Orders,
            Self::EntryJoined | Self::EntryLeft => Topic::Entries,
            Self::Unknown(topic) => topic,
            _ => Topic::Vouchers,
        }
    }
}

/// One change, ready for the outbox.
#[derive(Debug, Clone)]
pub struct Event {
    /// The same in every delivery, so that consumers can drop repeats.
    pub id: Uuid,
    pub kind: EventKind,
    /// The type's name, if the kind is [`EventKind::Unknown`].
    pub unknown_type: Option<String>,
    /// Names the order, the voucher or the entry. Events of one key are published in order.
    pub key: String,
    /// That order, voucher or entry as JSON.
    pub payload: String,
    pub time: Timestamp,
    pub trace: TraceContext,
    /// The member of staff who made the change. The outbox fills it in.
    pub staff: Option<UserId>,
}

impl Event {
    /// The CloudEvents `type`.
    pub fn type_name(&self) -> &str {
        self.unknown_type.as_deref().unwrap_or(self.kind.as_str())
    }

    /// Announces the status that `order` has just taken.
    pub fn of_order(order: &Order, trace: TraceContext) -> Self {
        let event = Self::about_order(EventKind::Order(order.status), order, trace);
        // A lost reservation is sent again and must keep its event id. So that id is the order's
        // id.
        if order.status == OrderStatus::Reserved { Self { id: order.id.0, ..event } } else { event }
    }

    pub fn about_order(kind: EventKind, order: &Order, trace: TraceContext) -> Self {
        let payload = published::order_payload(order);
        Self::new(kind, order.id.to_string(), payload, order.updated_at, trace)
    }

    pub fn of_voucher(kind: EventKind, voucher: &Voucher, trace: TraceContext) -> Self {
        let payload = published::voucher_payload(voucher);
        Self::new(kind, voucher.id.to_string(), payload, voucher.server_time, trace)
    }

    pub fn of_entry(
        kind: EventKind,
        entry: &published::Entry,
        time: Timestamp,
        trace: TraceContext,
    ) -> Self {
        let key = Entry::key(&entry.voucher_id, &entry.user_id);
        Self::new(kind, key, published::json(entry), time, trace)
    }

    #[deprecated = "use `Voucher::stock_news`"]
    pub fn of_stock(was_available: i64, voucher: &Voucher, trace: &TraceContext) -> Option<Self> {
        let kind = voucher.clone().stock_news(was_available)?;
        Some(Self::of_voucher(kind, voucher, trace.clone()))
    }

    fn new(
        kind: EventKind,
        key: String,
        payload: String,
        time: Timestamp,
        trace: TraceContext,
    ) -> Self {
        Self {
            id: Uuid::now_v7(),
            kind,
            unknown_type: None,
            key,
            payload,
            time,
            trace,
            staff: None,
        }
    }
}
