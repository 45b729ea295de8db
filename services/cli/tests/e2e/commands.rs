//! The command line as a person meets it: `demo`, `dev`, `rush`, `token`, and its errors.

use std::net::{TcpListener, TcpStream};

use crate::support::{Role, SECRET, Shop, until};

#[tokio::test]
async fn demo_runs_a_sale_and_proves_it() {
    let shop = Shop::unmigrated(Vec::new()).await;
    let demo = shop.bare_command(&["demo", "--buyers", "500", "--units", "40"]);
    let done = shop.adopt("demo", demo).finished().await.expect_code(0);
    assert!(!done.stderr.contains('\x1b'), "progress is for terminals only");
    done.expect_text("saw 40 confirmed orders").expect_text("40 of 40 units").expect_text("passed");
}

/// Starts `seckill dev`, and returns it with the curl lines that it printed and its `env` file.
async fn dev(shop: &Shop) -> (Role, Vec<String>, String) {
    let mut command = shop.bare_command(&["dev", "--dir", "a b", "--listen", "127.0.0.1:0"]);
    // Another test may take the usual port as soon as this one has closed it.
    command.env("SECKILL_CONSOLE_LISTEN", "127.0.0.1:0");
    let dev = shop.adopt("dev", command);
    let file = shop.dir().join("a b/env");
    until("dev is ready", async || file.exists() || !dev.is_running()).await;
    let lines =
        dev.stdout().lines().filter(|line| line.starts_with("curl ")).map(Into::into).collect();
    (dev, lines, std::fs::read_to_string(file).unwrap())
}

