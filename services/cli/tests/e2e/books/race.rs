//! A hundred tills race on the same codes, among undos, partial refunds and new codes, while the apis are killed.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use super::{scan, till_in};
use crate::{
    selling::steps::{
        expect_clean_audit, expect_stock, paid, read_code, refund, replace_code, undo, yuan,
    },
    support::{Answer, Api, Call, Shop, eventually, until},
};

const ORDERS: usize = 6;
const UNITS: i64 = 40;
const KILLS: usize = 6;

/// An order, and what the callers were told of it.
#[derive(Default)]
struct Told {
    id: String,
    code: RefCell<String>,
    used: Cell<i64>,
    refunded: Cell<i64>,
    restocked: Cell<i64>,
}

struct Race {
    shop: Shop,
    orders: Vec<Told>,
    is_over: Cell<bool>,
    answers: Cell<usize>,
    lost_answers: Cell<usize>,
}

impl Race {
    /// Repeats a request on any api until it has a clear answer.
    async fn ask(&self, request: impl Fn(&Api) -> Call) -> Answer {
        eventually("an api answers", async || {
            let apis = self.shop.apis();
            let answer =
                request(apis.get(rand::random_range(0..apis.len().max(1)))?).try_send().await;
            self.lost_answers.set(self.lost_answers.get() + usize::from(answer.is_err()));
            self.answers.update(|count| count + usize::from(answer.is_ok()));
            answer.ok().filter(|answer| answer.status != 503)
        })
        .await
    }

    async fn till(&self, number: usize) {
        let (mut random, till) =
            (StdRng::seed_from_u64(number as u64), till_in(&number.to_string()));
        for receipt in (0..).take_while(|_| !self.is_over.get()) {
            let (order, units) =
                (&self.orders[random.random_range(0..ORDERS)], random.random_range(1..=3));
            let code = order.code.borrow().clone();
            let request = |api: &Api| scan(api, &till, &code, &receipt.to_string(), units);
            let answer = self.ask(request).await;
            match answer.kind() {
                // Most are undone, so that units stay to be fought over.
                "accepted" if random.random_bool(0.7) => {
                    self.ask(|api| undo(api, &answer).bearer(&till)).await.expect(200);
                    self.ask(request).await.expect_problem(409, "redemption_undone");
                }
                "accepted" => order.used.set(order.used.get() + units),
                "already_redeemed" | "not_enough_left" | "code_not_found" => {}
                _ => panic!("{}", answer.text),
            }
            tokio::time::sleep(Duration::from_millis(random.random_range(0..300))).await;
        }
    }

    async fn desk(&self, order: &Told) {
        for number in (0..20).take_while(|_| !self.is_over.get()) {
            let restock = number % 2 == 0;
            let terms = json!({ "quantity": 1, "reference": number, "restock": restock });
            let answer = self.ask(|api| refund(api, &order.id, terms.clone())).await;
            if answer.kind() != "not_enough_left" {
                answer.expect(200);
                order.refunded.set(order.refunded.get() + 1);
                order.restocked.set(order.restocked.get() + i64::from(restock));
            }
            if restock {
                self.ask(|api| replace_code(api, &order.id).by_admin()).await.expect(200);
                let code = self.ask(|api| read_code(api, &order.id).by_admin()).await.expect(200);
                order.code.replace(code.field("code"));
            }
            tokio::time::sleep(Duration::from_millis(400)).await;
        }
    }
}

#[tokio::test]
async fn slow_no_unit_is_used_twice_or_both_used_and_refunded_and_the_stock_is_conserved() {
    let shop = Shop::migrated().await;
    let [.., first, second] =
        shop.start_all(["relay", "consumer", "reconciler", "api", "api"]).await;
    let terms =
        json!({ "total": ORDERS as i64 * UNITS, "max_quantity": UNITS, "price": yuan(100) });
    let (voucher, mut orders) = (shop.create_voucher_with(terms).await, Vec::new());
    for user in 0..ORDERS {
        let (id, code) = paid(&shop, &voucher, &user.to_string(), UNITS).await;
        orders.push(Told { id, code: code.into(), ..Told::default() });
    }
    let race =
        Race { shop, orders, is_over: false.into(), answers: 0.into(), lost_answers: 0.into() };
    let Race { shop, orders, .. } = &race;

    let kills = async {
        let mut apis = [first, second];
        for kill in 0..KILLS {
            let enough = race.answers.get() + 400;
            until("the tills get on", async || race.answers.get() >= enough).await;
            apis[kill % 2].kill();
            apis[kill % 2] = shop.start("api").await;
        }
        race.is_over.set(true);
    };
    let tills = join_all((0..100).map(|number| race.till(number)));
    tokio::join!(kills, tills, join_all(orders.iter().map(|order| race.desk(order))));

    for told in orders {
        let (stored, [used, refunded]) =
            (shop.order(&told.id).await, [told.used.get(), told.refunded.get()]);
        assert_eq!([&stored["redeemed"], &stored["refunded"]], [used, refunded]);
        assert!(used + refunded <= UNITS, "{stored}");
    }
    let restocked: i64 = orders.iter().map(|it| it.restocked.get()).sum();
    let refunded: i64 = orders.iter().map(|it| it.refunded.get()).sum();
    expect_stock(shop, &voucher, restocked, refunded - restocked).await;
    expect_clean_audit(shop).await;
    let (undos, lost) =
        (shop.count("order_history WHERE movement = 'undo'").await, race.lost_answers.get());
    println!(
        "{} redemptions, {undos} undos, {refunded} refunds, {lost} lost answers",
        shop.redemptions().await
    );
    assert!(undos > 0 && refunded > 0 && lost > 0, "the race proves too little");
    assert!(
        shop.count("orders WHERE redeemed + refunded = quantity").await > 0,
        "no order was used up"
    );
}
