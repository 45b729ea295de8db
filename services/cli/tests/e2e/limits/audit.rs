//! Each of the audit's checks of groups, persons and drand can fail.

use serde_json::json;

use super::{ask, phone};
use crate::line::steps::give_signature;
use crate::support::{Drand, Manner, Shop};

#[tokio::test]
async fn tampering_with_a_limit_or_a_round_is_found() {
    // In each case's group `$`, Ann has won the draw `$1`, in which Cat waits, and Bob has bought `$2`.
    let cases = [
        ("group_limit", "UPDATE reservations SET user_id = 'ann' WHERE voucher_id = '$2'"),
        ("group_limit", "DELETE FROM group_claims WHERE group_id = '$' AND user_id = 'ann'"),
        (
            "group_limit",
            "UPDATE persons SET hash = (SELECT hash FROM persons WHERE voucher_id = '$1' AND user_id = 'ann')
             WHERE voucher_id = '$2'",
        ),
        ("person_limit", "DELETE FROM persons WHERE voucher_id = '$1' AND user_id = 'ann'"),
        ("person_limit", "UPDATE persons SET user_id = 'ann' WHERE voucher_id = '$1' AND user_id = 'cat'"),
        ("drand", "UPDATE draws SET seed = 'mine' WHERE voucher_id = '$1'"),
        ("drand", "UPDATE draws SET signature = NULL WHERE voucher_id = '$1'"),
        ("drand", "UPDATE quota SET seed_source = seed_source || '0' WHERE voucher_id = '$1'"),
        ("drand", "UPDATE quota SET starts_at = '2101-01-01T00:00:30Z' WHERE voucher_id = '$1'"),
    ];
    let drand = Drand::start(&[Manner::Down]).await;
    let shop = Shop::on(drand.settings()).await;
    let serve = shop.start("serve").await;
    let (api, groups) = (serve.api(), (0..cases.len()).map(|number| format!("g{number}-")));
    for group in groups.clone() {
        let [draw, sale] = [1, 2].map(|number| format!("{group}{number}"));
        let mut terms =
            json!({ "id": sale, "total": 1, "group": group, "one_per": ["phone_number"] });
        shop.create_voucher_with(terms.clone()).await;
        (terms["id"], terms["seed_source"]) = (json!(draw), json!("drand"));
        shop.create_draw(terms).await;
        ask(&api, &sale, "orders", "bob", phone("2")).await.expect(202);
        ask(&api, &draw, "entries", "ann", phone("1")).await.expect(201);
        shop.start_draw(&draw).await;
        ask(&api, &draw, "entries", "cat", phone("3")).await.expect(201);
        let signature = Drand::signature(Drand::round_of(&shop.draw_record(&draw).await));
        give_signature(&api, &draw, &signature).await.expect(200);
    }
    shop.lines_rest().await;
    shop.settle().await;
    serve.stop().await;
    shop.audit().await;
    let unknown = shop.run_with(&["audit"], &[("SECKILL_DRAND_CHAIN", "")]).await;
    unknown.expect_code(0).expect_text("NOT CHECKED: the drand round of g0-1");

    for ((_, sql), group) in cases.iter().zip(groups.clone()) {
        shop.execute(&sql.replace('$', &group)).await;
    }
    let report = shop.run(&["audit", "--json"]).await.expect_code(1).json();
    for ((check, sql), group) in cases.iter().zip(groups) {
        let mut findings = report["broken"].as_array().unwrap().iter();
        let is_it =
            |it: &serde_json::Value| it["voucher"] == format!("{group}1") && it["check"] == *check;
        assert!(findings.any(is_it), "{sql}: {report:#}");
    }
    shop.run(&["audit", "--voucher", "g2-2"]).await.expect_code(1).expect_text("group_limit");
}
