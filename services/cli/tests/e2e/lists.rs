//! Paged lists and the CSV export.

use serde_json::{Value, json};

use crate::support::{Shop, buyers};

/// The ids of every page of an admin's list. `path` ends where a parameter can follow.
async fn walk(shop: &Shop, path: &str) -> Vec<String> {
    let (mut ids, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = shop.api().get(&format!("{path}limit=3{cursor}")).by_admin().await.expect(200);
        let items = page.body["items"].as_array().unwrap();
        assert!(items.len() <= 3);
        ids.extend(items.iter().map(|item| item["id"].as_str().unwrap().to_owned()));
        let Value::String(next) = &page.body["next_cursor"] else { return ids };
        cursor = format!("&cursor={next}");
    }
}

#[tokio::test]
async fn pages_give_every_row_once_and_filters_narrow_them() {
    let shop = Shop::open().await;
    let vouchers = ["a", "b", "c", "d", "e", "f"];
    for id in vouchers {
        shop.create_voucher_with(json!({ "id": id, "total": 10 })).await;
    }
    let mut orders = Vec::new();
    for (voucher, user) in
        ["a", "b"].iter().flat_map(|id| buyers(0..4).into_iter().map(move |user| (id, user)))
    {
        orders.push(shop.confirmed_order(voucher, &user).await);
    }
    shop.api().pay(&orders[5], "charge").await.expect(200);

    assert_eq!(walk(&shop, "/v1/vouchers?").await, vouchers);
    assert_eq!(walk(&shop, "/v1/orders?").await, orders);
    assert_eq!(walk(&shop, "/v1/vouchers/a/orders?").await, orders[..4]);
    assert_eq!(walk(&shop, "/v1/orders?voucher_id=b&").await, orders[4..]);
    assert_eq!(walk(&shop, "/v1/orders?status=paid&").await, orders[5..6]);
    assert_eq!(walk(&shop, "/v1/orders?user_id=buyer-1&").await, [&*orders[1], &*orders[5]]);

    let own = shop.api().get("/v1/orders").by("buyer-2").await.expect(200).body;
    let own: Vec<_> = own["items"].as_array().unwrap().iter().map(|order| &order["id"]).collect();
    assert_eq!(own, [&json!(orders[2]), &json!(orders[6])]);
    shop.api()
        .get("/v1/orders?user_id=buyer-1")
        .by("buyer-2")
        .await
        .expect_problem(403, "forbidden");
}

#[tokio::test]
async fn the_export_has_every_order_and_no_formula() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(5_000).await;
    let odd = [
        ("=1+1", "'=1+1"),
        (" @x", "' @x"),
        ("-2", "'-2"),
        ("a,\"b\";c", "a,\"b\";c"),
        ("王五", "王五"),
    ];
    for (user, _) in odd {
        shop.buy(&voucher, user).await.expect(202);
    }
    // More than one page of the stream.
    shop.rush(&voucher, &buyers(0..2_100)).await;

    let path = format!("/v1/vouchers/{voucher}/orders");
    let export = shop.api().get(&path).by_admin().header("accept", "text/csv").await.expect(200);
    assert_eq!(export.header("content-type"), "text/csv; charset=utf-8");
    let mut reader = csv::Reader::from_reader(export.text.as_bytes());
    assert_eq!(&reader.headers().unwrap()[2], "user_id");
    let users: Vec<String> = reader.records().map(|row| row.unwrap()[2].to_owned()).collect();
    assert_eq!(users[..odd.len()], odd.map(|(_, cell)| cell));
    assert_eq!(users.len(), 2_105);
    assert_eq!(users.iter().collect::<std::collections::HashSet<_>>().len(), 2_105);
}
