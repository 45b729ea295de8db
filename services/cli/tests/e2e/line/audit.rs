//! Each of the audit's checks of the line can fail.

use serde_json::json;

use crate::support::Shop;

#[tokio::test]
async fn tampering_with_a_line_is_found() {
    let first = "(SELECT user_id FROM entry_states WHERE voucher_id = '$' AND rank = 1)";
    let swap = "UPDATE entries SET place = place + 10 WHERE voucher_id = '$' AND status = 'served'";
    let jump = "UPDATE reservations SET source = 'purchase' WHERE voucher_id = '$'";
    let unserve = format!(
        "UPDATE entries SET order_id = gen_random_uuid() WHERE voucher_id = '$' AND user_id = {first}"
    );
    let cases = [
        ("overtaken", swap),
        ("overtaken", jump),
        ("entry", &unserve),
        ("entry", "UPDATE entries SET status = 'waiting' WHERE voucher_id = '$'"),
        ("line_counters", "UPDATE quota SET waiting = '{1, 1}' WHERE voucher_id = '$'"),
        ("line_counters", "UPDATE entries SET ticket = 9 WHERE voucher_id = '$' AND ticket = 2"),
        ("line_forgotten", "UPDATE quota SET free = 1 WHERE voucher_id = '$'"),
        ("draw", "UPDATE draws SET secret = repeat('0', 64) WHERE voucher_id = '$'"),
        (
            "draw",
            "UPDATE draw_pages SET tickets = tickets[2:] || tickets[1] WHERE voucher_id = '$'",
        ),
        ("draw", "UPDATE draw_pages SET ranks = ranks[2:] || ranks[1] WHERE voucher_id = '$'"),
    ];
    let shop = Shop::migrated().await;
    let [.., reconciler] = shop.start_all(["api", "relay", "consumer", "reconciler"]).await;
    let mut vouchers = Vec::new();
    for _ in cases {
        let voucher = shop.create_draw(json!({ "total": 1 })).await;
        shop.queue(&voucher, &["ann", "bob", "cat"]).await;
        shop.start_draw(&voucher).await;
        vouchers.push(voucher);
    }
    let all = cases.len() as i64;
    crate::support::until("each has a winner", async || shop.count("orders").await == all).await;
    shop.settle().await;
    reconciler.stop().await;
    shop.audit().await;

    for ((_, sql), voucher) in cases.iter().zip(&vouchers) {
        shop.execute(&sql.replace('$', voucher)).await;
    }
    let report = shop.run(&["audit", "--json"]).await.expect_code(1).json();
    for ((check, sql), voucher) in cases.iter().zip(&vouchers) {
        let mut findings = report["broken"].as_array().unwrap().iter();
        assert!(
            findings.any(|it| it["voucher"] == *voucher && it["check"] == *check),
            "{sql}: {report:#}"
        );
    }
}
