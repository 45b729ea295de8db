//! The bodies that create and edit a voucher.

use seckill_domain::{MAX_TOTAL, VoucherEdit, VoucherId, VoucherTerms};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::input::{Line, LooseId, Time, Whole, present};

type Name = Line<200>;
type Total = Whole<0, MAX_TOTAL>;
/// Up to a year.
type Seconds = Whole<1, 31_536_000>;

/// A voucher to put on sale.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewVoucher {
    /// An integer stands for its digits. Without an id, one is made up.
    #[schema(value_type = Option<String>, pattern = "^[A-Za-z0-9_-]{1,64}$", example = "coffee")]
    id: Option<LooseId<VoucherId>>,
    #[schema(value_type = String, min_length = 1, max_length = 200, example = "A free coffee")]
    name: Name,
    #[schema(value_type = i64, minimum = 0, maximum = 1_000_000_000, example = 100)]
    total: Total,
    /// Without it, the sale opens at once.
    #[schema(value_type = Option<String>, format = DateTime)]
    starts_at: Option<Time>,
    /// Without it, the sale has no end.
    #[schema(value_type = Option<String>, format = DateTime)]
    ends_at: Option<Time>,
    /// Without it, unpaid orders never expire.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 31_536_000, example = 900)]
    pay_within_seconds: Option<Seconds>,
}

impl NewVoucher {
    pub(super) fn into_parts(self) -> (VoucherId, VoucherTerms) {
        let terms = VoucherTerms {
            name: self.name.0,
            total: self.total.0,
            starts_at: self.starts_at.map(|time| time.0),
            ends_at: self.ends_at.map(|time| time.0),
            pay_within_seconds: self.pay_within_seconds.map(|seconds| seconds.0 as i32),
            paused: false,
        };
        (self.id.map_or_else(VoucherId::generate, |id| id.0), terms)
    }
}

/// The fields to change. `null` clears an optional one.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(example = json!({"total": 200}))]
pub(super) struct VoucherPatch {
    /// It cannot be changed, so it must be the id in the path.
    #[schema(value_type = Option<String>)]
    pub(super) id: Option<LooseId<VoucherId>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = String, min_length = 1, max_length = 200)]
    name: Option<Name>,
    /// The new total, not the units to add. It cannot go below the live orders.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = i64, minimum = 0, maximum = 1_000_000_000)]
    total: Option<Total>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>, format = DateTime)]
    starts_at: Option<Option<Time>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>, format = DateTime)]
    ends_at: Option<Option<Time>>,
    /// It applies to orders confirmed from now on.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 31_536_000)]
    pay_within_seconds: Option<Option<Seconds>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = bool)]
    paused: Option<bool>,
}

impl VoucherPatch {
    pub(super) fn into_edit(self, if_revision_in: Option<Vec<i64>>) -> VoucherEdit {
        let time = |time: Option<Time>| time.map(|time| time.0);
        VoucherEdit {
            name: self.name.map(|name| name.0),
            total: self.total.map(|total| total.0),
            starts_at: self.starts_at.map(time),
            ends_at: self.ends_at.map(time),
            pay_within_seconds: self
                .pay_within_seconds
                .map(|within| within.map(|seconds| seconds.0 as i32)),
            paused: self.paused,
            if_revision_in,
        }
    }
}
