//! A file sets `group`, `one_per` and a draw by drand.

use serde_json::json;

use super::import::{import, save};
use crate::support::{Drand, Manner, Shop};

const FILE: &str = "id,name,total,line,starts_at,seed_source,Group,One per
s,Small,5,draw,2101-01-01T00:00Z,Drand,shoe,\"phone_number, email\"
l,Large,5,,,,shoe,(none)
";

#[tokio::test]
async fn the_limits_and_drand_are_imported_and_a_second_run_changes_nothing() {
    let drand = Drand::start(&[Manner::Down]).await;
    let shop = Shop::on(drand.settings()).await;
    let api = shop.start("api").await.api();
    save(&shop, FILE);
    import(&shop, &[]).await.expect_code(0).expect_text("2 created");
    let small = shop.voucher("s").await;
    assert_eq!(
        [&small["group"], &small["one_per"]],
        [&json!("shoe"), &json!(["phone_number", "email"])]
    );
    import(&shop, &[]).await.expect_code(0).expect_text("2 unchanged");

    save(&shop, "id,starts_at\ns,2101-01-01T00:01Z");
    import(&shop, &[]).await.expect_code(0).expect_text("1 changed");
    assert_eq!(Drand::round_of(&shop.voucher("s").await), Drand::round_of(&small) + 30);
    api.edit("s", json!({ "seed_source": "a lottery" })).await.expect(200);
    save(&shop, FILE);
    import(&shop, &[]).await.expect_code(0).expect_text("seed_source stays \"a lottery\"");

    save(&shop, "id,group\ns,shoe\nl,Shoe");
    import(&shop, &[])
        .await
        .expect_code(1)
        .expect_text("row 3, column group: Shoe is written shoe");

    save(&shop, "id,group,stores\ns,shoe,\"bund, Shoe\"\nl,shoe,\"airport, Bund\"");
    let refused = import(&shop, &[]).await.expect_code(1).expect_text("Found 1 fault");
    refused.expect_text("row 3, column stores: Bund is written bund in row 2");

    // Even an order that has died fixes the limits, and a dry run knows.
    let order = shop.buy("l", "ann").await.expect(202).field("id");
    api.step(&order, "cancel").by("ann").header("prefer", "wait=5").await.expect(200);
    save(&shop, format!("id,group,seed_source\nl,hat,\ns,hat,{}", Drand::source(5)));
    let refused = import(&shop, &["--dry-run"]).await.expect_code(1);
    refused.expect_text("l has an order or an entry").expect_text("chooses a round");
}
