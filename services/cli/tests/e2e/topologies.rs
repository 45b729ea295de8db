//! The servers as production runs them. Each topology carries a sale, and a wrong login is refused in clear words.

use nix::sys::signal::Signal;
use seckill_sandbox::{
    Authority, Kafka, KafkaCluster, Postgres, Redis, RedisCluster, RedisSentinel, Scratch,
};

use crate::support::{SECRET, Shop, buyers, until};

const WRONG_PASSWORD: &str = "not-the-password";

/// A folder for servers, the authority that signs their certificate, and the root of one that does not.
fn authorities() -> (Scratch, Authority, String) {
    let scratch = Scratch::new().unwrap();
    let [trusted, other] =
        ["trusted", "other"].map(|name| Authority::create(&scratch.path().join(name)).unwrap());
    (scratch, trusted, other.ca_file().display().to_string())
}

/// Sells out a small voucher, and returns its id.
async fn small_sale(shop: &Shop) -> String {
    let voucher = shop.create_voucher(20).await;
    let answers = shop.rush(&voucher, &buyers(0..60)).await;
    shop.expect_sold_out(&voucher, 20, &answers).await;
    voucher
}

/// A sale would also succeed with Redis bypassed, so this looks for its last buyer on the server.
async fn holds_the_sale(shop: &Shop, voucher: &str, redis: &Redis) -> bool {
    // A voucher that has fallen asleep is copied only when a buyer wakes it.
    shop.buy(voucher, "late").patiently().await.expect_problem(409, "sold_out");
    let cursor = redis.command(&["HGET", &shop.redis_key(voucher, "sale"), "cursor"]).await;
    cursor.is_ok_and(|cursor| cursor == "20")
}

/// Starts `role` with one setting changed, and expects it to give `reason` and not to become ready.
async fn expect_refusal(shop: &Shop, role: &str, setting: &str, value: &str, reason: &str) {
    let role = shop.spawn(&[role], &[(setting, value)]);
    role.logged(reason).await;
    let readiness = role.ops().get("/readyz").await.expect(503);
    assert!(!readiness.text.contains(WRONG_PASSWORD), "{}", readiness.text);
    role.stop().await;
}

fn expect_no_secret_in_logs(shop: &Shop, passwords: &[&str]) {
    let logs = shop.logs();
    for secret in passwords.iter().chain(&[SECRET, WRONG_PASSWORD]) {
        assert!(!logs.contains(secret), "a secret was logged:\n{logs}");
    }
}

#[tokio::test]
async fn postgres_with_tls_and_a_checked_certificate() {
    let (scratch, authority, other_ca) = authorities();
    let postgres =
        Postgres::start_secure(&scratch.path().join("postgres"), &authority).await.unwrap();
    let shop = Shop::on(postgres.settings()).await;
    shop.start("serve").await;
    small_sale(&shop).await;

    let (url, ca) = (postgres.url(), authority.ca_file().display().to_string());
    let other_name = url.replace("127.0.0.1", "localhost");
    for (url, reason) in [
        (url.replace(&ca, &other_ca), "unable to get local issuer certificate"),
        (other_name.clone(), "hostname mismatch"),
        (url.replace(postgres.password(), WRONG_PASSWORD), "password authentication failed"),
        (url.replace("verify-full", "disable"), "no encryption"),
    ] {
        expect_refusal(&shop, "api", "SECKILL_DATABASE_URL", &url, reason).await;
    }

    // The weaker modes mean what they do in libpq: no check of the name, and no check at all.
    let (head, _) = url.split_once('?').unwrap();
    for url in [other_name.replace("verify-full", "verify-ca"), format!("{head}?sslmode=require")] {
        shop.run_with(&["audit"], &[("SECKILL_DATABASE_URL", &url)]).await.expect_code(0);
    }
    expect_no_secret_in_logs(&shop, &[postgres.password()]);
}

/// The three ways to get a Redis login wrong, which every topology has.
async fn expect_redis_refusals(shop: &Shop, password: &str, other_ca: &str) {
    let url = shop.setting("SECKILL_REDIS_URL");
    for (setting, value, reason) in [
        ("SECKILL_REDIS_CA_FILE", other_ca, "UnknownIssuer"),
        ("SECKILL_REDIS_URL", &url.replace("127.0.0.1", "localhost"), "not valid for name"),
        ("SECKILL_REDIS_URL", &url.replace(password, WRONG_PASSWORD), "WRONGPASS"),
    ] {
        shop.run_with(&["resync"], &[(setting, value)]).await.expect_code(3).expect_text(reason);
    }
    expect_no_secret_in_logs(shop, &[password]);
}

