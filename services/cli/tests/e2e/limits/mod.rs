//! The limits across vouchers and accounts: `group` and `one_per`.

mod audit;
mod crowd;
mod groups;
mod model;
mod persons;

use serde_json::{Value, json};

use crate::support::{Answer, Api, Call, SECRET, sign};

/// `route` is `orders` or `entries`. The user's token has these further claims.
pub fn ask(api: &Api, voucher: &str, route: &str, user: &str, mut claims: Value) -> Call {
    claims["sub"] = user.into();
    claims["exp"] = (jiff::Timestamp::now().as_second() + 3_600).into();
    api.post(&format!("/v1/vouchers/{voucher}/{route}")).bearer(&sign(&claims, SECRET))
}

pub fn phone(number: &str) -> Value {
    json!({ "phone_number": number })
}

fn grant(api: &Api, voucher: &str, user: &str, replaces: Option<&str>) -> Call {
    let grant = json!({ "user_id": user, "reason": "Goodwill", "replaces": replaces });
    api.post(&format!("/v1/vouchers/{voucher}/grants")).by_admin().json(&grant)
}

/// `order` is the one that the refusal must name, if any.
#[track_caller]
fn expect_limit(answer: Answer, order: Option<&str>) -> Answer {
    let answer = answer.expect_problem(409, "limit_reached");
    assert_eq!(answer.body["order_id"].as_str(), order);
    answer
}
