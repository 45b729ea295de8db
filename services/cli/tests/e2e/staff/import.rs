//! A shop loads its campaign from a spreadsheet.

use serde_json::json;

use super::shop_with_api;
use crate::support::{Finished, Shop, read_repository, token, until};

pub fn save(shop: &Shop, bytes: impl AsRef<[u8]>) {
    std::fs::write(shop.dir().join("friday.csv"), bytes).unwrap();
}

pub async fn import(shop: &Shop, flags: &[&str]) -> Finished {
    shop.run(&[&["import", "friday.csv", "--url", &shop.api().url()], flags].concat()).await
}

/// A file of the vouchers `v1` to `vN`, which all have the same other `cells`.
fn catalogue(vouchers: usize, headings: &str, cells: &str) -> String {
    let rows = (1..=vouchers).map(|number| format!("v{number},Deal {number},{cells}\n"));
    format!("id,name,{headings}\n{}", rows.collect::<String>())
}

/// Keeps `v300` from being created until the result is dropped, so that an import cannot end early.
async fn hold_up_the_last_row(shop: &Shop) -> tokio_postgres::Client {
    let other = shop.connect().await;
    let insert = "BEGIN; INSERT INTO vouchers (id, name, total) VALUES ('v300', 'In the way', 1)";
    other.batch_execute(insert).await.unwrap();
    other
}

#[tokio::test]
async fn staff_check_fridays_vouchers_load_them_paused_mend_a_typo_and_open_the_sale() {
    let shop = shop_with_api().await;
    let friday = catalogue(200, "total,price,currency,paused", "50,19.90,CNY,TRUE");
    save(&shop, &friday);

    let check = import(&shop, &["--dry-run"]).await.expect_code(0);
    check
        .expect_text("create v7: name \"Deal 7\", total 50, price 19.90 CNY, paused true\n")
        .expect_text("200 to create, 0 to change, 0 unchanged");
    assert_eq!(shop.count("vouchers").await, 0);

    import(&shop, &[]).await.expect_code(0).expect_text("200 created");
    assert_eq!(shop.voucher("v7").await["price"], json!({ "amount": 1990, "currency": "CNY" }));
    shop.buy("v7", "ann").await.expect_problem(409, "paused");

    let mended = friday.replace("Deal 7,50,19.90", "Deal 7,50,199");
    save(&shop, &mended);
    assert_eq!(
        import(&shop, &[]).await.expect_code(0).stdout,
        "change v7: price 19.90 CNY -> 199.00 CNY\n0 created, 1 changed, 199 unchanged.\n"
    );

    save(&shop, mended.replace("TRUE", "FALSE"));
    import(&shop, &[]).await.expect_code(0).expect_text("200 changed");
    assert_eq!(shop.buy("v7", "ann").await.expect(202).body["price"]["amount"], 19_900);
}

#[tokio::test]
async fn the_sample_catalogue_is_stored_as_written_and_a_second_run_changes_nothing() {
    let shop = shop_with_api().await;
    save(&shop, read_repository("docs/examples/catalogue.csv"));
    import(&shop, &[]).await.expect_code(0).expect_text("5 created");

    let weekend = shop.voucher("weekend").await;
    let expected = json!({
        "name": "A weekend at the \"Grand\"", "total": 12, "listed": false,
        "price": { "amount": 129_900, "currency": "EUR" }, "starts_at": "2030-11-16T11:00:00Z",
        "pay_within_seconds": 1800, "members": { "scope": "club:gold" },
        "metadata": { "sku": "GR-1" },
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&weekend[field], value, "{field}");
    }
    assert_eq!(shop.voucher("ramen").await["price"]["amount"], 980);
    assert_eq!(shop.voucher("coffee").await["metadata"]["sku"], "00417");

    let events = shop.count("outbox").await;
    let again = import(&shop, &[]).await.expect_code(0);
    assert_eq!((&*again.stdout, &*again.stderr), ("0 created, 0 changed, 5 unchanged.\n", ""));
    assert_eq!(shop.count("outbox").await, events);
}

