//! The journal: its entries, and their totals.

use utoipa_axum::{router::OpenApiRouter, routes};

use crate::App;

/// Declares the parameters of a route: the journal's filters, and the route's own. serde cannot flatten a
/// struct into one that refuses unknown fields.
macro_rules! with_filters {
    (struct $name:ident { $($own:tt)* }) => {
        #[derive(serde::Deserialize, utoipa::IntoParams)]
        #[serde(deny_unknown_fields)]
        #[into_params(parameter_in = Query)]
        pub(super) struct $name {
            /// Entries of this time or later. Write the + of an offset as %2B.
            #[param(value_type = Option<String>, format = DateTime)]
            from: Option<crate::input::Time>,
            /// Entries before this time.
            #[param(value_type = Option<String>, format = DateTime)]
            before: Option<crate::input::Time>,
            #[serde(rename = "type")]
            #[param(inline)]
            kind: Option<seckill_domain::journal::MovementKind>,
            /// The entries of a `test` voucher are found only with its id.
            #[param(value_type = Option<String>)]
            voucher_id: Option<seckill_domain::VoucherId>,
            #[param(value_type = Option<String>)]
            store: Option<seckill_domain::StoreId>,
            /// That of a payment, a refund or a redemption.
            #[param(value_type = Option<String>, min_length = 1, max_length = 255)]
            reference: Option<crate::input::Line<255>>,
            $($own)*
        }

        impl $name {
            fn search(&self) -> seckill_ledger::JournalSearch {
                seckill_ledger::JournalSearch {
                    from: self.from.map(|time| time.0),
                    before: self.before.map(|time| time.0),
                    kind: self.kind,
                    voucher: self.voucher_id.clone(),
                    store: self.store.clone(),
                    reference: self.reference.as_ref().map(|line| line.0.clone()),
                }
            }
        }
    };
}

mod entries;
mod totals;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(entries::list)).routes(routes!(totals::read))
}
