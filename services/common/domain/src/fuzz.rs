//! Mutated input for the parsers of ids, codes, cursors, secrets, rounds and events.

use std::{fmt::Debug, str::FromStr};

use jiff::Timestamp;
use seckill_fuzz::texts;
use serde_json::{Value, json};

use crate::{
    line::drand::{Chain, Round},
    loss::{SealKey, Told},
    redemption::{Code, RedemptionId},
    webhook::{Notice, Secret},
    *,
};

const ORDER: &str = "01a2ae9d-5e7f-75a9-8033-8b6fcf3a5d8a";
const QUICKNET: &str = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";

/// What is accepted is written in a form that reads as the same value.
fn reads_back<T: FromStr + ToString + PartialEq + Debug>(text: &str) -> bool {
    let Ok(value) = text.parse::<T>() else { return false };
    assert_eq!(value.to_string().parse().ok(), Some(value));
    true
}

fn event(payload: &str) -> Event {
    let (voucher, user) = ("tea".parse().unwrap(), "ann".parse().unwrap());
    let order = Order::reserved(ORDER.parse().unwrap(), voucher, user, Timestamp::UNIX_EPOCH);
    let event = Event::of_order(EventKind::OrderReserved, &order, TraceContext::default());
    if payload.is_empty() { event } else { Event { payload: payload.into(), ..event } }
}

#[test]
fn an_id_is_kept_as_it_is_and_is_safe_in_a_key_and_in_postgres() {
    texts(&["Double_11-2026", "ann", "王@shop.example"], |text| {
        if let Ok(voucher) = text.parse::<VoucherId>() {
            assert!(voucher.as_str() == text && text.is_ascii());
            assert!(!text.contains(['{', '}', ':', '/', '.', '%', ' ']));
        }
        let Ok(user) = text.parse::<UserId>() else { return false };
        assert!(user.as_str() == text && text.len() < 256 && !text.contains(['\0', '\n']));
        true
    });
}

#[test]
fn cursors_and_the_ids_of_redemptions_read_back() {
    let (cursor, redemption) = (format!("1798200678654950_{ORDER}_3.1"), format!("{ORDER}_4"));
    texts(&[&cursor, &redemption, "7.2"], |text| {
        reads_back::<journal::Cursor>(text)
            | reads_back::<RedemptionId>(text)
            | reads_back::<history::Place>(text)
    });
}

#[test]
fn a_code_has_exactly_the_letters_and_digits_that_were_typed() {
    texts(
        &["3467-9ACD-EFHJ-KMNP", " 3467 9acd\u{a0}EFHJ–KMNP\n", "３４６７－９ａｃｄ-RTVW-XYNP"],
        |text| {
            let Some(code) = Code::read(text) else { return false };
            let narrow = |c: char| if c.is_ascii() { u32::from(c) } else { u32::from(c) - 0xfee0 };
            let typed = text.chars().filter(|c| c.is_alphanumeric()).map(narrow);
            assert!(typed.map(|c| (c as u8).to_ascii_uppercase()).eq(code.expose().bytes()));
            assert_eq!(Code::read(&code.expose_in_groups()), Some(code));
            true
        },
    );
}

#[test]
fn a_webhooks_secret_has_one_spelling() {
    texts(&["whsec_C2FVsBQIhrscChlQIMV+b5sSYspob7oD", "whsec_AQ=="], |text| {
        text.parse::<Secret>().inspect(|secret| assert_eq!(secret.reveal(), text)).is_ok()
    });
}

#[test]
fn a_round_reads_back_and_is_the_first_one_a_minute_after_its_start() {
    texts(&[&format!("drand:{QUICKNET}:123")], |text| {
        let Some(round) = Round::named_by(text) else { return false };
        assert_eq!(Round::named_by(&round.to_string()), Some(round));
        if let Some(due) = Chain::default().due_at(round) {
            assert_eq!(Chain::default().round_for(due - jiff::SignedDuration::from_mins(1)), round);
        }
        true
    });
}

#[test]
fn only_the_true_signature_of_a_round_verifies() {
    let signature = "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486d591aa9d43765482\
                     e26cd02df835d3546d23c4b13e0dfc92";
    let round = Round::named_by(&format!("drand:{QUICKNET}:123")).unwrap();
    texts(&[signature], |text| {
        let is_good = Chain::default().verify(round, text).is_ok();
        assert_eq!(is_good, text.trim().eq_ignore_ascii_case(signature));
        is_good
    });
}

#[test]
fn any_chain_gives_a_round_that_is_due_after_the_start_and_none_passes_for_quicknet() {
    let key = "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c\
               8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb\
               5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a";
    let info = |hash: &str| {
        json!({ "hash": hash, "public_key": key, "period": 3, "genesis_time": 1_692_803_367,
                "schemeID": "bls-unchained-g1-rfc9380" })
        .to_string()
    };
    let start: Timestamp = "2026-11-11T00:00:00.5Z".parse().unwrap();
    texts(&[&info(QUICKNET), &info(&"ab".repeat(32))], |text| {
        let Ok(chain) = text.parse::<Chain>() else { return false };
        let round = chain.round_for(start);
        assert!(chain.due_at(round).unwrap().duration_since(start).as_secs() >= 60);
        assert_eq!(round.chain_hash() == QUICKNET, chain == Chain::default());
        true
    });
}

#[test]
fn a_webhook_gets_the_events_value_and_its_stored_fields_have_no_user() {
    texts(&[&event("").payload, r#"{ "user_id" : "王 \"}", "a": {"b": [1]} }"#], |payload| {
        let Some(notice) = Notice::of(event(payload)) else { return false };
        // serde_json cannot hold every number that JSON can.
        let Ok(mut value) = serde_json::from_str::<Value>(&event(payload).payload) else {
            return false;
        };
        if notice.user.is_none() {
            value.as_object_mut().unwrap().remove("user_id");
        }
        assert_eq!(serde_json::from_str::<Value>(&notice.body()).unwrap()["data"], value);
        assert!(serde_json::from_str::<Value>(&notice.fields).unwrap().get("user_id").is_none());
        true
    });
}

#[test]
fn a_seal_holds_for_no_other_history_or_value() {
    let (key, own) = (SealKey::new("ours"), event(""));
    let sealed = format!("{}|{}", key.seal(History(-7), &own), own.payload);
    texts(&[&sealed], |text| {
        let (seal, payload) = text.split_once('|').unwrap_or_default();
        let other = Event { seal: Some(seal.into()), payload: payload.into(), ..own.clone() };
        let history = key.sealed_in(&other);
        assert!(history.is_none() || history == Some(History(-7)) && payload == own.payload);
        Told::of(own.kind.as_str(), payload.as_bytes(), history).is_some()
    });
}

#[test]
fn no_exported_text_is_a_formula_or_a_number_that_a_spreadsheet_would_change() {
    texts(&["ann", "13800138000", "buyer-7", "0"], |text| {
        let cell = spreadsheet::as_text(text);
        assert_eq!(cell.strip_prefix('\'').unwrap_or(&cell), text);
        assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']));
        let number = cell.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        assert!(number.is_none_or(|number| number.to_string() == cell));
        cell == text
    });
}