#[tokio::test]
async fn every_optional_field_can_be_set_and_cleared() {
    let shop = shop_with_api().await;
    shop.create_voucher_with(json!({ "id": "tea", "total": 5, "metadata": { "image": "t.png" } }))
        .await;
    let headings = "id,price,currency,starts_at,ends_at,pay_within_seconds,redeem_until,\
                    members.scope,members.until,metadata.sku";
    let (early, late) = ("2040-01-01 00:00Z", "2041-01-01 00:00Z");
    save(&shop, format!("{headings}\ntea,1.25,KWD,{early},{late},60,{late},club,{late},T-1"));
    import(&shop, &[]).await.expect_code(0).expect_text("1 changed");
    import(&shop, &[]).await.expect_code(0).expect_text("1 unchanged");

    save(&shop, "id,members.until\ntea,(none)");
    import(&shop, &[]).await.expect_code(0);
    assert_eq!(shop.voucher("tea").await["members"], json!({ "scope": "club" }));

    save(&shop, format!("{headings}\ntea{}", ",(none)".repeat(9)));
    import(&shop, &[]).await.expect_code(0).expect_text("price 1.250 KWD -> (none)");
    let tea = shop.voucher("tea").await;
    for field in ["price", "starts_at", "ends_at", "pay_within_seconds", "redeem_until", "members"]
    {
        assert_eq!(tea.get(field), None, "{field}");
    }
    assert_eq!(tea["metadata"], json!({ "image": "t.png" }));
}

#[tokio::test]
async fn a_priced_voucher_gets_a_time_to_pay_unless_its_cell_says_none() {
    let shop = shop_with_api().await;
    shop.create_voucher_with(json!({ "id": "later", "total": 5 })).await;
    save(
        &shop,
        "id,name,total,price,currency,pay_within_seconds,line_pay_within_seconds\n\
         empty,A,5,9,EUR,,\nset,B,5,9,EUR,60,600\nnever,C,5,9,EUR,(none),\nlater,D,5,9,EUR,(none),",
    );
    import(&shop, &[]).await.expect_code(0).expect_text("3 created, 1 changed");
    import(&shop, &[]).await.expect_code(0).expect_text("4 unchanged");
    let none = json!([null, null]);
    for (id, times) in [
        ("empty", &json!([1_800, 86_400])),
        ("set", &json!([60, 600])),
        ("never", &none),
        ("later", &none),
    ] {
        let it = shop.voucher(id).await;
        assert_eq!(
            json!([it["pay_within_seconds"], it["line_pay_within_seconds"]]),
            *times,
            "{id}"
        );
    }
}

#[tokio::test]
async fn a_test_voucher_stays_one() {
    let shop = shop_with_api().await;
    save(&shop, catalogue(1, "total,test,listed", "5,TRUE,TRUE"));
    import(&shop, &[]).await.expect_code(0).expect_text("test true");
    import(&shop, &[]).await.expect_code(0).expect_text("1 unchanged");
    save(&shop, "id,test\nv1,FALSE");
    import(&shop, &["--dry-run"]).await.expect_code(1).expect_text("v1 exists, so this is fixed");
    assert_eq!(shop.voucher("v1").await["test"], true);
}

#[tokio::test]
async fn every_bad_cell_is_named_and_not_even_the_good_rows_are_loaded() {
    let shop = shop_with_api().await;
    shop.create_voucher_with(json!({ "id": "tea", "total": 5 })).await;
    for buyer in ["ann", "bob"] {
        shop.buy("tea", buyer).await.expect(202);
    }
    save(
        &shop,
        "id,name,total,price,currency,starts_at\n\
         good,Good,5,,,\n\
         \n\
         cake,Cake,5,\"1,234\",EUR,03/04/2026 10:00\n\
         1.23E+15,Pie\x1b[2J,5,,,2026-11-15 10:00\n\
         tea,,1,,,\n\
         good,Again,5,,,\n",
    );
    let refused = import(&shop, &[]).await.expect_code(1);
    let expected = [
        "row 4, column price: \"1,234\" could mean 1234 or 1.2340",
        "row 4, column starts_at: \"03/04/2026 10:00\" could mean 2026-03-04 or 2026-04-03",
        "row 5, column id: \"1.23E+15\" is a long number that a spreadsheet has shortened",
        "row 5, column name: \"Pie\\u{1b}[2J\" is refused: expected one line",
        "row 5, column starts_at: \"2026-11-15 10:00\" has no time zone",
        "row 6, column total: 1 is below the 2 already sold",
        "row 7, column id: good is already in row 2",
        "Found 7 faults. Nothing was changed.",
    ];
    assert_eq!(refused.stderr.lines().count(), expected.len(), "{}", refused.stderr);
    for (line, start) in refused.stderr.lines().zip(expected) {
        assert!(line.starts_with(start), "{line}");
    }
    assert_eq!(shop.count("vouchers").await, 1);
}

