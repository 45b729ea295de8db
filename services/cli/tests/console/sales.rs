//! Whoever runs the sale.

use serde_json::json;

use crate::{
    stage::{ADMIN, SUPPORT, Stage},
    support::until,
};

#[tokio::test]
async fn a_voucher_is_created_with_every_term_in_local_time_and_major_units_and_is_copied() {
    let stage = Stage::open().await;
    let mei = stage.signed_in("mei", ADMIN).await;
    mei.sees("There is no voucher yet").await;
    mei.press("New voucher").await;
    for group in ["At the till", "Waiting list or draw", "Who may buy", "More"] {
        mei.press(group).await;
    }
    for (label, text) in [
        ("Name", " Gala night "),
        ("Currency", "rmb"),
        ("Units in all", "1.000"),
        ("Most units in one order", "２"),
        ("Starts", "2099-11-11T00:00"),
        ("Ends", "2099-11-10T22:00"),
        ("Time to pay", "15"),
        ("Time to pay for winners from the line", "2"),
        ("Codes work from", "2099-11-12T09:00"),
        ("Codes work until", "2099-12-31T23:59"),
        ("Only at these stores", "bund， airport"),
        ("The public number that you will enter", "The closing index"),
        ("Only for members with this role", "club:gold"),
        ("Open to all from", "2099-11-11T01:00"),
        ("One for each person, known by", "phone_number"),
        ("Group", "galas"),
        ("Second chances", "1"),
        ("Own value 1: its name", "sku"),
        ("Own value 1: its text, which anyone can read", "G-1"),
        ("Id", "gala"),
    ] {
        mei.fill(label, text).await;
    }
    mei.press("By a draw among all who enter before the start").await;
    mei.press("Also a public number that I name below, and enter after the start").await;
    mei.press("Show it in the shop's list").await;
    mei.press("Create the voucher").await;
    assert!(mei.error("Price of one unit").await.contains("0 if the voucher is free"));
    assert!(mei.error("Currency").await.contains("three letters"));
    assert!(mei.error("Units in all").await.contains("whole number"));
    for (label, text) in
        [("Price of one unit", "19,9"), ("Currency", "cny"), ("Units in all", "1000")]
    {
        mei.fill(label, text).await;
    }
    mei.press("Create the voucher").await;
    assert_eq!(mei.error("Ends").await, "The end must be later than the start.");
    mei.fill("Ends", "2099-11-11T22:00").await;
    mei.press("Create the voucher").await;
    mei.sees("Gala night Not started 19.90 CNY · Draw · Members · Not listed · Starts 11 Nov 2099, 00:00 CST").await;

    let terms = json!({
        "name": "Gala night", "total": 1_000, "price": { "amount": 1_990, "currency": "CNY" }, "max_quantity": 2,
        "starts_at": "2099-11-10T16:00:00Z", "ends_at": "2099-11-11T14:00:00Z", "paused": false, "listed": false,
        "pay_within_seconds": 900, "line_pay_within_seconds": 172_800, "stores": ["airport", "bund"],
        "redeem_from": "2099-11-12T01:00:00Z", "redeem_until": "2099-12-31T15:59:00Z", "line": "draw",
        "seed_source": "The closing index", "members": { "scope": "club:gold", "until": "2099-11-10T17:00:00Z" },
        "one_per": ["phone_number"], "group": "galas", "max_rebuys": 1, "metadata": { "sku": "G-1" }, "test": false,
    });
    let stored = stage.voucher("gala").await;
    terms
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(name, value)| assert_eq!(stored[name], *value, "{name}"));

    mei.press("Copy").await;
    mei.fill("Id", "gala").await;
    mei.press("Create the voucher").await;
    assert!(mei.error("Id").await.contains("already"));
    mei.fill("Id", "").await;
    mei.press("Create the voucher").await;
    mei.sees("Gala night (copy)").await;
    let copy = stage.voucher(mei.path().await.strip_prefix("sales/").unwrap()).await;
    let differs = terms.as_object().unwrap().iter().filter(|(name, value)| copy[name] != **value);
    assert_eq!(differs.map(|(name, _)| name).collect::<Vec<_>>(), ["name", "paused"]);
    mei.press("Delete").await;
    mei.press("Delete it").await;
    mei.sees("The voucher is deleted.").await;
    assert_eq!(stage.count("vouchers").await, 1);
}

