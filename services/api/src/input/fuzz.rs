//! Mutated headers, fields and bodies.

use axum::{extract::FromRequestParts, http::Request};
use futures_util::FutureExt;
use seckill_fuzz::{bytes, texts};
use serde_json::Value;

use super::*;

/// `None` if no header can have that value.
fn request(name: &str, value: &[u8]) -> Option<axum::http::request::Parts> {
    Some(Request::builder().header(name, value).body(()).ok()?.into_parts().0)
}

#[test]
fn a_wait_is_what_prefer_names_and_at_most_30_s() {
    bytes(&["wait=5", "respond-async, Wait = \"100\"; x=1"], |value| {
        let Some(mut parts) = request("prefer", value) else { return false };
        let Ok(Wait(wait)) = Wait::from_request_parts(&mut parts, &()).now_or_never().unwrap();
        let text = String::from_utf8_lossy(value).to_lowercase();
        let numbers =
            text.split_once("wait").unwrap_or_default().1.split(|c: char| !c.is_ascii_digit());
        let mut named = numbers.filter_map(|number| number.parse::<u64>().ok());
        assert!(wait.is_zero() || named.any(|seconds| seconds.min(30) == wait.as_secs()));
        !wait.is_zero()
    });
}

#[test]
fn csv_is_preferred_only_if_it_is_named_and_not_after_json_of_full_weight() {
    bytes(&["text/csv", "application/json;q=0.5, TEXT/CSV; q=0.9", "*/*, text/csv;q=1"], |value| {
        let wants_csv = |value: &[u8]| {
            request("accept", value).is_some_and(|parts| prefers(&parts.headers, "text/csv"))
        };
        let is_named = String::from_utf8_lossy(value).to_lowercase().contains("text/csv");
        assert!(is_named || !wants_csv(value));
        assert!(!wants_csv(&[b"application/json, ", value].concat()));
        wants_csv(value)
    });
}

#[test]
fn a_weight_has_a_name_in_either_case_and_is_at_most_1() {
    for value in ["text/csv;Q=0", "application/json, text/csv;q=31.9"] {
        assert!(!prefers(&request("accept", value.as_bytes()).unwrap().headers, "text/csv"));
    }
}

#[test]
fn if_match_lets_any_revision_pass_only_with_a_star() {
    bytes(&["\"7\"", "W/\"12\", \"13\""], |value| {
        let Some(parts) = request("if-match", value) else { return false };
        let revisions = if_match(&parts.headers);
        assert!(revisions.is_some() || value.contains(&b'*'));
        let text = String::from_utf8_lossy(value);
        assert!(revisions.iter().flatten().all(|it| text.contains(&it.unsigned_abs().to_string())));
        revisions.is_some_and(|revisions| !revisions.is_empty())
    });
}

#[test]
fn a_time_fits_postgres_and_reads_back() {
    texts(
        &["2026-11-11T00:00:00+08:00", "2026-11-11 20:00:00.123456789 UTC", "9999-12-29T00:00Z"],
        |text| {
            let Ok(Time(time)) = text.parse() else { return false };
            assert!(time.as_second() >= 0 && time.subsec_nanosecond() % 1_000 == 0);
            assert_eq!(time.to_string().parse::<Time>().unwrap().0, time);
            true
        },
    );
}

#[test]
fn a_number_keeps_its_value_and_an_amount_or_an_id_its_digits() {
    texts(&["100", "\"20\"", "1.0e2", "12345678901234567890123"], |text| {
        let bare = text.trim().trim_matches('"').trim();
        let whole = serde_json::from_str::<Whole<0, 1_000_000_000>>(text).ok();
        let amount = serde_json::from_str::<MinorUnits>(text).ok();
        let id = serde_json::from_str::<LooseId<String>>(text).ok();
        if !text.contains('\\') {
            assert!(whole.is_none_or(|Whole(value)| bare.parse() == Ok(value as f64)));
            assert!(amount.is_none_or(|MinorUnits(value)| value >= 0 && bare.parse() == Ok(value)));
            assert!(id.as_ref().is_none_or(|LooseId(id)| id.trim() == bare));
        }
        whole.is_some() || id.is_some()
    });
}

#[test]
fn a_new_voucher_is_refused_with_a_cause_or_has_nothing_that_postgres_cannot_store() {
    let samples = [
        r#"{"id":"tea","name":"Tea","total":5,"price":{"amount":1990,"currency":"CNY"},"max_quantity":2}"#,
        r#"{"name":"a","total":1,"line":"draw","seed_source":"drand","starts_at":"2100-01-01T00:00:00Z"}"#,
        r#"{"name":"a","total":1,"group":"g","one_per":["email"],"stores":["bund"],"metadata":{"k":"v"}}"#,
        r#"{"name":"a","total":1,"members":{"scope":"club:gold"},"redeem_until":"2100-01-01T00:00:00Z","pay_within_seconds":60}"#,
    ];
    fn has_nul(value: &Value) -> bool {
        match value {
            Value::String(text) => text.contains('\0'),
            Value::Array(all) => all.iter().any(has_nul),
            Value::Object(all) => all.iter().any(|(key, it)| key.contains('\0') || has_nul(it)),
            _ => false,
        }
    }
    texts(&samples, |text| {
        let Ok(body) = parse::<Value>(text) else { return false };
        let verdict = crate::check_new_voucher(&body);
        match &verdict {
            Ok(()) => {
                assert!(!has_nul(&body) && !body["name"].is_null() && !body["total"].is_null())
            }
            Err((_, cause)) => assert!(!cause.is_empty()),
        }
        verdict.is_ok()
    });
}