#[tokio::test]
async fn a_sheet_saved_by_a_german_excel_is_read_in_the_zone_that_is_given() {
    let shop = shop_with_api().await;
    let sheet = "\u{feff}sep=;\r\nID;Name;Total;Price;Currency;Starts At;Listed;Notiz;\r\n\
                 kur;Kur für zwei;20;1.299,50;eur;15.07.2030 09:30;FALSCH;prüfen;\r\n;;;;;;;;\r\n";
    save(&shop, sheet.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    import(&shop, &[]).await.expect_code(1).expect_text("--time-zone");
    import(&shop, &["--time-zone", "Berlin"]).await.expect_code(2).expect_text("Europe/Berlin");

    let done = import(&shop, &["--time-zone", "Europe/Berlin"]).await.expect_code(0);
    done.expect_text("the column \"Notiz\" is skipped");
    let kur = shop.voucher("kur").await;
    assert_eq!(
        json!([kur["name"], kur["price"]["amount"], kur["starts_at"], kur["listed"]]),
        json!(["Kur für zwei", 129_950, "2030-07-15T07:30:00Z", false])
    );
}

#[tokio::test]
async fn fridays_file_in_mid_sale_neither_stops_nor_restocks_it_and_keeps_later_additions() {
    let shop = shop_with_api().await;
    save(&shop, catalogue(1, "total,paused,ends_at", "3,TRUE,"));
    import(&shop, &[]).await.expect_code(0);
    let later = json!({ "paused": false, "ends_at": "2040-01-01T00:00:00Z", "max_quantity": 2 });
    shop.api().edit("v1", later).await.expect(200);
    shop.buy("v1", "ann").await.expect(202);
    until("the sale shows", async || shop.voucher("v1").await["available"] == 2).await;

    let again = import(&shop, &[]).await.expect_code(0).expect_text("1 unchanged");
    again.expect_text("paused stays false").expect_text("row 2, column ends_at");
    let v1 = shop.voucher("v1").await;
    assert_eq!(
        json!([v1["state"], v1["available"], v1["ends_at"], v1["max_quantity"]]),
        json!(["open", 2, "2040-01-01T00:00:00Z", 2])
    );

    save(&shop, "id,total\nv1,10");
    import(&shop, &[]).await.expect_code(0).expect_text("change v1 (on sale now): total 3 -> 10");
    assert_eq!(shop.voucher("v1").await["available"], 9);
}

#[tokio::test]
async fn an_import_that_was_killed_is_finished_by_running_it_again() {
    let shop = shop_with_api().await;
    save(&shop, catalogue(300, "total", "5"));
    let obstacle = hold_up_the_last_row(&shop).await;
    let first = shop.spawn(&["import", "friday.csv", "--url", &shop.api().url()], &[]);
    until("some vouchers exist", async || shop.count("vouchers").await > 0).await;
    first.kill();
    assert!(shop.count("vouchers").await < 300);
    drop(obstacle);

    import(&shop, &[]).await.expect_code(0);
    assert_eq!([shop.count("vouchers").await, shop.count("outbox").await], [300; 2]);
}

#[tokio::test]
async fn a_large_file_reports_its_progress() {
    let shop = shop_with_api().await;
    save(&shop, catalogue(1_000, "total", "5"));
    let check = import(&shop, &["--dry-run"]).await.expect_code(0);
    assert_eq!(check.stderr, "Checked 1,000 of 1,000 vouchers\n");
}

#[tokio::test]
async fn an_import_outlasts_a_crash_of_the_api() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await;
    let (url, address) = (api.api().url(), api.api().address.to_string());
    save(&shop, catalogue(300, "total", "5"));
    let obstacle = hold_up_the_last_row(&shop).await;
    let import = shop.spawn(&["import", "friday.csv", "--url", &url], &[]);
    until("some vouchers exist", async || shop.count("vouchers").await > 0).await;
    api.kill();
    drop(obstacle);
    shop.start_with("api", &[("SECKILL_LISTEN", &address)]).await;

    import.finished().await.expect_code(0).expect_text("300 created");
    assert_eq!([shop.count("vouchers").await, shop.count("outbox").await], [300; 2]);
}

