//! Finance.

use serde_json::json;

use crate::stage::{SUPPORT, Stage};

#[tokio::test]
async fn the_totals_are_by_the_readers_day_and_by_store_and_voucher_and_agree_with_their_files() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    stage.coffee(json!({ "id": "ramen", "name": "Ramen", "price": { "amount": 980, "currency": "JPY" } })).await;
    let (order, code) = stage.paid_order("coffee", "ann", 3).await;
    stage.redeem(&code, "bund", 1).await.expect(201);
    let slip = stage.redeem(&code, "airport", 1).await.expect(201).field("id");
    stage.api().post(&format!("/v1/redemptions/{slip}/undo")).by_admin().await.expect(200);
    stage
        .api()
        .step(&order, "refund")
        .by_admin()
        .json(&json!({ "quantity": 1, "reference": "=back" }))
        .await
        .expect(200);
    stage.api().pay(&order, "twice").await.expect(409);
    let (late, _) = stage.paid_order("ramen", "bob", 2).await;
    // Both are of 1 March in UTC. In Shanghai, the second is after midnight.
    let at = format!(
        "CASE order_id WHEN '{late}' THEN '2025-03-01 16:00Z' ELSE '2025-03-01 15:59Z' END::timestamptz"
    );
    stage.execute(&format!("UPDATE order_history SET at = {at}")).await;

    let fay = stage.signed_in("fay", SUPPORT).await;
    fay.press("Books").await;
    fay.sees("Nothing was paid, refunded or used then.").await;
    fay.fill("First day", "2025-03-02").await;
    fay.fill("Last day", "2025-03-01").await;
    fay.press("Show").await;
    assert_eq!(fay.error("Last day").await, "The last day is before the first.");
    fay.fill("First day", "2025-03-01").await;
    fay.press("Show").await;
    fay.sees("Coffee 29.70 CNY 9.90 CNY 19.80 CNY 1 9.90 CNY").await;
    fay.sees("1 payment came that an order could not take").await;
    fay.lacks("JPY").await;

    fay.fill("Last day", "2025-03-02").await;
    fay.fill("A row for each", "Day and store").await;
    fay.press("Show").await;
    fay.sees("Takings 19.80 CNY 1,960 JPY").await;
    for row in [
        "1 Mar 2025 airport 0 0.00 CNY",
        "1 Mar 2025 bund 1 9.90 CNY",
        "2 Mar 2025 Not at a store 1,960 JPY 1,960 JPY",
    ] {
        fay.sees(row).await;
    }
    let totals = fay.download("Download as CSV").await.replace('"', "");
    let rows = [
        "\u{feff}Day,Store,Currency,Paid,Refunded,Takings,Used,Value used",
        "2025-03-01,,CNY,29.70,9.90,19.80,0,0",
        "2025-03-01,airport,CNY,0,0,0,0,0.00",
        "2025-03-01,bund,CNY,0,0,0,1,9.90",
        "2025-03-02,,JPY,1960,0,1960,0,0",
    ];
    assert_eq!(totals.lines().collect::<Vec<_>>(), rows);
    fay.go("books?from=2025-03-01&to=2025-03-02").await;
    fay.fill("Voucher", "Ramen").await;
    fay.press("Show").await;
    assert!(fay.download("Download as CSV").await.ends_with(
        "Value used\"\n\"Ramen\",\"ramen\",\"JPY\",\"1960\",\"0\",\"1960\",\"0\",\"0\"\n"
    ));
    fay.fill("Voucher", "All").await;
    fay.press("Show").await;

    fay.press("Journal").await;
    assert_eq!(fay.run("return document.querySelectorAll('tbody tr').length").await, 7);
    fay.fill("Type", "Refund").await;
    fay.press("Show").await;
    fay.sees("1 Mar 2025, 23:59:00 CST Refund Coffee 1 9.90 CNY =back the-admin").await;
    let journal = fay.download("Download as CSV").await;
    assert_eq!((journal.lines().count(), journal.contains("'=back")), (2, true), "{journal}");
}

#[tokio::test]
async fn a_long_list_has_pages_and_its_file_has_every_row() {
    let stage = Stage::open().await;
    stage.coffee(json!({ "total": 1_200 })).await;
    stage.rush("coffee", &crate::support::buyers(0..1_200)).await;
    let fay = stage.by_hand("fay", SUPPORT).await;
    let rows = |page: &str| {
        page.split("customer?id=")
            .skip(1)
            .map(|rest| rest.split('"').next().unwrap().into())
            .collect::<Vec<String>>()
    };
    let first = fay.get("sales/coffee/orders").await.expect(200).text;
    let next = first
        .split("href=\"./")
        .find(|link| link.contains(">Next page<"))
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    let (first, second) = (rows(&first), rows(&fay.get(next).await.expect(200).text));
    assert!(
        first.len() == 25 && second.len() == 25 && !first.iter().any(|user| second.contains(user))
    );

    assert_eq!(
        fay.get("orders.csv?voucher_id=coffee").await.expect(200).text.lines().count(),
        1_201
    );
    // Behind a proxy that speaks HTTP/1.0, only the length shows that the file is whole.
    let file = fay.get("orders.csv").header("via", "1.0 proxy").await.expect(200);
    assert_eq!(file.header("content-length"), file.text.len().to_string());
}
