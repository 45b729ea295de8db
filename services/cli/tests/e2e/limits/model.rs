//! Random operations on a group go to the real service and to a small model, and the two must agree.
//!
//! The group has two draws that drand seeds, and a waiting list. Accounts may share a phone.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{ask, grant, phone};
use crate::line::steps::give_signature;
use crate::support::{Drand, Manner, Shop};

const VOUCHERS: usize = 3;
const DRAWS: usize = 2;
const ACCOUNTS: usize = 8;
const PHONES: usize = 7;
const UNITS: usize = 2;

#[derive(Default)]
struct Model {
    has_started: bool,
    /// Each account's live order, by its voucher.
    live: BTreeMap<usize, usize>,
    /// The account of each pair of voucher and phone.
    bound: BTreeMap<(usize, usize), usize>,
    lines: [Vec<usize>; VOUCHERS],
    closed: usize,
}

impl Model {
    fn free(&self, voucher: usize) -> usize {
        UNITS - self.live.values().filter(|of| **of == voucher).count()
    }

    fn is_limited(&self, voucher: usize, account: usize, phone: Option<usize>) -> bool {
        let is_in_the_way = |(&(of, known), other): (&(usize, usize), &usize)| {
            Some(known) == phone
                && *other != account
                && (of == voucher || self.live.contains_key(other))
        };
        self.live.contains_key(&account) || self.bound.iter().any(is_in_the_way)
    }

    /// By a phone that the account has used for this voucher before.
    fn was_limited(&self, voucher: usize, account: usize) -> bool {
        let own = self.bound.iter().filter(|it| it.0.0 == voucher && *it.1 == account);
        own.map(|it| it.0.1).any(|phone| self.is_limited(voucher, account, Some(phone)))
    }

    fn ask(
        &mut self,
        route: &str,
        voucher: usize,
        account: usize,
        phone: Option<usize>,
    ) -> &'static str {
        let is_open = self.has_started || voucher >= DRAWS;
        if route == "entries" && self.lines[voucher].contains(&account) {
            return "accepted";
        } else if self.live.get(&account) == Some(&voucher) {
            return "already_ordered";
        } else if route == "orders" && !is_open {
            return "not_started";
        } else if route != "entries" && self.free(voucher) == 0 {
            return "sold_out";
        } else if route != "grants" && phone.is_none() {
            return "identity_needed";
        } else if self.is_limited(voucher, account, phone)
            || route != "grants" && self.was_limited(voucher, account)
        {
            return "limit_reached";
        }
        self.bound.extend(phone.map(|phone| ((voucher, phone), account)));
        if route == "entries" {
            self.lines[voucher].push(account);
        } else {
            self.lines[voucher].retain(|waiting| *waiting != account);
            self.live.insert(account, voucher);
        }
        "accepted"
    }

    /// The vouchers take turns in the order of their ids.
    fn serve(&mut self) {
        for voucher in if self.has_started { 0 } else { DRAWS }..VOUCHERS {
            while self.free(voucher) > 0 && !self.lines[voucher].is_empty() {
                let account = self.lines[voucher].remove(0);
                if self.was_limited(voucher, account) {
                    self.closed += 1;
                } else {
                    self.live.insert(account, voucher);
                }
            }
        }
    }
}

/// Makes the draws, the last one first, and puts the model's lines in the order of their public records.
async fn draw(shop: &Shop, ids: &[String], model: &mut Model) {
    shop.start_draws(&[&ids[0], &ids[1]]).await;
    for voucher in (0..DRAWS).rev() {
        let id = &ids[voucher];
        let signature = Drand::signature(Drand::round_of(&shop.draw_record(id).await));
        let secret = give_signature(&shop.api(), id, &signature).await.expect(200).field("secret");
        let seed = hex::encode(Sha256::digest(hex::decode(signature).unwrap()));
        let mut hashes = BTreeMap::new();
        for account in &model.lines[voucher] {
            let ticket = shop.entry(id, &account.to_string()).await["ticket"].take();
            hashes.insert(Sha256::digest(format!("{secret}:{seed}:{ticket}")).to_vec(), *account);
        }
        model.lines[voucher] = hashes.into_values().collect();
    }
    model.has_started = true;
}

