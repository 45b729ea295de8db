//! Crowds that cannot win stay away from Postgres, whose own log is the witness.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use seckill_sandbox::{Postgres, Scratch};
use serde_json::{Value, json};

use super::steps::{cancel, expect_clean_audit, replacing, units, win};
use crate::support::{Role, Shop, buyers, statements_for_requests, until};

struct Watched {
    shop: Shop,
    api: Role,
    postgres: Postgres,
    _scratch: Scratch,
}

type Clicks = [(String, Value)];

impl Watched {
    /// The api logs in as a user of its own, so that the log tells its statements from the others.
    async fn open() -> Self {
        let scratch = Scratch::new().unwrap();
        let logging = [("log_statement", "all"), ("log_line_prefix", "%u ")];
        let postgres = Postgres::start(scratch.path(), &logging).await.unwrap();
        let shop = Shop::on(postgres.settings()).await;
        let user = format!("CREATE USER api SUPERUSER PASSWORD '{}'", postgres.password());
        shop.execute(&user).await;
        let url = postgres.url().replace("//seckill:", "//api:");
        let api = shop.start_with("api", &[("SECKILL_DATABASE_URL", &url)]).await;
        shop.start_all(["relay", "consumer", "reconciler"]).await;
        Self { shop, api, postgres, _scratch: scratch }
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.postgres.log_file()).unwrap()
    }

    fn statements(&self) -> usize {
        statements_for_requests(&self.log())
    }

    /// How many answers there were of each kind.
    async fn rush(&self, voucher: &str, clicks: &Clicks) -> BTreeMap<String, usize> {
        let api = self.api.api();
        let calls = clicks.iter().map(|(user, wish)| api.buy(voucher, user).json(wish).patiently());
        let mut tally = BTreeMap::new();
        for answer in stream::iter(calls).buffer_unordered(64).collect::<Vec<_>>().await {
            *tally.entry(answer.kind().to_owned()).or_default() += 1;
        }
        tally
    }

    /// A first wave may have to wake the voucher, or to read that an order is dead.
    async fn expect_refused_without_sql(&self, voucher: &str, clicks: &Clicks, code: &str) {
        until(&format!("a whole wave hears {code} and runs no SQL"), async || {
            let before = self.statements();
            assert!(before > 0, "the log does not show the api's statements");
            assert_eq!(self.rush(voucher, clicks).await, [(code.into(), clicks.len())].into());
            self.statements() == before
        })
        .await;
    }
}

fn crowd(wish: &Value) -> Vec<(String, Value)> {
    buyers(0..200).into_iter().map(|user| (user, wish.clone())).collect()
}

#[tokio::test]
async fn with_two_units_left_neither_those_who_want_three_nor_the_losers_reach_postgres() {
    let watched = Watched::open().await;
    let shop = &watched.shop;
    let voucher = shop.create_voucher_with(json!({ "total": 5, "max_quantity": 3 })).await;
    win(shop, &voucher, "ann", units(3)).await;
    watched.expect_refused_without_sql(&voucher, &crowd(&units(3)), "not_enough_left").await;
    watched.expect_refused_without_sql(&voucher, &crowd(&units(4)), "invalid_request").await;

    let click = |number: usize| (format!("mixed-{number}"), units([3, 3, 3, 1][number % 4]));
    let mixed: Vec<_> = (0..1_000).map(click).collect();
    let tally = watched.rush(&voucher, &mixed).await;

    let count = |kind: &str| tally.get(kind).copied().unwrap_or(0);
    assert_eq!((count("accepted"), count("not_enough_left") + count("sold_out")), (2, 998));
    let log = watched.log();
    let named = log.split("mixed-").skip(1);
    let reached: BTreeSet<_> =
        named.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()).collect();
    assert!((2..=200).contains(&reached.len()), "{} buyers reached Postgres", reached.len());
    watched.expect_refused_without_sql(&voucher, &crowd(&units(1)), "sold_out").await;
    expect_clean_audit(shop).await;
}

#[tokio::test]
async fn neither_outsiders_nor_hopeless_rebuys_reach_postgres() {
    let watched = Watched::open().await;
    let shop = &watched.shop;
    let terms = json!({ "total": 5, "members": { "scope": "club:gold" } });
    let for_members = shop.create_voucher_with(terms).await;
    watched.expect_refused_without_sql(&for_members, &crowd(&units(1)), "members_only").await;

    let voucher = shop.create_voucher_with(json!({ "total": 1, "max_rebuys": 1 })).await;
    let clicks = |user: &str, order: &str| vec![(user.to_owned(), replacing(order)); 100];
    let first = win(shop, &voucher, "ann", json!({})).await;
    cancel(shop, &first).await;
    let second = win(shop, &voucher, "ann", replacing(&first)).await;
    cancel(shop, &second).await;
    for order in [&first, &second] {
        let used_up = clicks("ann", order);
        watched.expect_refused_without_sql(&voucher, &used_up, "already_ordered").await;
    }

    // Only Postgres knows that an order is live. It is read there, and the gate is spared.
    let bobs = win(shop, &voucher, "bob", json!({})).await;
    shop.api().edit(&voucher, json!({ "total": 2 })).await.expect(200);
    let at_the_gate =
        async || watched.api.metrics().await.sum("seckill_batch_size_sum", &[("stage", "writer")]);
    let before = at_the_gate().await;
    let too_early = clicks("bob", &bobs);
    assert_eq!(watched.rush(&voucher, &too_early).await["already_ordered"], 100);
    assert_eq!(at_the_gate().await, before);

    cancel(shop, &bobs).await;
    shop.api().edit(&voucher, json!({ "total": 0 })).await.expect(200);
    watched.expect_refused_without_sql(&voucher, &too_early, "sold_out").await;
}
