//! A crowd in which everyone tries every voucher of a group at once.

use std::cell::{Cell, RefCell};

use futures_util::{StreamExt, future::join_all, stream};
use seckill_sandbox::{Postgres, Scratch};
use serde_json::json;

use crate::support::{Answer, Api, Call, Shop, buyers, eventually, until};

const BUYERS: usize = 5_000;
const VOUCHERS: usize = 10;
const UNITS_OF_EACH: usize = 520;

struct Crowd {
    apis: RefCell<[Api; 2]>,
    finished: Cell<usize>,
}

impl Crowd {
    /// Repeats a call that has no definite answer.
    async fn call(&self, side: usize, call: impl Fn(&Api) -> Call) -> Answer {
        eventually("an api answers", async || {
            let call = call(&self.apis.borrow()[side % 2]);
            call.try_send().await.ok().filter(|answer| answer.status != 503)
        })
        .await
    }

    /// Returns the buyer's one live order, if they get one, with the number of its voucher.
    async fn try_all(
        &self,
        user: &str,
        side: usize,
        dead: Option<(usize, String)>,
    ) -> Option<(usize, String)> {
        let tries = (0..VOUCHERS).map(async |turn| {
            let number = (side + turn) % VOUCHERS;
            let replaces = dead.as_ref().filter(|dead| dead.0 == number).map(|dead| &dead.1);
            let buy = |api: &Api| {
                api.buy(&format!("size{number}"), user).json(&json!({ "replaces": replaces }))
            };
            (number, self.call(side / VOUCHERS + turn, buy).await)
        });
        let (mut won, mut named) = (Vec::new(), Vec::new());
        for (number, answer) in join_all(tries).await {
            match answer.kind() {
                "accepted" => won.push((number, answer.field("id"))),
                "already_ordered" => won.push((number, answer.field("order_id"))),
                "limit_reached" => named.push(answer.field("order_id")),
                "sold_out" => {}
                _ => panic!("{}", answer.text),
            }
        }
        assert!(won.len() <= 1, "{user} has won {won:?}");
        assert!(
            named.iter().all(|order| won.iter().any(|won| won.1 == *order)),
            "{named:?}, {won:?}"
        );
        won.pop()
    }

    /// One in seven cancels, and tries them all again.
    async fn shop(&self, number: usize, user: &str) -> Option<String> {
        let mut won = self.try_all(user, number, None).await;
        if let Some((_, order)) = won.as_ref().filter(|_| number.is_multiple_of(7)) {
            let cancel = |api: &Api| api.step(order, "cancel").by(user).header("prefer", "wait=5");
            self.call(number, cancel).await.expect(200);
            won = self.try_all(user, number, won.clone()).await;
        }
        self.finished.update(|finished| finished + 1);
        won.map(|(_, order)| order)
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_a_crowd_that_tries_a_whole_group_gets_one_order_each_through_kills() {
    let dir = Scratch::new().unwrap();
    // Postgres must look for a deadlock before seckill's own limit on a lock ends it.
    let postgres = Postgres::start(dir.path(), &[("deadlock_timeout", "20ms")]).await.unwrap();
    let shop = Shop::on(postgres.settings()).await;
    shop.start_all(["relay", "consumer", "reconciler"]).await;
    let mut roles = shop.start_all(["api", "api"]).await;
    for number in 0..VOUCHERS {
        let terms = json!({ "id": format!("size{number}"), "total": UNITS_OF_EACH, "group": "shoe", "max_rebuys": 1 });
        shop.create_voucher_with(terms).await;
    }
    let crowd =
        Crowd { apis: roles.each_ref().map(|role| role.api()).into(), finished: Cell::new(0) };
    let users = buyers(0..BUYERS);
    let shoppers =
        stream::iter(users.iter().enumerate()).map(|(number, user)| crowd.shop(number, user));
    let kills = async {
        for turn in 1..5 {
            while crowd.finished.get() < turn * BUYERS / 5 {
                let before = crowd.finished.get();
                until("the crowd gets on", async || crowd.finished.get() > before).await;
            }
            roles[turn % 2].kill();
            roles[turn % 2] = shop.start("api").await;
            crowd.apis.borrow_mut()[turn % 2] = roles[turn % 2].api();
        }
    };
    let (told, ()) = tokio::join!(shoppers.buffer_unordered(25).collect::<Vec<_>>(), kills);
    shop.settle().await;

    let mut told: Vec<String> = told.into_iter().flatten().collect();
    told.sort();
    let live =
        shop.query("SELECT id::text FROM orders WHERE status = 'confirmed' ORDER BY id").await;
    assert!(
        told.len() > BUYERS * 9 / 10 && live.iter().map(|row| row.get::<_, String>(0)).eq(told)
    );
    let overlaps = "all_orders a JOIN all_orders b ON a.user_id = b.user_id AND a.id <> b.id
                    AND a.created_at <= b.created_at AND (a.status <> 'cancelled' OR b.created_at < a.updated_at)";
    assert_eq!(shop.count(overlaps).await, 0, "two orders of a buyer were live at once");
    assert!(shop.count("former_orders").await > 0, "nobody has bought the same voucher again");

    let mut next = BUYERS;
    for number in 0..VOUCHERS {
        let voucher = format!("size{number}");
        shop.redis_catches_up(&voucher).await;
        let free = shop
            .number(&format!("SELECT free FROM quota WHERE voucher_id = '{voucher}'"))
            .await as usize;
        assert_eq!(shop.rush(&voucher, &buyers(next..next + free + 1)).await.winners().len(), free);
        next += free + 1;
    }
    shop.settle().await;
    assert_eq!(
        shop.count("orders WHERE status = 'confirmed'").await as usize,
        VOUCHERS * UNITS_OF_EACH
    );
    shop.audit().await;
    let log = std::fs::read_to_string(postgres.log_file()).unwrap();
    assert!(log.contains("ready to accept connections"), "this is not the server's log");
    let deadlock =
        log.find("deadlock detected").map(|at| Vec::from_iter(log[at..].lines().take(40)));
    assert!(deadlock.is_none(), "{deadlock:#?}");
}