/// Each account's latest order for each voucher, and whether it is live.
async fn stored(shop: &Shop, group: &str) -> BTreeMap<(usize, usize), (String, bool)> {
    let sql = format!(
        "SELECT user_id::integer, right(voucher_id, 1)::integer, id::text, status <> 'cancelled'
         FROM order_states WHERE starts_with(voucher_id, '{group}') ORDER BY seq"
    );
    let rows = shop.query(&sql).await.into_iter();
    rows.map(|row| {
        ([0, 1].map(|at| row.get::<_, i32>(at) as usize).into(), (row.get(2), row.get(3)))
    })
    .collect()
}

async fn agree(shop: &Shop, seed: u64, heard: &mut BTreeSet<&str>) -> Model {
    let (api, group, mut random) = (shop.api(), format!("g{seed}-"), StdRng::seed_from_u64(seed));
    let ids: Vec<String> = (0..VOUCHERS).map(|number| format!("{group}{number}")).collect();
    for (number, id) in ids.iter().enumerate() {
        let mut terms = json!({ "id": id, "total": UNITS, "group": group, "one_per": ["phone_number"], "max_rebuys": 100 });
        if number < DRAWS {
            terms["seed_source"] = "drand".into();
            shop.create_draw(terms).await;
        } else {
            shop.create_waitlist(terms).await;
        }
    }
    let (mut model, mut orders) = (Model::default(), stored(shop, &group).await);
    for step in 0..70 {
        let (account, voucher) =
            (random.random_range(0..ACCOUNTS), random.random_range(0..VOUCHERS));
        // Most accounts keep to one phone, which the first and the last share.
        let number = if random.random_ratio(1, 5) {
            random.random_range(0..=PHONES)
        } else {
            account % PHONES
        };
        let (user, id) = (account.to_string(), &ids[voucher]);
        let choices =
            if model.has_started { ["entries", "orders", "cancel"] } else { ["entries"; 3] };
        let route =
            if random.random_ratio(1, 12) { "grants" } else { choices[random.random_range(0..3)] };
        if step == 25 {
            draw(shop, &ids, &mut model).await;
        } else if route == "cancel" {
            let Some(voucher) = model.live.remove(&account) else { continue };
            let cancel = api.step(&orders[&(account, voucher)].0, "cancel").by(&user);
            cancel.header("prefer", "wait=5").patiently().await.expect(200);
        } else {
            let number = Some(number).filter(|number| *number < PHONES && route != "grants");
            let replaces = orders.get(&(account, voucher)).map(|order| &*order.0);
            let call = match (route, number) {
                ("grants", _) => grant(&api, id, &user, replaces),
                (_, number) => {
                    let claims = number.map_or(json!({}), |number| phone(&number.to_string()));
                    ask(&api, id, route, &user, claims).json(&json!({ "replaces": replaces }))
                }
            };
            shop.redis_catches_up(id).await;
            let expected = model.ask(route, voucher, account, number);
            assert_eq!(
                call.patiently().await.kind(),
                expected,
                "seed {seed}, step {step}: {route}"
            );
            heard.insert(expected);
        }
        model.serve();
        shop.lines_rest().await;
        orders = stored(shop, &group).await;
        let live = orders.iter().filter(|(_, order)| order.1).map(|(key, _)| *key);
        assert_eq!(
            Vec::from_iter(live),
            Vec::from_iter(model.live.clone()),
            "seed {seed}, step {step}"
        );
    }
    model
}

#[tokio::test]
async fn a_group_with_persons_and_drand_agrees_with_its_model() {
    let drand = Drand::start(&[Manner::Down]).await;
    let shop = Shop::on(drand.settings()).await;
    shop.start("serve").await;
    let (mut heard, mut closed) = (BTreeSet::new(), 0);
    for seed in 0..4 {
        closed += agree(&shop, seed, &mut heard).await.closed;
    }
    assert!(closed > 0, "no run got as far as passing an entry over");
    assert!(heard.contains("limit_reached") && heard.contains("identity_needed"), "{heard:?}");
    shop.settle().await;
    shop.audit().await;
}
