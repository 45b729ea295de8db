//! The api goes away.

use serde_json::json;

use crate::{
    browser::Device,
    network::{Network, Weather},
    stage::{ADMIN, Stage},
};

#[tokio::test]
async fn a_page_says_that_the_api_is_away_and_keeps_what_was_typed() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    let mei = stage.signed_in("mei", ADMIN).await;
    stage.to_api.turns(Weather::Down);
    mei.sees("This page is not up to date").await;
    mei.sees("0 of 10 sold").await;
    mei.press("Books").await;
    mei.sees("seckill does not answer").await;
    stage.console.ops().get("/readyz").await.expect(200);
    stage.to_api.turns(Weather::Fair);
    mei.press("Try again").await;
    mei.sees("Nothing was paid").await;

    mei.go("new-voucher").await;
    for (label, text) in [("Name", "Tea"), ("Price of one unit", "5"), ("Units in all", "7")] {
        mei.fill(label, text).await;
    }
    stage.to_api.turns(Weather::Down);
    mei.press("Create the voucher").await;
    mei.sees("What you typed is kept").await;
    stage.to_api.turns(Weather::Fair);
    assert_eq!(
        (mei.value("Name").await, mei.value("Currency").await),
        ("Tea".into(), "CNY".into())
    );
    mei.press("Create the voucher").await;
    mei.sees("0 of 7 sold").await;

    // The units are added, and the answer is lost.
    let to_console = Network::before(stage.console.address("console").unwrap()).await;
    mei.go(&format!("{}{}/restock", to_console.url, mei.path().await)).await;
    mei.fill("Units to add", "2").await;
    to_console.turns(Weather::Deaf);
    mei.press("Add these units").await;
    to_console.turns(Weather::Fair);
    mei.press("Add these units").await;
    mei.sees("Nothing was added a second time.").await;
    mei.sees("0 of 9 sold").await;

    mei.go("import").await;
    std::fs::write(stage.dir().join("tea.csv"), "id,name,total\ntea,Tea,5\n").unwrap();
    mei.field("Spreadsheet")
        .await
        .send_keys(stage.dir().join("tea.csv").to_str().unwrap())
        .await
        .unwrap();
    stage.to_api.turns(Weather::Down);
    mei.press("Show what would change").await;
    mei.sees("What you typed is kept").await;
    stage.to_api.turns(Weather::Fair);
    mei.press("Show what would change").await;
    mei.sees("Vouchers to create: 1.").await;

    mei.go("sales/coffee/restock").await;
    mei.fill("Units to add", "3").await;
    stage.console.kill();
    mei.press("Add these units").await;
    mei.sees("No answer came. What you typed is still here").await;
    assert_eq!(mei.value("Units to add").await, "3");
}

#[tokio::test]
async fn without_scripts_a_person_signs_in_and_a_form_outlasts_an_outage() {
    let stage = Stage::open().await;
    let mei = stage.stranger(Device { runs_scripts: false, ..Device::default() }).await;
    let link = stage.link("mei", ADMIN, &[]).await;
    mei.go(&link).await;
    mei.fill("Your sign-in link", &link).await;
    mei.press("Sign in").await;
    mei.press("New voucher").await;
    for (label, text) in [
        ("Name", "Tea"),
        ("Price of one unit", "0"),
        ("Currency", "EUR"),
        ("Units in all", "7"),
        ("Ends", "2099-01-01T12:00"),
    ] {
        mei.fill(label, text).await;
    }
    stage.to_api.turns(Weather::Down);
    mei.press("Create the voucher").await;
    mei.sees("What you typed is kept").await;
    stage.to_api.turns(Weather::Fair);
    mei.press("Try again").await;
    mei.sees("Tea On sale Free · Ends 1 Jan 2099, 12:00 UTC").await;
}