#[tokio::test]
async fn redis_with_tls_and_a_password() {
    let (scratch, authority, other_ca) = authorities();
    let redis = Redis::start_secure(&scratch.path().join("redis"), &authority).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    shop.start("serve").await;

    let voucher = small_sale(&shop).await;
    until("Redis holds the sale", async || holds_the_sale(&shop, &voucher, &redis).await).await;

    // An api works without Redis, so it is its log that must tell.
    let password = redis.password().unwrap();
    let wrong = redis.url().replace(password, WRONG_PASSWORD);
    shop.start_with("api", &[("SECKILL_REDIS_URL", &wrong)]).await.logged("WRONGPASS").await;
    expect_redis_refusals(&shop, password, &other_ca).await;
}

#[tokio::test]
async fn redis_sentinel_with_a_fail_over_to_a_stale_replica_in_mid_sale() {
    let (scratch, authority, other_ca) = authorities();
    let redis = RedisSentinel::start(scratch.path(), Some(&authority)).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    shop.start("serve").await;
    let password = redis.primary().await.unwrap().password().unwrap().to_owned();
    let voucher = shop.create_voucher(20).await;
    let early = shop.rush(&voucher, &buyers(0..5)).await;

    redis.cut_replication().await.unwrap();
    let unreplicated = shop.rush(&voucher, &buyers(5..15)).await;
    redis.fail_over().await.unwrap();
    let late = shop.rush(&voucher, &buyers(0..60)).await;

    shop.expect_sold_out(&voucher, 20, &early.and(unreplicated).and(late)).await;
    // On a busy machine, the sentinels may fail over once more.
    until("the new primary holds the sale", async || match redis.primary().await {
        Ok(primary) => holds_the_sale(&shop, &voucher, primary).await,
        Err(_) => false,
    })
    .await;

    let wrong = [("SECKILL_REDIS_SENTINEL_PASSWORD", WRONG_PASSWORD)];
    shop.run_with(&["resync"], &wrong).await.expect_code(3).expect_text("WRONGPASS");
    expect_redis_refusals(&shop, &password, &other_ca).await;
    expect_no_secret_in_logs(&shop, &[redis.sentinels()[0].password().unwrap()]);
}

#[tokio::test]
async fn redis_cluster_with_a_sale_on_each_node() {
    let (scratch, authority, other_ca) = authorities();
    let redis = RedisCluster::start(scratch.path(), Some(&authority)).await.unwrap();
    let shop = Shop::on(redis.settings()).await;
    let serve = shop.start("serve").await;

    // These ids hash to the first, second and last third of the slots.
    let vouchers = ["b", "c", "a"];
    for (voucher, node) in vouchers.iter().zip(redis.nodes()) {
        shop.create_voucher_with(serde_json::json!({ "id": voucher, "total": 20 })).await;
        let answers = shop.rush(voucher, &buyers(0..60)).await;
        shop.expect_sold_out(voucher, 20, &answers).await;
        until("the node holds its sale", async || holds_the_sale(&shop, voucher, node).await).await;
    }

    serve.stop().await;
    // Longer than the library waits for a node, and than a buyer would.
    for node in redis.nodes() {
        node.command(&["CLIENT", "PAUSE", "2000"]).await.unwrap();
    }
    shop.run(&["resync"]).await.expect_code(0);
    for node in redis.nodes() {
        assert_eq!(node.command(&["DBSIZE"]).await.unwrap(), "0");
    }
    expect_redis_refusals(&shop, redis.nodes()[0].password().unwrap(), &other_ca).await;
}

