//! The values of a voucher's fields that are objects or lists.

use std::{
    collections::{BTreeMap, BTreeSet},
    str::FromStr,
};

use seckill_domain::{Currency, MAX_STORES, StoreId, limits::MAX_CLAIMS};
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use crate::{
    ClaimName,
    input::{Line, LooseId, MinorUnits, Time},
};

const MAX_VALUE_CHARACTERS: usize = 500;

/// The price of one unit. With an amount of 0, orders need no payment.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "an object like {\"amount\": 1990, \"currency\": \"CNY\"}"
)]
pub(super) struct NewPrice {
    /// In the currency's minor unit: 1990 is 19.90 CNY, or 1,990 JPY. A number with a decimal point is refused.
    #[schema(value_type = i64, minimum = 0, maximum = 10_000_000_000_000_i64, example = 1990)]
    amount: MinorUnits,
    /// A code of ISO 4217.
    #[schema(value_type = String, pattern = "^[A-Za-z]{3}$", example = "CNY")]
    currency: Currency,
}

/// Keeps a sale for the buyers whose token has a scope.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object like {\"scope\": \"club:gold\"}")]
pub(super) struct NewMembers {
    /// One scope, or one element of the token's array of scopes.
    #[schema(value_type = String, min_length = 1, max_length = 200, example = "club:gold")]
    #[serde(serialize_with = "trimmed")]
    scope: Line<200>,
    /// From then on anyone may buy.
    #[schema(value_type = Option<String>, format = DateTime)]
    until: Option<Time>,
}

fn trimmed<S: Serializer>(line: &Line<200>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(line.0.trim())
}

/// The claims of `one_per`.
#[derive(Deserialize, Serialize)]
#[serde(try_from = "Vec<Line<200>>")]
pub(super) struct ClaimNames(Vec<String>);

impl TryFrom<Vec<Line<200>>> for ClaimNames {
    type Error = String;

    fn try_from(given: Vec<Line<200>>) -> Result<Self, String> {
        if given.len() > MAX_CLAIMS {
            return Err(format!("expected up to {MAX_CLAIMS} claims"));
        }
        let mut names = Vec::new();
        for Line(name) in given {
            let Ok(name) = name.parse::<ClaimName>().map(|name| name.to_string()) else {
                return Err(
                    "expected the names of claims, such as [\"phone_number\", \"email\"]".into()
                );
            };
            if names.contains(&name) {
                return Err(format!("the claim {name} is named twice"));
            }
            names.push(name);
        }
        Ok(Self(names))
    }
}

/// Ids of stores. An integer stands for its digits.
#[derive(Deserialize, Serialize)]
#[serde(try_from = "Vec<LooseId<StoreId>>")]
pub(super) struct Stores(BTreeSet<StoreId>);

impl TryFrom<Vec<LooseId<StoreId>>> for Stores {
    type Error = String;

    fn try_from(ids: Vec<LooseId<StoreId>>) -> Result<Self, String> {
        match ids.len() {
            0 => {
                Err("no till could redeem it with an empty list; give null to allow every till"
                    .into())
            }
            1..=MAX_STORES => Ok(Self(ids.into_iter().map(|id| id.0).collect())),
            _ => Err(format!("expected up to {MAX_STORES} stores")),
        }
    }
}

/// Keys to set, and with `null`, keys to remove. An integer stands for its digits.
#[derive(Deserialize, Serialize)]
pub(super) struct MetadataEdit(BTreeMap<Line<40>, Option<LooseId<Value>>>);

#[derive(Serialize)]
struct Value(String);

impl FromStr for Value {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.chars().count() > MAX_VALUE_CHARACTERS {
            Err(format!("expected up to {MAX_VALUE_CHARACTERS} characters"))
        } else if text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t')) {
            Err("expected no control characters but line breaks and tabs".into())
        } else {
            Ok(Self(text.into()))
        }
    }
}
