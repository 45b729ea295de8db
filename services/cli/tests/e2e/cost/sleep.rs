//! A voucher that nobody wants costs nothing, and a buyer wakes it.

use seckill_sandbox::{Redis, Scratch};
use serde_json::json;

use super::meter::{calms_down, rows_read, scripts_run};
use crate::support::{Shop, buyers, until};

async fn end_sale(shop: &Shop, voucher: &str) {
    let now = shop.voucher(voucher).await["server_time"].take();
    shop.api().edit(voucher, json!({ "ends_at": now })).await.expect(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_quiet_ended_and_sold_out_vouchers_cost_no_periodic_work() {
    const OF_EACH_KIND: i64 = 500;
    let dir = Scratch::new().unwrap();
    let redis = Redis::start(dir.path(), &[]).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    shop.start("serve").await;
    for (id, total) in [("quiet", 5), ("ended", 5), ("sold-out", 1)] {
        shop.create_voucher_with(json!({ "id": id, "total": total })).await;
        shop.buy(id, "ann").patiently().await.expect(202);
    }
    end_sale(&shop, "ended").await;
    shop.execute(&format!(
        "CREATE TEMPORARY VIEW more AS
         SELECT kind || n AS id, total, ends_at
         FROM generate_series(1, {OF_EACH_KIND}) n,
              (VALUES ('quiet-', 5, NULL), ('ended-', 5, now()), ('sold-out-', 0, NULL))
                  AS kinds (kind, total, ends_at);
         INSERT INTO vouchers (id, name, total) SELECT id, id, total FROM more;
         INSERT INTO voucher_stock (voucher_id, stock) SELECT id, total FROM more;
         INSERT INTO quota (voucher_id, free, ends_at, paused) SELECT id, total, ends_at, false FROM more"
    ))
    .await;
    shop.settle().await;

    // The stock gauge reads three rows for each of 200 vouchers, however many there are, and up to
    // four times in a window. Looking at those of any one kind every 3 s would go beyond this.
    let few = 3 * 200 * 4 + 100;
    let tables = ["vouchers", "quota", "voucher_stock", "reservations", "orders"];
    tokio::join!(
        calms_down("rows read", few, async || rows_read(&shop, &tables).await),
        calms_down("Redis scripts", 0, async || scripts_run(&shop).await),
    );

    let bob_buys = async |voucher| shop.buy(voucher, "bob").patiently().await;
    bob_buys("ended").await.expect_problem(409, "ended");
    bob_buys("sold-out").await.expect_problem(409, "sold_out");
    let order = bob_buys("quiet").await.expect(202).field("id");
    shop.order_becomes(&order, "confirmed").await;
    shop.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_losers_are_kept_from_postgres_again_after_redis_loses_a_sleeping_sale() {
    let dir = Scratch::new().unwrap();
    let redis = Redis::start(dir.path(), &[]).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    let serve = shop.start("serve").await;
    let (voucher, crowd) = (shop.create_voucher(50).await, buyers(0..30));
    let winners = shop.rush(&voucher, &crowd).await.winners();
    end_sale(&shop, &voucher).await;
    shop.settle().await;
    calms_down("Redis scripts", 0, async || scripts_run(&shop).await).await;

    assert!(shop.flush_redis().await > 0);

    let sent_to_postgres =
        async || serve.metrics().await.sum("seckill_batch_size_sum", &[("stage", "writer")]);
    let losers = buyers(100..200);
    until("Redis answers a whole wave of losers", async || {
        let before = sent_to_postgres().await;
        assert_eq!(shop.rush(&voucher, &losers).await.count("ended"), losers.len());
        sent_to_postgres().await == before
    })
    .await;
    assert_eq!(shop.rush(&voucher, &crowd).await.winners(), winners);
}
