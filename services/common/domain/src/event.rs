//! The events that other teams consume, before they are given their Kafka form.

use jiff::Timestamp;
use strum::{EnumString, IntoStaticStr, VariantArray};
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

/// What happened. Its text is the CloudEvents `type`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
pub enum EventKind {
    #[strum(serialize = "seckill.order.reserved")]
    OrderReserved,
    #[strum(serialize = "seckill.order.confirmed")]
    OrderConfirmed,
    #[strum(serialize = "seckill.order.paid")]
    OrderPaid,
    #[strum(serialize = "seckill.order.cancelled")]
    OrderCancelled,
    #[strum(serialize = "seckill.order.expired")]
    OrderExpired,
    #[strum(serialize = "seckill.order.refunded")]
    OrderRefunded,
    #[strum(serialize = "seckill.order.redeemed")]
    OrderRedeemed,
    #[strum(serialize = "seckill.order.partly_refunded")]
    OrderPartlyRefunded,
    #[strum(serialize = "seckill.order.redemption_undone")]
    OrderRedemptionUndone,
    /// An order got more time or a new code, or its buyer was erased.
    #[strum(serialize = "seckill.order.updated")]
    OrderUpdated,
    #[strum(serialize = "seckill.voucher.created")]
    VoucherCreated,
    #[strum(serialize = "seckill.voucher.updated")]
    VoucherUpdated,
    #[strum(serialize = "seckill.voucher.deleted")]
    VoucherDeleted,
    #[strum(serialize = "seckill.voucher.cancelled")]
    VoucherCancelled,
    #[strum(serialize = "seckill.voucher.sold_out")]
    SoldOut,
    #[strum(serialize = "seckill.voucher.back_in_stock")]
    BackInStock,
    #[strum(serialize = "seckill.voucher.drawn")]
    Drawn,
    #[strum(serialize = "seckill.entry.joined")]
    EntryJoined,
    /// An entry left the line without an order.
    #[strum(serialize = "seckill.entry.left")]
    EntryLeft,
}

impl EventKind {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// An order took this status.
    pub fn of_status(status: OrderStatus) -> Self {
        match status {
            OrderStatus::Reserved => Self::OrderReserved,
            OrderStatus::Confirmed => Self::OrderConfirmed,
            OrderStatus::Paid => Self::OrderPaid,
            OrderStatus::Cancelled => Self::OrderCancelled,
            OrderStatus::Expired => Self::OrderExpired,
            OrderStatus::Refunded => Self::OrderRefunded,
        }
    }

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The last word of the type, such as `paid`.
    pub fn short_name(self) -> &'static str {
        self.as_str().rsplit('.').next().unwrap_or_default()
    }

    pub fn topic(self) -> Topic {
        use EventKind::*;
        match self {
            OrderReserved
            | OrderConfirmed
            | OrderPaid
            | OrderCancelled
            | OrderExpired
            | OrderRefunded
            | OrderPartlyRefunded
            | OrderRedeemed
            | OrderRedemptionUndone
            | OrderUpdated => Topic::Orders,
            VoucherCreated | VoucherUpdated | VoucherDeleted | VoucherCancelled | SoldOut
            | BackInStock | Drawn => Topic::Vouchers,
            EntryJoined | EntryLeft => Topic::Entries,
        }
    }
}

/// One change, ready for the outbox.
#[derive(Debug, Clone)]
pub struct Event {
    /// The same in every delivery, so that consumers can drop repeats.
    pub id: Uuid,
    pub kind: EventKind,
    /// Names the order, the voucher or the entry. Events of one key are published in order.
    pub key: String,
    /// That order, voucher or entry as JSON.
    pub payload: String,
    pub time: Timestamp,
    pub trace: TraceContext,
    /// The member of staff who made the change. The outbox fills in whoever its transaction acts as.
    pub staff: Option<UserId>,
    /// See [`crate::loss`]. The outbox fills it in.
    pub seal: Option<String>,
}

impl Event {
    pub fn of_order(kind: EventKind, order: &Order, trace: TraceContext) -> Self {
        let (key, payload) = (order.id.to_string(), published::json(order));
        let event = Self::new(kind, key, payload, order.updated_at, trace);
        // A lost reservation is sent again and must keep its event id. So that id is the order's id.
        if kind == EventKind::OrderReserved { Self { id: order.id.0, ..event } } else { event }
    }

    pub fn of_voucher(kind: EventKind, voucher: &Voucher, trace: TraceContext) -> Self {
        let (key, payload) = (voucher.id.to_string(), published::json(voucher));
        Self::new(kind, key, payload, voucher.server_time, trace)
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

    fn new(
        kind: EventKind,
        key: String,
        payload: String,
        time: Timestamp,
        trace: TraceContext,
    ) -> Self {
        Self { id: Uuid::now_v7(), kind, key, payload, time, trace, staff: None, seal: None }
    }
}