#[tokio::test]
async fn an_edit_that_a_colleague_makes_during_the_import_is_not_overwritten() {
    let shop = shop_with_api().await;
    shop.create_voucher_with(json!({ "id": "v1", "total": 5 })).await;
    save(&shop, catalogue(300, "total,metadata.text", &format!("7,{}", "x".repeat(500))));
    // The list of changes is too long for a pipe, so the import waits between its check and its
    // first write until the colleague is done.
    let (url, admin) = (shop.api().url(), token("colleague", "seckill:admin"));
    let script = format!(
        "seckill import friday.csv --url {url} | {{
           read -r first
           curl -fsS -o /dev/null -X PATCH {url}/v1/vouchers/v1 -d '{{\"total\": 9}}' \
             -H 'Authorization: Bearer {admin}' -H 'Content-Type: application/json'
           tail -1
         }}"
    );
    let done = shop.shell(&script).await.expect_code(1).expect_text("299 created, 0 changed");
    done.expect_text("row 2: someone else changed v1");
    assert_eq!(shop.voucher("v1").await["total"], 9);
}

#[tokio::test]
async fn a_given_token_must_be_an_admins_even_for_a_dry_run_and_is_never_printed() {
    let shop = shop_with_api().await;
    save(&shop, catalogue(1, "total", "5"));
    let (url, admin) = (shop.api().url(), token("mei", "seckill:admin"));
    let run = async |token: &str, flag: &str| {
        let given = [("SECKILL_TOKEN", token), ("SECKILL_JWT_SECRET", "")];
        shop.run_with(&["import", "friday.csv", "--url", &url, flag], &given).await
    };
    let support = token("desk", "seckill:support");
    run(&support, "--dry-run").await.expect_code(2).expect_text("seckill:admin");
    for broken in ["", &format!("{admin}x"), &format!("{admin}\n{admin}")] {
        run(broken, "--dry-run").await.expect_code(2).expect_text("SECKILL_TOKEN");
    }
    run(&admin, "--help").await.expect_code(0).expect_text("50,000 rows and 32 MiB");
    run(&admin, "--log=trace").await.expect_code(0).expect_text("1 created");
    assert!(!shop.logs().contains(&admin) && !shop.logs().contains(&support));
}

#[tokio::test]
async fn a_file_that_cannot_be_imported_is_refused_before_the_api_is_asked() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await;
    let url = api.api().url();
    api.kill();
    let import = async || shop.run(&["import", "friday.csv", "--url", &url]).await;
    import().await.expect_code(2).expect_text("cannot read friday.csv");
    for (bytes, cause) in [
        (b"PK\x03\x04".to_vec(), ".xlsx"),
        (b"id,name\ntea,\xc2\xcc\xb2\xe8\n".to_vec(), "line 2 is not UTF-8"),
        (b"id,name,total,Start time\n".to_vec(), "If it means starts_at"),
        (vec![b','; 31 << 20], "row 1: it has more than 1,000 columns"),
        (format!("id{}", ",metadata.a".repeat(200_000)).into_bytes(), "more than 1,000 columns"),
        (catalogue(50_001, "total", "5").into_bytes(), "more than 50,000 rows"),
        (vec![b'a'; 33 << 20], "larger than 32 MiB"),
    ] {
        save(&shop, bytes);
        import().await.expect_code(1).expect_text(cause);
    }
    save(&shop, catalogue(1, "total", "5"));
    import().await.expect_code(3).expect_text("SECKILL_URL");
}
