//! A cashier, on a phone.

use fantoccini::Locator;
use serde_json::json;

use crate::{
    browser::{Browser, Device, PHONE},
    network::{Network, Weather},
    stage::{ADMIN, Stage},
};

const CODE: &str = "Or scan or type the customer's code";

fn phone() -> Device {
    Device { size: PHONE, ..Device::default() }
}

async fn paired(stage: &Stage, root: &str, device: Device) -> Browser {
    let till = json!({ "name": "Desk", "store": "bund" });
    let code = stage
        .api()
        .post("/v1/tills")
        .by_admin()
        .json(&till)
        .await
        .expect(201)
        .field("pairing_code");
    let phone = Browser::open(stage, root, device).await;
    phone.go("till").await;
    phone.fill("Pairing code", &code.to_lowercase()).await;
    phone.press("Pair").await;
    phone.sees("Desk · bund").await;
    phone
}

async fn redeem(phone: &Browser, quantity: i32) {
    phone.click(Locator::Css(&format!("[name=quantity][value='{quantity}']"))).await;
    phone.press("Redeem").await;
}

async fn check(phone: &Browser, code: &str) {
    phone.fill(CODE, code).await;
    phone.press("Check").await;
}

#[tokio::test]
async fn a_phone_is_paired_by_a_picture_scans_with_its_camera_undoes_a_mistake_and_is_revoked() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    let (order, code) = stage.paid_order("coffee", "ann", 3).await;
    let (mei, phone) = (stage.signed_in("mei", ADMIN).await, stage.stranger(phone()).await);
    mei.press("Tills").await;
    mei.press("Add a till").await;
    mei.fill("Name of the till", "Front desk").await;
    mei.fill("Short name of its store", "the bund").await;
    mei.press("Show the pairing code").await;
    assert!(mei.error("Short name of its store").await.contains("no spaces"));
    mei.fill("Short name of its store", "bund").await;
    mei.press("Show the pairing code").await;
    let link = mei.qr_code().await;
    phone.go(&link).await;
    assert_eq!(phone.path().await, "till/pair");
    phone.press("Pair").await;
    phone.sees("This device is now the till “Front desk”.").await;
    let cookie = phone.client.get_named_cookie("seckill_till").await.unwrap();
    assert!(
        cookie.expires_datetime().unwrap().unix_timestamp()
            > jiff::Timestamp::now().as_second() + 300 * 86_400
    );

    phone.go("").await;
    phone.hold_up(&code);
    phone.press("Scan with the camera").await;
    phone.sees("This code is good for Coffee 3 of 3 left").await;
    phone.press("Redeem").await;
    assert_eq!(stage.order(&order).await["redeemed"], 0, "no quantity is chosen for the cashier");
    redeem(&phone, 2).await;
    phone.sees("YES 2 × Coffee").await;
    phone.sees("The code has 1 more.").await;
    assert_eq!(stage.order(&order).await["redeemed"], 2);
    phone.press("A mistake? Undo this").await;
    phone.press("Undo the use").await;
    phone.sees("The use is undone.").await;
    assert_eq!(stage.order(&order).await["redeemed"], 0);

    mei.go(&link).await;
    mei.press("Pair").await;
    mei.sees("This pairing code does not work.").await;
    mei.go("tills").await;
    mei.sees("bund Paired").await;
    mei.press("Revoke").await;
    mei.press("Revoke the till").await;
    check(&phone, &code).await;
    phone.sees("NO This till has been revoked.").await;
    phone.go("books").await;
    phone.sees("Sign in to seckill").await;
}

#[tokio::test]
async fn a_hand_scanner_needs_no_tap_and_each_no_has_its_reason() {
    let stage = Stage::open().await;
    let mut codes = Vec::new();
    for (id, terms) in [
        ("coffee", json!({})),
        ("elsewhere", json!({ "stores": ["airport"] })),
        ("later", json!({ "redeem_from": "2099-01-01T00:00:00Z" })),
        ("refunded", json!({})),
        ("called-off", json!({})),
    ] {
        let mut terms = terms;
        terms["id"] = id.into();
        codes.push(stage.paid_order(&stage.coffee(terms).await, "ann", 1).await);
    }
    stage.api().step(&codes[3].0, "refund").by_admin().await.expect(200);
    stage
        .api()
        .post("/v1/vouchers/called-off/cancel")
        .by_admin()
        .json(&json!({ "reason": "None" }))
        .await
        .expect(200);
    let phone = paired(&stage, &stage.root, phone()).await;

    // A scanner often reads a code twice, and its second Enter must not redeem.
    for _ in 0..2 {
        phone.scan(&codes[0].1).await;
        phone.sees("This code is good for Coffee").await;
    }
    assert_eq!(stage.redemptions().await, 0);
    phone.press("Redeem").await;
    phone.sees("YES 1 × Coffee").await;
    for (code, reason) in [
        (&*codes[0].1, "NO Nothing is left on this code. It was last used at"),
        (&codes[1].1, "NO This voucher is not good at this store."),
        (
            &codes[2].1,
            "NO It is too early for this voucher. It is good from 1 Jan 2099, 08:00 CST.",
        ),
        (&codes[3].1, "NO This order was refunded."),
        (&codes[4].1, "NO The shop has called this offer off."),
        ("3467-9ACD-EFHJ-KMNP", "NO This code is not known."),
        ("6901234567892", "NO This is not a voucher's code."),
    ] {
        phone.scan(code).await;
        phone.sees(reason).await;
        phone.lacks("YES").await;
    }
    stage
        .api()
        .put("/v1/halt")
        .by_admin()
        .json(&json!({ "reason": "A drill", "tills": true }))
        .await
        .expect(200);
    phone.scan(&codes[1].1).await;
    phone.sees("NO The shop has halted all tills.").await;
    stage.api().delete("/v1/halt").by_admin().await.expect(204);

    stage.execute("UPDATE order_history SET at = at - interval '16 minutes'").await;
    phone.press("Undo").await;
    phone.press("Undo the use").await;
    phone.sees("Ask support to undo this one.").await;
    assert_eq!(stage.order(&codes[0].0).await["redeemed"], 1);
    let logs = stage.logs().replace('-', "");
    assert!(codes.iter().all(|(_, code)| !logs.contains(&code.replace('-', ""))));
}

