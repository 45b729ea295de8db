//! The bodies that create and edit a voucher.

use seckill_domain::{MAX_REBUYS, MAX_TOTAL, VoucherEdit, VoucherId, line::LineKind};
use serde::Deserialize;
use utoipa::ToSchema;

use super::values::{MetadataEdit, NewMembers, NewPrice};
use crate::input::{Line, LooseId, Quantity, Time, Whole, present};

type Name = Line<200>;
type SeedSource = Line<500>;
type Total = Whole<0, MAX_TOTAL>;
type Rebuys = Whole<0, MAX_REBUYS>;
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
    /// With `true`, nobody can buy until it is set to `false`.
    #[schema(default = false)]
    paused: Option<bool>,
    price: Option<NewPrice>,
    /// The shop's own values, which anyone can read: up to 50 keys of 40 characters, and 500 characters in each.
    #[schema(value_type = Option<BTreeMap<String, Option<String>>>, example = json!({"sku": "C-100"}))]
    metadata: Option<MetadataEdit>,
    /// The most units in one order.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 100, default = 1)]
    max_quantity: Option<Quantity>,
    /// How often a buyer may buy again after their order was cancelled, expired or refunded.
    #[schema(value_type = Option<i32>, minimum = 0, maximum = 100, default = 0)]
    max_rebuys: Option<Rebuys>,
    members: Option<NewMembers>,
    /// With `false`, only an admin finds it in the list. It still works by its id.
    #[schema(default = true)]
    listed: Option<bool>,
    /// The last moment for redemption.
    #[schema(value_type = Option<String>, format = DateTime)]
    redeem_until: Option<Time>,
    /// The default is `off`. A draw needs a `starts_at` in the future.
    line: Option<LineKind>,
    /// For a draw: names the public number that it will wait for, and how that is spelled.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 500)]
    seed_source: Option<SeedSource>,
}

impl NewVoucher {
    /// The id, and the terms as an edit of the defaults.
    pub(super) fn into_parts(self) -> (VoucherId, VoucherEdit) {
        let patch = VoucherPatch {
            id: None,
            name: Some(self.name),
            total: Some(self.total),
            starts_at: Some(self.starts_at),
            ends_at: Some(self.ends_at),
            pay_within_seconds: Some(self.pay_within_seconds),
            paused: self.paused,
            price: Some(self.price),
            metadata: Some(self.metadata),
            max_quantity: self.max_quantity,
            max_rebuys: self.max_rebuys,
            members: Some(self.members),
            listed: self.listed,
            redeem_until: Some(self.redeem_until),
            line: self.line,
            seed_source: Some(self.seed_source),
        };
        (self.id.map_or_else(VoucherId::generate, |id| id.0), patch.into_edit(None))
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
    /// The new total, not the units to add. It cannot go below the units that are live or written off.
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
    /// It applies to orders won from now on.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<NewPrice>)]
    price: Option<Option<NewPrice>>,
    /// It is merged into the present values. `null` removes a key, or all of them.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<BTreeMap<String, Option<String>>>)]
    metadata: Option<Option<MetadataEdit>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = i32, minimum = 1, maximum = 100)]
    max_quantity: Option<Quantity>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = i32, minimum = 0, maximum = 100)]
    max_rebuys: Option<Rebuys>,
    /// It is replaced as a whole.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<NewMembers>)]
    members: Option<Option<NewMembers>>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = bool)]
    listed: Option<bool>,
    /// It applies to every order, also to those that exist.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>, format = DateTime)]
    redeem_until: Option<Option<Time>>,
    /// Once a draw has a ticket, this, `seed_source` and `starts_at` are fixed.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = LineKind)]
    line: Option<LineKind>,
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Option<String>, min_length = 1, max_length = 500)]
    seed_source: Option<Option<SeedSource>>,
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
            price: self.price.map(|price| price.map(Into::into)),
            metadata: self.metadata.map(|metadata| metadata.map(Into::into)),
            max_quantity: self.max_quantity.map(|most| most.0 as i32),
            max_rebuys: self.max_rebuys.map(|most| most.0 as i32),
            members: self.members.map(|members| members.map(Into::into)),
            listed: self.listed,
            redeem_until: self.redeem_until.map(time),
            line: self.line,
            seed_source: self.seed_source.map(|source| source.map(|source| source.0)),
            if_revision_in,
        }
    }
}
