//! Draws that a round of drand seeds.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::steps::{FUTURE, give_seed, give_signature, users_of};
use super::verify::{run_manuals_python, verify};
use crate::selling::steps::{expect_clean_audit, expect_invalid};
use crate::support::{Drand, Manner, Shop, buyers, until};

const MINUTE: SignedDuration = SignedDuration::from_mins(1);

/// Asserts that the round is the first that is due a minute or more after the start.
#[track_caller]
fn expect_round_for(round: i64, start: &str) {
    let earliest = start.parse::<Timestamp>().unwrap() + MINUTE;
    assert!(Drand::due_at(round - 1) < earliest && earliest <= Drand::due_at(round), "{round}");
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_a_draw_makes_itself_though_one_relay_is_down_and_one_lies() {
    let drand = Drand::start(&[Manner::Down, Manner::Lying, Manner::Down]).await;
    let shop = Shop::on(drand.settings()).await;
    let serve = shop.start("serve").await;
    let start = (Timestamp::now() + SignedDuration::from_secs(5)).to_string();
    let terms = json!({ "total": 2, "seed_source": "drand", "starts_at": start });
    let voucher = shop.create_draw(terms).await;
    let entries = shop.enter_all(&voucher, &buyers(0..12)).await;
    let round = Drand::round_of(&shop.voucher(&voucher).await);
    expect_round_for(round, &start);

    let wait = Timestamp::now().duration_until(Drand::due_at(round));
    tokio::time::sleep(wait.unsigned_abs()).await;
    let is_up = async || serve.metrics().await.sum("seckill_task_up", &[("task", "drand")]) == 1.0;
    until("the alert's condition holds", async || !is_up().await).await;
    assert!(drand.asked_at()[0] >= Drand::due_at(round), "a relay was asked too early");
    let (metrics, causes) =
        (serve.metrics().await, serve.ops().get("/readyz").await.expect(200).text);
    for (relay, outcome, cause) in [(0, "failed", "502"), (1, "false", "not that of round")] {
        let labels = [("relay", &*drand.addresses[relay]), ("outcome", outcome)];
        assert!(metrics.sum("seckill_drand_requests_total", &labels) > 0.0);
        assert!(causes.contains(cause), "{causes}");
    }
    assert!(metrics.sum("seckill_line_delay_seconds", &[("step", "draw")]) > 30.0);
    assert!(shop.draw_record(&voucher).await["seed"].is_null());
    shop.buy(&voucher, "script").await.expect_problem(409, "draw_pending");

    drand.set(2, Manner::Honest);
    let record = shop.drawn(&voucher).await;
    let signature = Drand::signature(round);
    assert_eq!(record["signature"], signature);
    assert_eq!(record["seed"], hex::encode(Sha256::digest(hex::decode(signature).unwrap())));
    shop.lines_rest().await;
    let line = shop.line(&voucher, 100).await;
    assert_eq!(shop.served_buyers(&voucher).await, users_of(&line[..2]));
    until("the alert's condition has passed", is_up).await;

    let url = format!("{}/v1/vouchers/{voucher}/draw", shop.api().url());
    let kept = entries[0]["commitment"].as_str().unwrap();
    let first = format!("rank 1: ticket {}\n", line[0]["ticket"]);
    let checked =
        verify(&shop, &[&url, "--commitment", kept, "--drand-chain", &Drand::info()]).await;
    checked.expect_code(0).expect_text(&first).expect_text(&format!("round {round} of the chain"));
    run_manuals_python(&shop, &record).await.expect_code(0).expect_text(&first);
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn no_request_lets_an_admin_choose_the_seed() {
    let drand = Drand::start(&[Manner::Honest]).await;
    let shop = Shop::on(drand.settings()).await;
    let api = shop.start("serve").await.api();
    let known = json!({ "name": "A", "total": 1, "line": "draw", "starts_at": FUTURE,
                        "seed_source": Drand::source(5).to_uppercase() });
    expect_invalid(api.post("/v1/vouchers").by_admin().json(&known).await, "seed_source");
    let voucher = shop.create_draw(json!({ "total": 1, "seed_source": " Drand" })).await;
    let before = shop.draw_record(&voucher).await;
    expect_round_for(Drand::round_of(&before), FUTURE);
    expect_invalid(
        api.edit(&voucher, json!({ "seed_source": Drand::source(5) })).await,
        "seed_source",
    );

    for lookalike in
        ["drand:quicknet".into(), format!("{}.", before["seed_source"].as_str().unwrap())]
    {
        expect_invalid(
            api.edit(&voucher, json!({ "seed_source": lookalike })).await,
            "seed_source",
        );
    }

    // The round follows the start, also if the edit repeats the old one.
    let later = "2102-01-01T00:00:00.5Z";
    let moved = json!({ "starts_at": later, "seed_source": before["seed_source"] });
    let round = Drand::round_of(&api.edit(&voucher, moved).await.expect(200).body);
    expect_round_for(round, later);
    assert_ne!(shop.draw_record(&voucher).await["commitment"], before["commitment"]);

    shop.enter_all(&voucher, &buyers(0..3)).await;
    api.edit(&voucher, json!({ "seed_source": "drand" })).await.expect(200);
    for edit in [
        json!({ "seed_source": null }),
        json!({ "seed_source": "a number of mine" }),
        json!({ "starts_at": FUTURE }),
        json!({ "line": "waitlist" }),
    ] {
        api.edit(&voucher, edit).await.expect_problem(409, "draw_committed");
    }
    let signature = Drand::signature(round);
    give_signature(&api, &voucher, &signature).await.expect_problem(409, "not_started");
    shop.start_draw(&voucher).await;
    give_seed(&api, &voucher, "mine").await.expect_problem(409, "draw_committed");
    for other in [Drand::signature(round - 1), "ab".repeat(48), "mine".into()] {
        expect_invalid(give_signature(&api, &voucher, &other).await, "signature");
    }
    let both = json!({ "seed": "mine", "signature": signature });
    let path = format!("/v1/vouchers/{voucher}/draw");
    expect_invalid(api.post(&path).by_admin().json(&both).await, "seed");
    assert!(shop.draw_record(&voucher).await["seed"].is_null());

    let record = give_signature(&api, &voucher, &signature.to_uppercase()).await.expect(200).body;
    assert_eq!(record["signature"], signature);
    assert_eq!(give_signature(&api, &voucher, &signature).await.expect(200).body, record);
    let by_hand = shop.create_draw(json!({ "total": 1, "seed_source": "a lottery" })).await;
    give_signature(&api, &by_hand, &signature).await.expect_problem(409, "draw_committed");
    // An earlier release may have stored the bare word.
    shop.execute(&format!("UPDATE quota SET seed_source = 'drand' WHERE voucher_id = '{by_hand}'"))
        .await;
    let picked = api.edit(&by_hand, json!({ "seed_source": "drand" })).await.expect(200).body;
    expect_round_for(Drand::round_of(&picked), FUTURE);
    let cancel = api.post(&format!("/v1/vouchers/{by_hand}/cancel")).by_admin();
    cancel.json(&json!({ "reason": "Called off" })).await.expect(200);
    let signature = Drand::signature(Drand::round_of(&picked));
    give_signature(&api, &by_hand, &signature).await.expect_problem(409, "ended");
    expect_clean_audit(&shop).await;
    assert_eq!(drand.asked_at(), []);
}

#[tokio::test]
async fn draw_verify_checks_the_committed_round_and_trusts_only_quicknet() {
    const QUICKNET: &str = "drand:52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";
    const ROUND_123: &str = "b75c69d0b72a5d906e854e808ba7e2accb1542ac355ae486d591aa9d43765482\
                             e26cd02df835d3546d23c4b13e0dfc92";
    let (shop, secret) = (Shop::unmigrated(Vec::new()).await, "5".repeat(64));
    let record = |source: &str, signature: &str| {
        json!({ "commitment": hex::encode(Sha256::digest(format!("{secret}:{source}"))),
                "seed_source": source, "tickets": 9, "secret": secret, "signature": signature,
                "seed": hex::encode(Sha256::digest(hex::decode(signature).unwrap())) })
    };
    let check = async |record: &serde_json::Value, more: &[&str]| {
        std::fs::write(shop.dir().join("draw.json"), record.to_string()).unwrap();
        verify(&shop, &[&["draw.json"], more].concat()).await
    };

    let real = record(&format!("{QUICKNET}:123"), ROUND_123);
    let checked = check(&real, &[]).await.expect_code(0);
    checked.expect_text("round 123 of quicknet").expect_text("before 2023-08-23T15:15:33Z");
    let mut next = record(&format!("{QUICKNET}:124"), ROUND_123);
    check(&next, &[]).await.expect_code(1).expect_text("not that of round 124");
    next["seed_source"] = real["seed_source"].clone();
    check(&next, &[]).await.expect_code(1).expect_text("do not give its commitment");
    for (field, value) in [("seed", json!("chosen")), ("signature", json!(null))] {
        let mut changed = real.clone();
        changed[field] = value;
        check(&changed, &[]).await.expect_code(1).expect_text("FALSE");
    }

    let (own, info) = (record(&Drand::source(123), &Drand::signature(123)), Drand::info());
    check(&own, &[]).await.expect_code(1).expect_text("not of quicknet");
    let variable = [("SECKILL_DRAND_CHAIN", info.as_str())];
    shop.run_with(&["draw", "verify", "draw.json"], &variable).await.expect_code(1);
    check(&own, &["--drand-chain", &info]).await.expect_code(0);
    check(&record(&format!("{QUICKNET}:123"), &Drand::signature(123)), &[]).await.expect_code(1);
}
