//! The body that creates or edits a voucher. Each field checks its value, and goes to the term of its name.

use std::collections::BTreeMap;

use seckill_domain::{
    GroupId, MAX_REBUYS, MAX_TOTAL, VoucherEdit, VoucherId,
    line::{LineKind, drand::Chain},
};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::json;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use super::values::{ClaimNames, MetadataEdit, NewMembers, NewPrice, Stores};
use crate::{
    input::{Line, LooseId, Quantity, Time, Whole, parse},
    problem::Problem,
};

/// Up to a year.
type Seconds = Whole<1, 31_536_000>;

/// A voucher to put on sale.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewVoucher {
    /// An integer stands for its digits. A new voucher without an id gets one. It cannot be changed.
    #[schema(value_type = Option<String>, pattern = "^[A-Za-z0-9_-]{1,64}$", example = "coffee")]
    id: Option<LooseId<VoucherId>>,
    #[schema(value_type = String, min_length = 1, max_length = 200, example = "A free coffee")]
    name: Option<Line<200>>,
    /// All the units, and not those to add. It cannot go below the units that are live or written off.
    #[schema(value_type = i64, minimum = 0, maximum = 1_000_000_000, example = 100)]
    total: Option<Whole<0, MAX_TOTAL>>,
    /// Without it, the sale opens at once.
    #[schema(value_type = Option<String>, format = DateTime)]
    starts_at: Option<Time>,
    /// Without it, the sale has no end.
    #[schema(value_type = Option<String>, format = DateTime)]
    ends_at: Option<Time>,
    /// A voucher that gets a price above 0 gets 1,800, unless this is given. With `null`, unpaid orders never
    /// expire. An edit applies to orders confirmed from then on.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 31_536_000, example = 900)]
    pay_within_seconds: Option<Seconds>,
    /// The same for winners from the line, who may be asleep. A voucher that gets a price above 0 gets 86,400,
    /// unless one of the two is given. With `null`, `pay_within_seconds` applies.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 31_536_000, example = 86_400)]
    line_pay_within_seconds: Option<Seconds>,
    /// With `true`, nobody can buy until it is set to `false`.
    #[schema(default = false)]
    paused: Option<bool>,
    /// An edit applies to orders won from then on.
    price: Option<NewPrice>,
    /// The shop's own values, which anyone can read: up to 50 keys of 40 characters, and 500 characters in each.
    /// An edit is merged into them, and its `null` removes a key, or all of them.
    #[schema(value_type = Option<BTreeMap<String, Option<String>>>, example = json!({"sku": "C-100"}))]
    metadata: Option<MetadataEdit>,
    /// The most units in one order.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 100, default = 1)]
    max_quantity: Option<Quantity>,
    /// How often a buyer may buy again after their order was cancelled, expired or refunded.
    #[schema(value_type = Option<i32>, minimum = 0, maximum = 100, default = 0)]
    max_rebuys: Option<Whole<0, MAX_REBUYS>>,
    /// An edit replaces it as a whole.
    members: Option<NewMembers>,
    /// With `false`, only an admin finds it in the list. It still works by its id.
    #[schema(default = true)]
    listed: Option<bool>,
    /// The ids of the stores whose tills may redeem it. With `null`, any till may. An edit replaces the list, and applies to every order.
    #[schema(value_type = Option<Vec<String>>, min_items = 1, max_items = 1000, example = json!(["bund", "airport"]))]
    stores: Option<Stores>,
    /// The first moment for redemption. An edit applies to every order.
    #[schema(value_type = Option<String>, format = DateTime)]
    redeem_from: Option<Time>,
    /// The last moment for redemption. The sale ends then at the latest. An edit applies to every order, also to those that exist.
    #[schema(value_type = Option<String>, format = DateTime)]
    redeem_until: Option<Time>,
    /// A new voucher has `off`. A draw needs a `starts_at` in the future. Once a draw has a ticket, this,
    /// `seed_source` and `starts_at` are fixed.
    line: Option<LineKind>,
    /// For a draw: names the public number that it will wait for, and how that is spelled. With `drand`, the
    /// draw makes itself from the first round of that beacon that is due 60 s or more after `starts_at`.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 500)]
    seed_source: Option<Line<500>>,
    /// A buyer has at most one live order among the vouchers of a group. It is fixed once the voucher has an
    /// order or an entry, as is `one_per`.
    #[schema(value_type = Option<String>, pattern = "^[A-Za-z0-9_-]{1,64}$")]
    group: Option<LooseId<GroupId>>,
    /// Up to three claims of the buyer's token, such as `phone_number`. Two accounts that share the value of
    /// one are one person, and only the first of them may buy or enter.
    #[schema(value_type = Option<Vec<String>>, max_items = 3)]
    one_per: Option<ClaimNames>,
    /// With `true`, it is for a rehearsal: only an admin finds it, and its orders are listed only under its id.
    /// It cannot be changed.
    #[schema(default = false)]
    test: Option<bool>,
}

/// The id, if the body has one, and the values that it gives for terms.
pub(super) fn read(body: &str, chain: Chain) -> Result<(Option<VoucherId>, VoucherEdit), Problem> {
    let checked: NewVoucher = parse(body)?;
    let (mut values, given) = (json!(checked), parse::<BTreeMap<String, IgnoredAny>>(body)?);
    let terms = given.into_keys().filter(|name| name != "id");
    let values = terms.map(|name| (name.clone(), values[name].take())).collect();
    Ok((checked.id.map(|id| id.0), VoucherEdit { values, if_revision_in: None, chain }))
}

/// Describes an edit: the same fields, of which none is required or has a default.
pub(super) struct VoucherPatch;

impl ToSchema for VoucherPatch {}

impl PartialSchema for VoucherPatch {
    fn schema() -> RefOr<Schema> {
        let mut schema = NewVoucher::schema();
        if let RefOr::T(Schema::Object(patch)) = &mut schema {
            patch.description = Some("The fields to change. `null` clears an optional one.".into());
            patch.examples = vec![json!({ "total": 200 })];
            patch.required.clear();
            for field in patch.properties.values_mut() {
                if let RefOr::T(Schema::Object(field)) = field {
                    field.default = None;
                }
            }
        }
        schema
    }
}