#[tokio::test]
async fn on_a_bad_network_there_is_no_yes_without_a_record_and_no_second_unit() {
    let stage = Stage::open().await;
    stage.coffee(json!({ "total": 30, "max_quantity": 30 })).await;
    let (order, code) = stage.paid_order("coffee", "ann", 30).await;
    let to_console = Network::before(stage.console.address("console").unwrap()).await;
    let phone = paired(&stage, &to_console.url, phone()).await;
    let used = async || stage.order(&order).await["redeemed"].as_i64().unwrap();

    for network in [&to_console, &stage.to_api] {
        for (weather, scans_again) in [
            (Weather::Down, false),
            (Weather::Deaf, false),
            (Weather::Deaf, true),
            (Weather::Cut, true),
        ] {
            let before = used().await;
            check(&phone, &code).await;
            network.turns(weather);
            redeem(&phone, 2).await;
            phone.sees("No answer came. Hand nothing over yet").await;
            phone.lacks("YES").await;
            assert_eq!(used().await, before + if weather == Weather::Down { 0 } else { 2 });
            network.turns(Weather::Fair);
            match scans_again {
                true => check(&phone, &code).await,
                false => phone.click(Locator::Css(".offer button")).await,
            }
            phone.sees("YES 2 × Coffee").await;
            assert_eq!(
                (used().await, phone.text().await.contains("has already recorded it")),
                (before + 2, weather != Weather::Down)
            );
        }

        // The last customer's yes does not stay up for a code that could not be checked.
        network.turns(Weather::Down);
        check(&phone, &code).await;
        phone.lacks("YES").await;
        assert_eq!(phone.value(CODE).await, code);
        network.turns(Weather::Fair);
    }

    check(&phone, &code).await;
    to_console.turns(Weather::Deaf);
    redeem(&phone, 1).await;
    to_console.turns(Weather::Fair);
    redeem(&phone, 3).await;
    phone.sees("YES 1 × Coffee").await;
    assert_eq!(used().await, 17);

    // The next customer is scanned while a redemption is on its way. Its yes must not be lost, nor pass for theirs.
    let (_, next) = stage
        .paid_order(&stage.coffee(json!({ "id": "tea", "name": "Tea" })).await, "bob", 1)
        .await;
    phone.go("till").await;
    check(&phone, &code).await;
    phone.scan("2").await;
    to_console.turns(Weather::Slow);
    phone.type_keys("").await;
    phone.type_keys(&next).await;
    phone.sees("Wait for the answer").await;
    to_console.turns(Weather::Fair);
    phone.sees("YES 2 × Coffee Hand it over. Recorded at").await;
    // Of two checks, the later counts.
    to_console.turns(Weather::Slow);
    phone.type_keys(&code).await;
    phone.type_keys(&next).await;
    to_console.turns(Weather::Fair);
    phone.sees("This code is good for Tea").await;
}

#[tokio::test]
async fn the_till_works_without_scripts_and_for_a_cashier_with_an_account() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    let (order, code) = stage.paid_order("coffee", "ann", 2).await;
    let phone = paired(&stage, &stage.root, Device { runs_scripts: false, ..phone() }).await;
    phone.lacks("Scan with the camera").await;
    check(&phone, &code).await;
    redeem(&phone, 1).await;
    phone.sees("Hand it over. Recorded at").await;
    phone.client.refresh().await.unwrap();
    phone.sees("YES 1 × Coffee This till has already recorded it").await;
    check(&phone, &code).await;
    phone.sees("1 of 2 left").await;
    assert_eq!(stage.order(&order).await["redeemed"], 1);

    let kim = stage.signed_in("kim", "seckill:redeem seckill:store:airport").await;
    kim.sees("Till · airport").await;
    kim.lacks("Books").await;
    check(&kim, &code).await;
    kim.press("Redeem").await;
    kim.sees("That was its last unit.").await;
    assert_eq!(stage.count("order_history WHERE store = 'airport'").await, 1);
}