#[tokio::test]
async fn kafka_with_tls_and_scram() {
    let (scratch, authority, other_ca) = authorities();
    let kafka = Kafka::start_secure(&scratch.path().join("kafka"), &authority, &[]).await.unwrap();
    let shop = Shop::on(kafka.settings()).await;
    shop.start("serve").await;
    small_sale(&shop).await;

    let (name, ca) = ("SECKILL_KAFKA_PROPERTIES", authority.ca_file().display().to_string());
    let (properties, password) = (shop.setting(name), kafka.password().unwrap());
    let other_name = format!("localhost:{}", kafka.address().port());
    tokio::join!(
        async {
            expect_refusal(
                &shop,
                "relay",
                name,
                &properties.replace(&ca, &other_ca),
                "certificate verify failed",
            )
            .await
        },
        async {
            expect_refusal(
                &shop,
                "consumer",
                name,
                &properties.replace(password, WRONG_PASSWORD),
                "invalid credentials",
            )
            .await
        },
        expect_refusal(
            &shop,
            "relay",
            "SECKILL_KAFKA_BROKERS",
            &other_name,
            "certificate verify failed"
        ),
    );
    expect_no_secret_in_logs(&shop, &[password]);
}

#[tokio::test]
async fn three_kafka_brokers_of_which_one_is_killed_in_mid_sale() {
    let scratch = Scratch::new().unwrap();
    let kafka = KafkaCluster::start(scratch.path()).await.unwrap();
    let mut settings = kafka.settings();
    settings.extend([
        ("SECKILL_KAFKA_REPLICATION", "3".into()),
        ("SECKILL_KAFKA_MIN_INSYNC_REPLICAS", "2".into()),
    ]);
    let shop = Shop::on(settings).await;
    assert_eq!(shop.topic("orders.v1").copies().await, [3, 3, 3]);
    shop.start("serve").await;
    let voucher = shop.create_voucher(60).await;
    let early = shop.rush(&voucher, &buyers(0..30)).await;
    shop.settle().await;

    // With three partitions, each broker leads one.
    kafka.brokers()[0].kill().await;
    let late = shop.rush(&voucher, &buyers(30..100)).await;

    shop.settle().await;
    shop.expect_sold_out(&voucher, 60, &early.and(late)).await;
}

#[tokio::test]
async fn a_consumer_goes_on_when_a_topic_whose_leaders_have_changed_is_replaced() {
    let scratch = Scratch::new().unwrap();
    let kafka = KafkaCluster::start(scratch.path()).await.unwrap();
    let shop = Shop::on(kafka.settings()).await;
    let [_, _, consumer] = shop.start_all(["api", "relay", "consumer"]).await;
    let voucher = shop.create_voucher(500).await;
    kafka.brokers()[0].stop().await;
    kafka.brokers()[0].restart().await.unwrap();
    shop.rush(&voucher, &buyers(0..200)).await;
    shop.settle().await;

    // Frozen, it never sees the topic missing, and the new topic's leader epochs are below its own.
    consumer.signal(Signal::SIGSTOP);
    shop.topic("orders.v1").delete().await;
    shop.run(&["migrate"]).await.expect_code(0);
    consumer.signal(Signal::SIGCONT);
    shop.rush(&voucher, &buyers(200..230)).await;

    until("the later orders are confirmed", async || shop.count("orders").await == 230).await;
}

#[tokio::test]
async fn roles_started_before_their_servers_wait_for_them_and_say_so() {
    let scratch = Scratch::new().unwrap();
    let servers =
        seckill_sandbox::Sandbox::start(scratch.path(), Default::default()).await.unwrap();
    let shop = Shop::on(servers.settings()).await;
    servers.stop().await;

    let roles = ["api", "relay", "consumer", "reconciler"].map(|role| shop.spawn(&[role], &[]));
    let [api, relay, consumer, reconciler] = &roles;
    for role in &roles {
        role.logged("Postgres").await;
        assert!(role.ops().get("/readyz").await.expect(503).text.contains("Postgres"));
    }

    servers.postgres.restart().await.unwrap();
    api.ready().await;
    let voucher = shop.create_voucher(20).await;
    let answers = shop.rush(&voucher, &buyers(0..60)).await;
    relay.logged("Kafka").await;
    consumer.logged("Kafka").await;
    reconciler.logged("Redis").await;

    tokio::try_join!(servers.redis.restart(), servers.kafka.restart()).unwrap();
    for role in &roles {
        role.ready().await;
    }
    shop.expect_sold_out(&voucher, 20, &answers).await;
    // The voucher may have fallen asleep while Redis was down. The next buyer wakes it.
    shop.buy(&voucher, "late").patiently().await.expect_problem(409, "sold_out");
    shop.redis_catches_up(&voucher).await;
}