#[tokio::test]
async fn two_peoples_edits_do_not_overwrite_each_other() {
    let stage = Stage::open().await;
    // The form cannot show the microseconds, nor the blanks, and must not lose them for that.
    let odd = json!({ "ends_at": "2099-01-01T00:00:01.000002Z", "metadata": { "note": " a\r\nb ", "old": "1" } });
    stage.coffee(odd.clone()).await;
    let mei = stage.signed_in("mei", ADMIN).await;
    mei.go("sales/coffee/edit").await;
    mei.fill("Price of one unit", "12").await;
    mei.fill("Name", "Large coffee").await;
    mei.fill("Own value 2: its name", "new").await;
    stage
        .api()
        .edit("coffee", json!({ "total": 50, "price": { "amount": 1_100, "currency": "CNY" }, "metadata": { "toms": "2" } }))
        .await
        .expect(200);
    mei.press("Save the changes").await;
    assert!(mei.error("Price of one unit").await.replace('\u{a0}', " ").contains("“11.00 CNY”"));
    assert_eq!(
        (mei.value("Name").await, &stage.voucher("coffee").await["name"]),
        ("Large coffee".into(), &json!("Coffee"))
    );

    mei.press("Save the changes").await;
    mei.sees("Your changes are saved.").await;
    let stored = stage.voucher("coffee").await;
    assert_eq!(
        json!([
            stored["name"],
            stored["total"],
            stored["price"]["amount"],
            stored["ends_at"],
            stored["metadata"]
        ]),
        json!(["Large coffee", 50, 1_200, odd["ends_at"], { "note": " a\r\nb ", "new": "1", "toms": "2" }])
    );
    mei.press("History").await;
    mei.sees("Price: 11.00 CNY → 12.00 CNY").await;

    mei.go("sales/coffee/edit").await;
    mei.fill("Currency", "KWD").await;
    mei.fill("Price of one unit", "1。250").await;
    mei.press("Save the changes").await;
    mei.sees("1.250 KWD").await;

    // In Berlin, the clocks skip this half hour.
    mei.press("Time zone: Asia/Shanghai").await;
    mei.fill("Show times in", "Europe/Berlin").await;
    mei.press("Save").await;
    mei.go("sales/coffee/edit").await;
    assert_eq!(mei.value("Ends").await, "2099-01-01T01:00:01");
    mei.fill("Ends", "2099-03-29T02:30").await;
    mei.press("Save the changes").await;
    assert!(mei.error("Ends").await.contains("The clocks change"));
}

#[tokio::test]
async fn a_live_sale_is_watched_paused_restocked_and_called_off() {
    let stage = Stage::open().await;
    stage.coffee(json!({ "total": 3, "line": "waitlist" })).await;
    let mei = stage.signed_in("mei", ADMIN).await;
    mei.sees("Coffee On sale 9.90 CNY · Waiting list 0 of 3 sold").await;
    mei.press("Coffee").await;
    stage.paid_order("coffee", "ann", 2).await;
    stage.confirmed_order("coffee", "bob").await;
    stage.api().post("/v1/vouchers/coffee/entries").by("cat").await.expect(201);
    for figure in ["3 of 3 sold", "Takings 19.80 CNY", "Unpaid 1 ", "In line 1 ", "Backlog 0 "] {
        mei.sees(figure).await;
    }
    let curve = mei.run("return document.querySelector('.curve').ariaLabel").await;
    assert!(curve.as_str().unwrap().starts_with("The orders rose to 2 "), "{curve}");

    mei.press("Pause").await;
    assert_eq!(stage.voucher("coffee").await["paused"], true);
    mei.press("Resume").await;
    mei.press("Add units").await;
    mei.fill("Units to add", "5").await;
    stage.api().edit("coffee", json!({ "total": 4 })).await.expect(200);
    mei.press("Add these units").await;
    mei.sees("The total has changed since this page was opened, and is now 4.").await;
    mei.press("Add these units").await;
    mei.sees("4 of 9 sold").await;
    mei.press("Line").await;
    mei.sees("cat Got an order").await;

    mei.go("sales/coffee/edit").await;
    mei.fill("Units in all", "1").await;
    mei.press("Save the changes").await;
    assert!(mei.error("Units in all").await.contains("already sold"));
    mei.go("sales/coffee").await;
    mei.press("Call off").await;
    mei.sees("ends for good, with 4 sold").await;
    mei.fill("Reason", "No beans").await;
    mei.press("Call it off for good").await;
    mei.sees("Its paid orders stay paid until each is refunded.").await;
    assert_eq!(stage.voucher("coffee").await["state"], "cancelled");
    mei.lacks("Add units").await;
}

#[tokio::test]
async fn a_halt_shows_on_every_page_and_only_the_halt_that_was_seen_is_lifted() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    let (order, _) = stage.paid_order("coffee", "ann", 1).await;
    let (mei, tom) = (stage.signed_in("mei", ADMIN).await, stage.by_hand("tom", SUPPORT).await);
    mei.press("Halt the shop").await;
    // A form that was opened before a halt leaves that halt as it is.
    stage.api().put("/v1/halt").by_admin().json(&json!({ "reason": "A drill" })).await.expect(200);
    mei.fill("Reason", "Too late").await;
    mei.press("Halt the shop now").await;
    mei.sees("Reason: A drill Resume the shop The shop is already halted").await;
    mei.press("Halt the tills too").await;
    mei.press("Halt the tills now").await;
    mei.sees("The shop and its tills are halted").await;
    mei.sees("Coffee Halted").await;
    stage.api().delete("/v1/halt").by_admin().await.expect(204);

    mei.go("halt").await;
    mei.fill("Reason", "Wrong prices").await;
    mei.press("Halt the shop now").await;
    mei.sees("The shop is halted, and nobody can buy. mei halted it").await;
    stage.buy("coffee", "bob").await.expect_problem(409, "paused");
    for page in [
        "",
        "sales/coffee",
        "orders",
        &format!("orders/{order}"),
        "books",
        "customer?id=ann",
        "tills",
        "preferences",
    ] {
        let text = tom.get(page).await.text;
        assert!(
            text.contains("Reason: Wrong prices") && !text.contains("Resume the shop"),
            "{page}"
        );
    }

    mei.press("Resume the shop").await;
    stage.execute("UPDATE halts SET reason = 'Orders were lost', actor = NULL").await;
    mei.press("Resume the shop").await;
    mei.sees("its database has lost changes").await;
    assert_eq!(stage.api().get("/v1/halt").by_admin().await.body["halted"], true);
    mei.press("The operator has said that the shop can resume").await;
    mei.press("Resume the shop").await;
    mei.sees("The shop is open again.").await;
    until("the shop sells", async || stage.buy("coffee", "bob").await.status == 202).await;
}
