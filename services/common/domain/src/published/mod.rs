//! The shapes that leave seckill, in REST bodies and in events, and the only place that makes them.
//!
//! [`crate::Order`] and [`crate::Voucher`] hold what is stored, and are written as JSON only by way
//! of the types here. Each conversion names every field, so a new stored field does not compile
//! until someone has decided whether to publish it.
//!
//! The comments on the published types are the descriptions in the OpenAPI document.

mod entry;
mod order;
mod voucher;

use std::borrow::Cow;

use serde::Serialize;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, schema::Schema},
};

pub use entry::Entry;
pub use order::Order;
pub use voucher::Voucher;

/// The data of an order's event. It has the shape of the REST body.
pub(crate) fn order_payload(order: &crate::Order) -> String {
    json(&Order::from(order.clone()))
}

/// The data of a voucher's event. It has the shape of the REST body.
pub(crate) fn voucher_payload(voucher: &crate::Voucher) -> String {
    json(&Voucher::from(voucher.clone()))
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("published shapes hold only text, numbers and times")
}

/// This and `yes` are the defaults for fields that release 0.1 did not publish.
fn one() -> i32 {
    1
}

fn yes() -> bool {
    true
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_is_written_as_it_was_read() {
        let text = concat!(
            r#"{"id":"01900000-0000-7000-8000-000000000001","voucher_id":"coffee","#,
            r#""user_id":"alice","status":"paid","version":3,"created_at":"2026-01-01T00:00:01Z","#,
            r#""updated_at":"2026-01-01T00:00:02Z","confirmed_at":"2026-01-01T00:00:03Z","#,
            r#""pay_by":"2026-01-01T00:00:04Z","paid_at":"2026-01-01T00:00:05Z","#,
            r#""payment_reference":"charge-1","quantity":3,"#,
            r#""price":{"amount":1990,"currency":"CNY"},"#,
            r#""total_price":{"amount":5970,"currency":"CNY"},"redeemed":1,"source":"grant"}"#
        );
        let order: crate::Order = serde_json::from_str(text).unwrap();
        assert_eq!([json(&order), order_payload(&order)], [text; 2]);
    }

    #[test]
    fn an_order_of_release_0_1_is_a_purchase_of_one_unit_with_no_price() {
        let text = concat!(
            r#"{"id":"01900000-0000-7000-8000-000000000001","voucher_id":"coffee","#,
            r#""user_id":"alice","status":"reserved","version":1,"#,
            r#""created_at":"2026-01-01T00:00:01Z","updated_at":"2026-01-01T00:00:01Z"}"#
        );
        let order: crate::Order = serde_json::from_str(text).unwrap();
        let crate::Order { id, voucher_id, user_id, created_at, .. } = order.clone();
        assert_eq!(order, crate::Order::reserved(id, voucher_id, user_id, created_at));
    }

    #[test]
    fn a_voucher_keeps_its_counters_to_itself() {
        let text = concat!(
            r#"{"id":"coffee","name":"A free coffee","total":5,"available":2,"state":"open","#,
            r#""paused":false,"version":4,"created_at":"2026-01-01T00:00:01Z","#,
            r#""server_time":"2026-01-01T00:00:02Z","metadata":{"sku":"C-100"},"max_quantity":2,"#,
            r#""max_rebuys":1,"members":{"scope":"club:gold"},"listed":false,"written_off":1,"#,
            r#""line":"off"}"#
        );
        let read: crate::Voucher = serde_json::from_str(text).unwrap();
        let voucher = crate::Voucher { taken: 3, units_taken: 4, revision: 2, ..read };
        assert_eq!([json(&voucher), voucher_payload(&voucher)], [text; 2]);
    }
}
