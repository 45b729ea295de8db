//! The shapes that leave seckill, in REST bodies and in events, and the only place that makes them.
//!
//! [`crate::Order`] and [`crate::Voucher`] hold what is stored, and are written as JSON only by way
//! of the types here. So a stored field stays inside until someone decides to publish it.
//!
//! The comments on the published types are the descriptions in the OpenAPI document.

mod entry;
mod journal;
mod order;
mod voucher;

use std::borrow::Cow;

use serde::Serialize;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, schema::Schema},
};

pub use entry::Entry;
pub use journal::JournalEntry;
pub use order::Order;
pub use voucher::Voucher;

/// The data of an event. It has the shape of the REST body.
pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("published shapes hold only text, numbers and times")
}

/// Gives a stored type the schema of its published shape.
macro_rules! described_as {
    ($stored:ty, $published:ty) => {
        // This is the trait that utoipa's derive implements. With `PartialSchema` alone, a `Vec` or
        // an `Option` of the type would have no schema.
        impl utoipa::__dev::ComposeSchema for $stored {
            fn compose(_generics: Vec<RefOr<Schema>>) -> RefOr<Schema> {
                <$published>::schema()
            }
        }

        impl ToSchema for $stored {
            fn name() -> Cow<'static, str> {
                <$published>::name()
            }

            fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
                <$published>::schemas(schemas);
            }
        }
    };
}

described_as!(crate::Order, Order);
described_as!(crate::Voucher, Voucher);
