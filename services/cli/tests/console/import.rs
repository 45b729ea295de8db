//! Uploading a spreadsheet.

use std::path::Path;

use serde_json::json;

use crate::{
    browser::Browser,
    stage::{ADMIN, Stage},
    support::repository,
};

const AGAIN: &str = "Another file, which is shown before it changes anything";

async fn upload(browser: &Browser, label: &str, file: &Path) {
    browser.field(label).await.send_keys(file.to_str().unwrap()).await.unwrap();
    browser.click(fantoccini::Locator::Css("main .form .main")).await;
}

#[tokio::test]
async fn a_spreadsheet_changes_only_what_its_preview_has_shown() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    let (mei, file) = (stage.signed_in("mei", ADMIN).await, stage.dir().join("friday.csv"));
    mei.press("Import a spreadsheet").await;
    std::fs::write(&file, "id;name;total;price;currency\ncoffee;Coffee;many;9,90;CNY\n").unwrap();
    upload(&mei, "Spreadsheet", &file).await;
    mei.sees("The file has 1 fault, so nothing was changed.").await;
    mei.sees("2 total").await;

    let rows = "\u{feff}id;name;total;price;currency;starts_at\r\ncoffee;Coffee;20;9,90;CNY;\r\ntea;奶茶;5;1;CNY;2099-11-11 10:00\r\n";
    std::fs::write(&file, rows).unwrap();
    upload(&mei, AGAIN, &file).await;
    mei.sees("Vouchers to create: 1. To change: 1.").await;
    mei.sees("Changed while on sale Units in all: 10 → 20").await;
    mei.sees("Price: 1.00 CNY Units in all: 5 Starts: 11 Nov 2099, 10:00 CST").await;
    assert_eq!(stage.count("vouchers").await, 1);

    stage.api().edit("coffee", json!({ "total": 15 })).await.expect(200);
    mei.press("Make these changes").await;
    mei.sees("Nothing more was applied, because the changes are no longer those that you saw.")
        .await;
    mei.sees("Units in all: 15 → 20").await;
    assert_eq!(stage.count("vouchers").await, 1);
    mei.press("Make these changes").await;
    mei.sees("Vouchers created: 1. Changed: 1.").await;
    assert_eq!(stage.voucher("tea").await["starts_at"], "2099-11-11T02:00:00Z");
    assert_eq!(stage.voucher("coffee").await["total"], 20);

    mei.go("import").await;
    upload(&mei, "Spreadsheet", &file).await;
    mei.sees("There is nothing to change.").await;
    upload(&mei, AGAIN, &repository().join("services/cli/tests/e2e/staff/sheets/friday.xlsx"))
        .await;
    mei.sees("friday.xlsx Nothing has been changed yet.").await;

    mei.go("import").await;
    std::fs::write(&file, vec![b'a'; (8 << 20) + 1]).unwrap();
    upload(&mei, "Spreadsheet", &file).await;
    mei.sees("A spreadsheet can have up to 8 MB.").await;
    std::fs::write(&file, mei.download("Download an example").await).unwrap();
    mei.go("import").await;
    upload(&mei, "Spreadsheet", &file).await;
    mei.sees("Vouchers to create: 1. To change: 0.").await;
}
