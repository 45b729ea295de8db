//! Nothing is sold on a Postgres that would lose or fail purchases.

use seckill_sandbox::{Postgres, Scratch};

use crate::support::{Shop, until};

const COMMANDS: [&str; 6] = ["migrate", "serve", "api", "relay", "consumer", "reconciler"];
const ALLOW: &str = "SECKILL_ALLOW_UNSAFE_POSTGRES";

#[tokio::test]
async fn a_database_that_is_not_utf8_is_refused_and_the_advice_makes_one_that_works() {
    let shop = Shop::unmigrated(Vec::new()).await;
    let url_of = |name: &str| {
        shop.setting("SECKILL_DATABASE_URL").replace("/postgres?", &format!("/{name}?"))
    };
    let mut advice = String::new();
    for encoding in ["LATIN1", "SQL_ASCII"] {
        let name = format!("{}_{}", shop.namespace, encoding.to_lowercase());
        shop.execute(&format!("CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0"))
            .await;
        let url = url_of(&name);
        for command in COMMANDS {
            let refused =
                shop.run_with(&[command], &[("SECKILL_DATABASE_URL", &url), (ALLOW, "true")]).await;
            advice = refused.expect_code(2).expect_text(encoding).stderr;
        }
    }

    let statement = advice[advice.rfind("CREATE DATABASE").unwrap()..].lines().next().unwrap();
    shop.execute(&statement.replace("NAME", &shop.namespace)).await;
    shop.run_with(&["migrate"], &[("SECKILL_DATABASE_URL", &url_of(&shop.namespace))])
        .await
        .expect_code(0);
}

#[tokio::test]
async fn slow_fsync_off_is_refused_at_the_start_and_later_unless_it_is_allowed() {
    let scratch = Scratch::new().unwrap();
    let postgres = Postgres::start(scratch.path(), &[]).await.unwrap();
    let shop = Shop::on([postgres.settings(), vec![(ALLOW, "false".into())]].concat()).await;
    let set_fsync = async |value: &str| {
        postgres.sql(&format!("ALTER SYSTEM SET fsync = {value}")).await.unwrap();
        postgres.sql("SELECT pg_reload_conf()").await.unwrap();
        until("it has the setting", async || postgres.sql("SHOW fsync").await.unwrap() == value)
            .await;
    };
    let api = shop.start("api").await;

    set_fsync("off").await;
    for command in COMMANDS {
        shop.run(&[command]).await.expect_code(2).expect_text("fsync").expect_text(ALLOW);
    }
    shop.run_with(&["migrate"], &[(ALLOW, "true")]).await.expect_code(0);
    let allowed = shop.start_with("api", &[(ALLOW, "true")]).await;
    allowed.api().buy(&shop.create_voucher(1).await, "ann").patiently().await.expect(202);
    until("the running api is not ready", async || {
        let readiness = api.ops().get("/readyz").await;
        readiness.status == 503 && readiness.body["reasons"].to_string().contains("fsync")
    })
    .await;

    set_fsync("on").await;
    api.ready().await;
}