#[tokio::test]
async fn slow_dev_prints_lines_that_work_keeps_its_data_and_leaves_no_server() {
    let shop = Shop::unmigrated(Vec::new()).await;
    let (first, lines, env) = dev(&shop).await;
    let pasted = shop.shell(&lines.join("\n")).await.expect_code(0);
    assert_eq!(pasted.stdout.matches(r#""user_id":"alice""#).count(), 2, "{}", pasted.stdout);
    shop.shell("set -a; . 'a b/env'; seckill audit").await.expect_code(0).expect_text("1 of 100");

    first.stop().await;
    let ports: Vec<&str> = env.split("127.0.0.1:").skip(1).map(|rest| &rest[..5]).collect();
    assert_eq!(ports.len(), 5, "the api, the console and three servers: {env}");
    for port in ports {
        assert!(TcpStream::connect(format!("127.0.0.1:{port}")).is_err(), "{port} still listens");
    }

    let (second, lines, new_env) = dev(&shop).await;
    let secret = |env: &str| env.lines().find(|line| line.contains("SECRET")).unwrap().to_owned();
    assert_ne!(secret(&env), secret(&new_env));
    shop.shell(&lines[1]).await.expect_code(0).expect_text("already_ordered");
    second.stop().await;
}

#[tokio::test]
async fn slow_the_settings_of_dev_sign_tokens_that_it_accepts_whatever_its_claims() {
    let shop = Shop::unmigrated(Vec::new()).await;
    let issuer = "Joe's \"shop\" & $HOME";
    let mut command = shop.bare_command(&["dev", "--dir", "d", "--listen", "127.0.0.1:0"]);
    command.envs([
        ("SECKILL_JWT_ISSUER", issuer),
        ("SECKILL_JWT_USER_CLAIM", "shop.uid"),
        ("SECKILL_JWT_SCOPE_CLAIM", "roles,scp"),
    ]);
    // The console's usual port is taken, by this or by someone else, so it moves to a free one.
    let _usual = TcpListener::bind(seckill_console::USUAL_ADDRESS);
    let dev = shop.adopt("dev", command);
    until("dev is ready", async || shop.dir().join("d/env").exists() || !dev.is_running()).await;

    let script = "export SECKILL_JWT_AUDIENCE=another-api SECKILL_TOKEN=for-another-api
        set -a; . d/env; set +a
        echo \"$SECKILL_JWT_ISSUER\"
        printf 'id,name,total\\ntea,Tea,5' | seckill import /dev/stdin";
    shop.shell(script).await.expect_code(0).expect_text(issuer).expect_text("1 created");
    dev.stop().await;
}

#[tokio::test]
async fn dev_names_a_port_that_is_taken_before_it_starts_a_server() {
    let shop = Shop::unmigrated(Vec::new()).await;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (taken, free) = (&*listener.local_addr().unwrap().to_string(), "127.0.0.1:0");
    for (api, ops, name) in [(taken, free, "SECKILL_LISTEN"), (free, taken, "SECKILL_OPS_LISTEN")] {
        let dev = shop.bare_command(&["dev", "--dir", "d", "--listen", api, "--ops-listen", ops]);
        shop.adopt("dev", dev).finished().await.expect_code(3).expect_text(name);
        assert!(!shop.dir().join("d").exists());
    }
}

#[tokio::test]
async fn an_audit_of_an_unknown_voucher_is_a_usage_error() {
    let shop = Shop::migrated().await;
    shop.run(&["audit", "--voucher", "cofee"]).await.expect_code(2).expect_text("voucher cofee");
}

#[tokio::test]
async fn rush_and_token_work_against_a_running_api() {
    let shop = Shop::open().await;
    let url = shop.api().url();
    shop.run(&["rush", "--url", &url, "--buyers", "200", "--units", "30"]).await.expect_code(0);
    assert_eq!(shop.count("orders").await, 30);

    let admin = shop.run(&["token", "--user", "shop", "--scope", "seckill:admin"]).await;
    shop.api().get("/v1/blocked-users").bearer(admin.stdout.trim()).await.expect(200);
    let mistyped = shop.run(&["token", "--user", "shop", "--scope", "admin"]).await;
    assert!(mistyped.stderr.contains("grants nothing") && !admin.stderr.contains("grants"));
    let voucher = shop.create_voucher(5).await;
    let csv = shop.run(&["token", "--count", "3"]).await.expect_code(0).stdout;
    assert_eq!((csv.lines().next(), csv.lines().count()), (Some("user_id,token"), 4));
    for (user, token) in csv.lines().skip(1).filter_map(|line| line.split_once(',')) {
        let buy = shop.api().post(&format!("/v1/vouchers/{voucher}/orders")).bearer(token);
        assert_eq!(buy.await.expect(202).field("user_id"), user);
    }
}

#[tokio::test]
async fn a_bad_setting_is_named_and_its_secret_is_not() {
    let shop = Shop::migrated().await;
    for (name, value) in [
        ("SECKILL_JWT_SECRET", ""),
        ("SECKILL_JWT_SECRET", "hunter2"),
        ("SECKILL_DATABASE_URL", ""),
        ("SECKILL_DATABASE_URL", "mysql://me:hunter2@127.0.0.1/shop"),
        ("SECKILL_DATABASE_URL", "'postgres://me:hunter2@127.0.0.1/shop?connect_timeout=1'"),
        ("SECKILL_REDIS_URL", "http://:hunter2@127.0.0.1"),
        ("SECKILL_KAFKA_PROPERTIES", "sasl.password hunter2"),
        ("SECKILL_KAFKA_PROPERTIES", "acks=0"),
        ("SECKILL_KAFKA_PARTITIONS", "many"),
        ("SECKILL_CORS_ORIGINS", "shop.example"),
        ("SECKILL_NAMESPACE", "a;b"),
        ("SECKILL_LISTEN", "8080"),
    ] {
        shop.run_with(&["serve"], &[(name, value)]).await.expect_code(2).expect_text(name);
    }
    shop.run(&["serve", "--help"]).await.expect_code(0).expect_text("SECKILL_JWT_SECRET");
    assert!(!shop.logs().contains("hunter2") && !shop.logs().contains(SECRET), "{}", shop.logs());
}

#[tokio::test]
async fn version_and_completions_need_no_settings() {
    let shop = Shop::unmigrated(Vec::new()).await;
    let run =
        async |words: &[&str]| shop.adopt("seckill", shop.bare_command(words)).finished().await;
    run(&["--version"]).await.expect_code(0).expect_text(env!("CARGO_PKG_VERSION"));
    run(&["completions", "bash"]).await.expect_code(0).expect_text("reconciler");
}
