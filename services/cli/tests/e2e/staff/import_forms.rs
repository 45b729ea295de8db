//! The forms in which staff save a sheet are read as they were meant, or refused.

use serde_json::json;

use super::{
    import::{import, save},
    shop_with_api,
};

/// One workbook, saved twice by LibreOffice. It has a sheet of instructions, a title, a comment, a
/// formula, formatted numbers and dates, and one `Ends At` that is merged across both vouchers.
#[tokio::test]
async fn a_workbook_is_read_with_its_typed_numbers_and_dates() {
    let shop = shop_with_api().await;
    let zone = ["--time-zone", "Asia/Shanghai"];
    save(&shop, include_bytes!("sheets/friday.xlsx"));
    import(&shop, &[]).await.expect_code(1).expect_text("--time-zone");
    let done = import(&shop, &zone).await.expect_code(0);
    done.expect_text("2 created").expect_text("the sheet \"Read me\" is skipped");

    let fields = async |id: &str| {
        let it = shop.voucher(id).await;
        let (amount, sku) = (&it["price"]["amount"], &it["metadata"]["sku"]);
        json!([it["name"], it["total"], amount, it["starts_at"], it["ends_at"], it["listed"], sku])
    };
    let end = "2030-11-15T14:00:00Z";
    assert_eq!(
        fields("1001").await,
        json!(["双人火锅套餐", 5000, 5970, "2030-11-10T16:00:00Z", end, true, "00417"])
    );
    assert_eq!(
        fields("dates").await,
        json!(["Dates & coffee", 80, 1255, "2030-03-04T01:30:00Z", end, false, "4006381333931"])
    );

    save(&shop, include_bytes!("sheets/friday.ods"));
    let again = import(&shop, &[&zone[..], &["--overwrite"]].concat()).await.expect_code(0);
    assert_eq!(again.stdout, "0 created, 0 changed, 2 unchanged.\n");
    assert!(!again.stderr.contains("empty cell"), "{}", again.stderr);
}

#[tokio::test]
async fn a_row_that_could_go_on_sale_on_other_terms_than_were_meant_is_refused() {
    let shop = shop_with_api().await;
    for (headings, cells, cause) in [
        ("currency,price,notes", "EUR,1,299.00,", "more cells than headings"),
        ("Valid from", "2030-11-15 10:00Z", "If it means starts_at"),
        ("Gültig ab", "15.11.2030 10:00", "If it means starts_at"),
        ("Preis", "\"19,90\"", "If it means price"),
        ("currency,price", "EUR,", "column price: it is empty, though there is a currency"),
        ("currency", "EUR", "column price: it is empty, though there is a currency"),
        ("currency,price", "KWD,1.250", "could mean 1250 or 1.25,"),
        ("currency,price,max_rebuys", "EUR,\"1,299\",1.0", "could mean 1299 or 1.2990"),
        ("redeem_until", "2020-01-01 10:00Z", "column redeem_until: it has passed"),
        ("members.scope", "n/a", "could mean this very text, or that there is none"),
    ] {
        save(&shop, format!("id,name,total,{headings}\nspa,A spa weekend,5,{cells}\n"));
        import(&shop, &[]).await.expect_code(1).expect_text(cause);
    }
    assert_eq!(shop.count("vouchers").await, 0);
}
