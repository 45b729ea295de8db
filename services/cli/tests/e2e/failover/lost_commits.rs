//! When Postgres loses what was told, the shop halts before it sells a lost unit or takes a used code.

use std::{collections::BTreeSet, process::Command};

use seckill_sandbox::{Postgres, Scratch};
use serde_json::json;

use super::stage::Stage;
use crate::{
    halt::{halt_of, resume},
    selling::steps::{at_till, paid, redeem, refund},
    support::{Event, Role, Shop, buyers, token, until},
};

const TOTAL: usize = 30;

/// A sale that has sold ten units, of which two are paid for.
struct Sale {
    serve: Role,
    voucher: String,
    code: String,
    to_refund: String,
}

impl Sale {
    async fn open(shop: &Shop) -> Self {
        let serve = shop.start("serve").await;
        let voucher = shop.create_voucher(TOTAL as u64).await;
        let (_, code) = paid(shop, &voucher, "ann", 1).await;
        let (to_refund, _) = paid(shop, &voucher, "=bob", 1).await;
        assert_eq!(shop.rush(&voucher, &buyers(2..10)).await.winners().len(), 8);
        shop.settle().await;
        Self { serve, voucher, code, to_refund }
    }

    /// Does what Postgres is going to lose. Returns the orders that it has won.
    async fn go_on(&self, shop: &Shop) -> BTreeSet<String> {
        let api = shop.api();
        let won = shop.rush(&self.voucher, &buyers(10..TOTAL)).await.winners();
        assert_eq!(won.len(), 20);
        shop.settle().await;
        api.pay(won.values().next().unwrap(), "late-charge").patiently().await.expect(200);
        redeem(&api, &self.code, "receipt-1", None).patiently().await.expect(201);
        refund(&api, &self.to_refund, json!({ "restock": false })).patiently().await.expect(200);
        api.post("/v1/users/ann/erase").by_admin().patiently().await.expect(200);
        shop.settle().await;
        shop.redis_catches_up(&self.voucher).await;
        won.into_values().collect()
    }

    /// A buyer and a till have been trying since before Postgres came back, and never get through.
    async fn expect_halt(&self, shop: &Shop, loss: impl Future<Output = ()>) {
        let api = shop.api();
        let buying = until("the buyer hears of the halt", async || {
            let answer = api.buy(&self.voucher, "newcomer").await;
            assert!(answer.status >= 400, "a lost unit was sold");
            answer.kind() == "paused"
        });
        let redeeming = until("the till hears of the halt", async || {
            let answer = redeem(&api, &self.code, "receipt-2", None).await;
            assert!(answer.status >= 400, "a used code was taken");
            answer.kind() == "halted"
        });
        tokio::join!(loss, buying, redeeming);
        let halt = halt_of(shop).await;
        assert_eq!(json!([halt["halted"], halt["tills"], halt["by"]]), json!([true, true, null]));
        let cover = api.put("/v1/halt").by_admin().json(&json!({ "reason": "Maintenance" }));
        let covered = cover.patiently().await.expect(200).body;
        assert!(covered["by"].is_null() && covered["reason"] != "Maintenance", "{covered}");
        assert_eq!((shop.count("reservations").await, shop.redemptions().await), (10, 0));
        self.serve.logged("the shop is halted").await;
    }

    /// Staff read what was lost and lift the halt. The lost units are then sold, some to the same buyers.
    async fn expect_recovery(&self, shop: &Shop, lost: &BTreeSet<String>) {
        let list = shop.run(&["audit", "--lost"]).await.expect_code(1).stdout;
        let rows: Vec<Vec<&str>> = list.lines().skip(1).map(|it| it.split(',').collect()).collect();
        let (wins, others): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row[1] == "win");
        assert_eq!(
            wins.iter().map(|row| row[3]).collect::<BTreeSet<_>>(),
            lost.iter().map(|id| &**id).collect()
        );
        let others: Vec<_> = others.iter().map(|row| [row[1], row[4], row[9], row[11]]).collect();
        let expected = [
            ["payment", "buyer-10", "late-charge", "0"],
            ["redemption", "ann", "charge", "0"],
            ["refund", "'=bob", "charge", "1"],
            ["erasure", "ann", "charge", "0"],
        ];
        assert_eq!((wins.len(), &others[..]), (20, &expected[..]));

        let again = json!({ "code": self.code, "reference": "lost", "during_halt": true });
        at_till(&shop.api(), "the-till", again.clone()).await.expect(403);
        let manager = token("mei", "seckill:admin seckill:redeem");
        shop.api()
            .post("/v1/redemptions")
            .bearer(&manager)
            .json(&again)
            .patiently()
            .await
            .expect(201);
        resume(shop).await;
        redeem(&shop.api(), &self.code, "receipt-2", None)
            .await
            .expect_problem(409, "already_redeemed");
        let is_sold_out = async || {
            let winners = shop.rush(&self.voucher, &buyers(2..40)).await.winners();
            winners.len() == TOTAL - 2 && winners.values().all(|order| !lost.contains(order))
        };
        until("the lost units are sold", is_sold_out).await;
        shop.settle().await;
        shop.redis_catches_up(&self.voucher).await;
        shop.audit().await;
    }
}

async fn expect_no_halt(shop: &Shop) {
    let is_checked = async || shop.count("loss_check WHERE checked = history_id()").await == 1;
    until("the new history is checked", is_checked).await;
    assert_eq!(halt_of(shop).await["halted"], false);
}

async fn dump(postgres: &Postgres, shop: &Shop) -> String {
    let file = format!("--file={}", shop.dir().join("dump.sql").display());
    postgres.run_client("pg_dump", &["--clean", "--if-exists", &file]).await.unwrap();
    file
}

