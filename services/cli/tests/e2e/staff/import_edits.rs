//! Last week's file is imported again, after its sales were changed through the api.

use serde_json::json;

use super::{
    import::{import, save},
    shop_with_api,
};

const FILE: &str = "id,name,total,price,currency,paused,ends_at,metadata.sku
paused,A,5,,,FALSE,,
ended,B,5,,,FALSE,2040-01-01T00:00Z,
cut,C,5,,,FALSE,(none),
restocked,D,5,19.90,EUR,FALSE,,D-1
";

#[tokio::test]
async fn edits_stay_and_are_named_unless_the_file_is_told_to_overwrite() {
    let shop = shop_with_api().await;
    save(&shop, FILE);
    import(&shop, &[]).await.expect_code(0);
    let (past, price) = ("2020-01-01T00:00:00Z", json!({ "amount": 2500, "currency": "EUR" }));
    for (id, edit) in [
        ("paused", json!({ "paused": true })),
        ("ended", json!({ "ends_at": past })),
        ("cut", json!({ "ends_at": past })),
        ("restocked", json!({ "total": 20, "price": price, "metadata": { "sku": null } })),
        ("restocked", json!({ "total": 50 })),
    ] {
        shop.api().edit(id, edit).await.expect(200);
    }

    save(&shop, FILE.replace(",D,", ",Dinner,"));
    let again = import(&shop, &[]).await.expect_code(0);
    assert_eq!(
        again.stdout,
        "change restocked (on sale now): name \"D\" -> \"Dinner\"\n0 created, 1 changed, 3 unchanged.\n"
    );
    again
        .expect_text("row 2: paused stays true, because ")
        .expect_text("row 3: ends_at stays 2020-01-01T00:00:00Z")
        .expect_text("--overwrite sets it to (none)")
        .expect_text("row 5: total stays 50")
        .expect_text("row 5: price stays 25.00 EUR")
        .expect_text("row 5: metadata.sku stays (none)");
    shop.buy("paused", "ann").await.expect_problem(409, "paused");
    shop.buy("ended", "ann").await.expect_problem(409, "ended");

    // A value that the voucher never had is a decision, and so is taking one's own import back.
    for (total, change) in [(60, "total 50 -> 60"), (70, "total 60 -> 70"), (60, "total 70 -> 60")]
    {
        save(&shop, format!("id,total\nrestocked,{total}"));
        import(&shop, &[]).await.expect_code(0).expect_text(change);
    }

    save(&shop, FILE);
    import(&shop, &["--overwrite"]).await.expect_code(0).expect_text("4 changed");
    assert_eq!(shop.count("vouchers WHERE total = 5").await, 4);
    shop.buy("paused", "ann").await.expect(202);
}

#[tokio::test]
async fn a_deleted_voucher_comes_back_only_with_a_new_value_or_when_told_to() {
    let shop = shop_with_api().await;
    save(&shop, FILE);
    import(&shop, &[]).await.expect_code(0);
    for id in ["cut", "restocked"] {
        shop.api().delete(&format!("/v1/vouchers/{id}")).by_admin().await.expect(204);
    }
    let again = import(&shop, &[]).await.expect_code(0);
    again.expect_text("cut stays deleted").expect_text("restocked stays deleted");
    assert_eq!(shop.count("vouchers").await, 2);

    save(&shop, FILE.replace("19.90", "29.90"));
    import(&shop, &[])
        .await
        .expect_code(0)
        .expect_text("create restocked")
        .expect_text("1 created");
    import(&shop, &["--overwrite"]).await.expect_code(0).expect_text("create cut");
}

#[tokio::test]
async fn a_file_says_that_it_cannot_put_a_cancelled_voucher_back_on_sale() {
    let shop = super::shop_with_api().await;
    save(&shop, "id,name,total\ntea,Tea,5");
    import(&shop, &[]).await.expect_code(0).expect_text("1 created");
    crate::selling::steps::call_off(&shop.api(), "tea").await.expect(200);
    let again = import(&shop, &[]).await.expect_code(0);
    again.expect_text("1 unchanged").expect_text("row 2: tea stays cancelled");

    save(&shop, "id,name,total\ntea,Tea,50");
    let refused = import(&shop, &["--dry-run"]).await.expect_code(1);
    refused.expect_text("row 2, column total: tea is cancelled");

    save(&shop, "id,name,total,listed,metadata.why\ntea,No tea,5,FALSE,Flood");
    import(&shop, &[]).await.expect_code(0).expect_text("1 changed");
    assert_eq!(shop.voucher("tea").await["listed"], false);
}
