//! A sale runs on exactly the privileges that docs/servers.md grants.

use std::path::Path;
use std::process::Command;

use seckill_sandbox::{Authority, Kafka, RedisCluster, Scratch, kafka_jars};

use super::sale::{block, manual, run_whole_sale};
use crate::support::{Shop, repository};

/// Gives the broker's one user the manual's rules for `login`, and no others.
async fn allow_in_kafka(shop: &Shop, kafka: &Kafka, login: &str) {
    let java = std::env::var_os("JAVA_HOME");
    let mut command =
        Command::new(java.map_or("java".into(), |it| Path::new(&it).join("bin/java")));
    command.arg("-XX:TieredStopAtLevel=1").arg("-cp").arg(kafka_jars().await.unwrap().join("*"));
    command.arg(repository().join("services/cli/tests/e2e/surroundings/Acls.java"));
    command.arg(kafka.plain_address().to_string()).arg("seckill");
    let manual = manual().replace("seckill", &shop.namespace).replace(['`', ' '], "");
    for row in manual.lines().filter_map(|line| line.strip_prefix(&format!("|{login}|"))) {
        let cells: Vec<_> = row.split('|').collect();
        let resource = cells[..3].join(",");
        command.args(cells[3].split(',').map(|operation| format!("{resource},{operation}")));
    }
    shop.adopt("java", command).finished().await.expect_code(0);
}

#[tokio::test]
async fn slow_a_sale_runs_on_the_least_privileges_of_the_manual() {
    let scratch = Scratch::new().unwrap();
    let authority = Authority::create(&scratch.path().join("authority")).unwrap();
    let guarded = [
        ("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer"),
        ("super.users", "User:ANONYMOUS"),
    ];
    let dir = scratch.path().join("kafka");
    let kafka = Kafka::start_secure(&dir, &authority, &guarded).await.unwrap();
    let unguarded = vec![("SECKILL_KAFKA_BROKERS", kafka.plain_address().to_string())];
    let shop = Shop::unmigrated(unguarded).await;
    let name = &shop.namespace;

    shop.execute(&block("sql").replace("seckill", name)).await;
    let user = block("redis").replace("seckill", name);
    shop.redis_command::<()>(&user.split_whitespace().collect::<Vec<_>>()).await;
    let server = |setting| shop.setting(setting).rsplit('@').next().unwrap();
    let postgres = server("SECKILL_DATABASE_URL");
    let owner = format!("postgres://{name}_owner:OWNER_PASSWORD@{postgres}");
    let sale = format!("postgres://{name}_sale:SALE_PASSWORD@{postgres}");
    let redis = server("SECKILL_REDIS_URL").trim_start_matches("redis://");
    let redis = format!("redis://{name}:PASSWORD@{redis}");
    let login = kafka.settings();
    let settings = |postgres| {
        let own = [("SECKILL_DATABASE_URL", postgres), ("SECKILL_REDIS_URL", redis.as_str())];
        login.iter().map(|(name, value)| (*name, value.as_str())).chain(own).collect::<Vec<_>>()
    };

    let forbidden = shop.run_with(&["migrate"], &settings(&owner)).await.expect_code(3);
    forbidden.expect_text(&format!("describe the topic {name}.orders.v1"));
    allow_in_kafka(&shop, &kafka, "migrate").await;
    shop.run_with(&["migrate"], &settings(&owner)).await.expect_code(0);
    allow_in_kafka(&shop, &kafka, "sale").await;
    run_whole_sale(&shop, &settings(&sale)).await;
}

#[tokio::test]
async fn the_manuals_redis_user_follows_a_slot_that_is_moving() {
    let scratch = Scratch::new().unwrap();
    let redis = RedisCluster::start(scratch.path(), None).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    let (name, [from, to, _]) = (&shop.namespace, redis.nodes()) else { unreachable!() };
    let on_each_node = async |command: &str| {
        for node in redis.nodes() {
            node.command(&command.split_whitespace().collect::<Vec<_>>()).await.unwrap();
        }
    };
    on_each_node(&block("redis").replace("seckill", name)).await;
    let url = format!("redis+cluster://{name}:PASSWORD@{}", from.address());
    let login = [("SECKILL_REDIS_URL", url.as_str())];
    shop.start("api").await;
    // This id hashes to a slot of the first node, which has no key of it by the time it moves.
    shop.create_voucher_with(serde_json::json!({ "id": "b", "total": 1 })).await;
    from.command(&["FLUSHALL"]).await.unwrap();
    let slot = from.command(&["CLUSTER", "KEYSLOT", "b"]).await.unwrap();
    for (node, step, other) in [(to, "IMPORTING", from), (from, "MIGRATING", to)] {
        let id = other.command(&["CLUSTER", "MYID"]).await.unwrap();
        node.command(&["CLUSTER", "SETSLOT", &slot, step, &id]).await.unwrap();
    }

    let audit =
        shop.run_with(&["audit", "--voucher", "b", "--json"], &login).await.expect_code(0).json();
    assert_eq!(audit["skipped"], serde_json::json!([]));
    assert!(to.command(&["INFO", "commandstats"]).await.unwrap().contains("cmdstat_asking"));

    on_each_node(&format!("ACL SETUSER {name} -asking")).await;
    shop.start_with("api", &login).await.logged("does not let this login run ASKING").await;
}