async fn restore(postgres: &Postgres, file: &str) {
    // Dropping the tables can deadlock with a role that is reading them.
    let restore = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", file];
    until("the dump is restored", async || match postgres.run_client("psql", &restore).await {
        Err(error) if error.to_string().contains("deadlock") => false,
        result => result.map(|_| true).unwrap(),
    })
    .await;
}

async fn own_postgres() -> (Shop, Postgres, Scratch) {
    let scratch = Scratch::new().unwrap();
    let postgres = Postgres::start(&scratch.path().join("postgres"), &[]).await.unwrap();
    (Shop::on(postgres.settings()).await, postgres, scratch)
}

#[tokio::test(flavor = "multi_thread")]
async fn promoting_a_standby_that_was_behind_halts_the_shop() {
    let stage = Stage::new().await;
    let (shop, sale) = (&stage.shop, Sale::open(&stage.shop).await);
    stage.pair.in_step().await.unwrap();
    stage.pair.make_asynchronous().await.unwrap();
    stage.pair.cut_replication().await.unwrap();
    let lost = sale.go_on(shop).await;

    sale.expect_halt(shop, stage.fail_over()).await;
    sale.expect_recovery(shop, &lost).await;
}

/// The server and its timeline stay the same, and the roles keep running.
#[tokio::test(flavor = "multi_thread")]
async fn a_dump_restored_in_place_halts_the_shop_only_if_it_lacks_something() {
    let (shop, postgres, _scratch) = own_postgres().await;
    let sale = Sale::open(&shop).await;
    let file = dump(&postgres, &shop).await;
    restore(&postgres, &file).await;
    expect_no_halt(&shop).await;
    let lost = sale.go_on(&shop).await;

    sale.expect_halt(&shop, restore(&postgres, &file)).await;
    sale.expect_recovery(&shop, &lost).await;

    // Staff have accepted that loss, although Kafka still tells of it.
    postgres.restart().await.unwrap();
    expect_no_halt(&shop).await;

    // A second loss is listed by itself, and an edit is enough for one.
    let file = dump(&postgres, &shop).await;
    shop.api().edit(&sale.voucher, json!({ "paused": true })).patiently().await.expect(200);
    shop.settle().await;
    restore(&postgres, &file).await;
    until("the shop is halted", async || halt_of(&shop).await["halted"] == true).await;
    let list = shop.run(&["audit", "--lost"]).await.expect_code(1).stdout;
    assert!(
        list.lines().count() == 2 && list.contains(&format!(",edit,{},", sale.voucher)),
        "{list}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn restored_files_halt_the_shop_although_redis_has_forgotten_everything() {
    let (shop, postgres, scratch) = own_postgres().await;
    let (data, backup) = (postgres.data_dir(), scratch.path().join("backup"));
    let sale = Sale::open(&shop).await;
    postgres.stop().await;
    assert!(Command::new("cp").arg("-Rp").args([&data, &backup]).status().unwrap().success());
    postgres.restart().await.unwrap();
    expect_no_halt(&shop).await;
    let lost = sale.go_on(&shop).await;

    postgres.stop().await;
    shop.flush_redis().await;
    std::fs::remove_dir_all(&data).unwrap();
    std::fs::rename(&backup, &data).unwrap();
    sale.expect_halt(&shop, async { postgres.restart().await.unwrap() }).await;
    sale.expect_recovery(&shop, &lost).await;
}

#[tokio::test]
async fn wins_that_only_redis_knew_halt_the_shop() {
    let (shop, postgres, _scratch) = own_postgres().await;
    shop.start_all(["api", "reconciler"]).await;
    let voucher = shop.create_voucher(2).await;
    let file = dump(&postgres, &shop).await;
    shop.buy(&voucher, "ann").await.expect(202);
    shop.redis_catches_up(&voucher).await;

    restore(&postgres, &file).await;
    shop.buy(&voucher, "bob").patiently().await.expect_problem(409, "paused");
    assert!(halt_of(&shop).await["reason"].as_str().unwrap().contains(&voucher));
}

#[tokio::test]
async fn a_loss_is_found_although_the_history_that_told_of_it_was_never_checked() {
    let (shop, postgres, _scratch) = own_postgres().await;
    shop.start_all(["api", "relay", "consumer"]).await;
    let (_, code) = paid(&shop, &shop.create_voucher(1).await, "ann", 1).await;
    shop.execute("UPDATE loss_check SET checked = 0, unchecked = ARRAY[history_id()]").await;
    let file = dump(&postgres, &shop).await;
    redeem(&shop.api(), &code, "receipt-1", None).await.expect(201);
    shop.settle().await;

    restore(&postgres, &file).await;
    shop.start("reconciler").await;
    until("the shop is halted", async || halt_of(&shop).await["tills"] == true).await;
}

#[tokio::test]
async fn a_message_that_seckill_did_not_publish_halts_nothing() {
    let (shop, postgres, _scratch) = own_postgres().await;
    let sale = Sale::open(&shop).await;
    let topic = shop.topic("orders.v1");
    let genuine = topic.wait_for(1, "order.paid").await.remove(0);
    let mut order = genuine.json();
    order["version"] = 9.into();
    topic.produce(&[Event { payload: order.to_string().into(), ..genuine }]).await;

    postgres.restart().await.unwrap();
    expect_no_halt(&shop).await;
    shop.buy(&sale.voucher, "newcomer").patiently().await.expect(202);
    let list = shop.run(&["audit", "--lost"]).await.expect_code(0).stdout;
    assert!(list.lines().count() == 2 && list.trim_end().ends_with(",false,0"), "{list}");
}
