//! The audit's checks of units, rebuys, redemptions and the books can each fail.

use futures_util::future::join_all;
use serde_json::json;

use super::steps::{
    cancel, expect_clean_audit, paid, part, redeem, refund, replacing, undo, win, yuan,
};
use crate::{
    audit::{expect_finding, failed_audit},
    support::Shop,
};

/// The check, the row that it names, and a change to the rows of one voucher.
const CASES: &[(&str, &str, &str)] = &[
    ("units", "in quota", "UPDATE quota SET extra_units = 0 WHERE"),
    ("units", "in voucher_stock", "UPDATE voucher_stock SET extra_units = 0 WHERE"),
    ("written_off", "in quota", "UPDATE quota SET written_off = 1 WHERE"),
    ("oversold", "in vouchers", "UPDATE former_orders SET written_off = 3 WHERE"),
    (
        "misredeemed",
        "buyer ann",
        "UPDATE order_history SET quantity = 4 WHERE movement IN ('redemption', 'undo') AND version < 6 AND",
    ),
    ("misredeemed", "buyer ann", "DELETE FROM order_history WHERE movement = 'redemption' AND"),
    ("misredeemed", "buyer ann", "DELETE FROM order_history WHERE movement = 'undo' AND"),
    ("misredeemed", "buyer ann", "UPDATE order_history SET undoes = 3 WHERE movement = 'undo' AND"),
    ("books", "buyer ann", "DELETE FROM order_history WHERE movement = 'payment' AND"),
    ("books", "buyer ann", "UPDATE order_history SET amount = 301 WHERE movement = 'refund' AND"),
    (
        "books",
        "buyer ann",
        "UPDATE order_history SET currency = 'EUR' WHERE movement = 'payment' AND",
    ),
    ("books", "buyer ann", "UPDATE orders SET refunded = 0 WHERE"),
    ("books", "buyer bob", "UPDATE orders SET status = 'paid' WHERE"),
    ("after_cancel", "buyer ann", "UPDATE quota SET cancelled_at = '2001-01-01' WHERE"),
    ("after_cancel", "buyer bob", "UPDATE quota SET cancelled_at = now() WHERE"),
    ("misredeemed", "buyer ann", "UPDATE orders SET status = 'refunded' WHERE redeemed > 0 AND"),
    ("history", "buyer ann", "UPDATE orders SET version = 3 WHERE redeemed > 0 AND"),
    ("history", "buyer ann", "UPDATE orders SET version = 8 WHERE redeemed > 0 AND"),
    ("history", "buyer bob", "UPDATE reservations SET source = 'grant' WHERE attempt = 1 AND"),
    ("duplicate_buyer", "buyer bob", "UPDATE former_orders SET status = 'confirmed' WHERE"),
    ("duplicate_buyer", "buyer bob", "UPDATE reservations SET replaces = NULL WHERE"),
    ("unbacked_order", "buyer ann", "UPDATE orders SET price_amount = 1 WHERE"),
];

#[tokio::test]
async fn tampering_with_units_rebuys_and_redemptions_is_found_and_named() {
    let shop = Shop::open().await;
    let vouchers: Vec<_> = (0..CASES.len()).map(|number| format!("case-{number}")).collect();
    // Ann has bought three of five units, undone a scan, used one and returned one.
    // Bob has bought one again after a cancel.
    let sell = async |id: &str| {
        let terms =
            json!({ "id": id, "total": 5, "max_quantity": 3, "max_rebuys": 1, "price": yuan(100) });
        shop.create_voucher_with(terms).await;
        let (order, code) = paid(&shop, id, "ann", 3).await;
        let mistake = redeem(&shop.api(), &code, "mistake", None).patiently().await.expect(201);
        undo(&shop.api(), &mistake).by_admin().patiently().await.expect(200);
        redeem(&shop.api(), &code, "receipt", Some(1)).patiently().await.expect(201);
        refund(&shop.api(), &order, part("return", 1)).patiently().await.expect(200);
        let first = win(&shop, id, "bob", json!({})).await;
        cancel(&shop, &first).await;
        win(&shop, id, "bob", replacing(&first)).await;
    };
    join_all(vouchers.iter().map(String::as_str).chain(["untouched"]).map(sell)).await;
    expect_clean_audit(&shop).await;

    for (voucher, (.., change)) in vouchers.iter().zip(CASES) {
        shop.execute(&format!("{change} voucher_id = '{voucher}'")).await;
    }

    let report = failed_audit(&shop).await;
    for (voucher, (check, row, _)) in vouchers.iter().zip(CASES) {
        expect_finding(&report, voucher, check, row);
    }
}
