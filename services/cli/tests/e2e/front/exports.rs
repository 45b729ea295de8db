//! An export that fails never looks complete, whatever stands between it and its reader.

use crate::support::{Api, Nginx, Shop, buyers};

/// More than the first page, which is read before the status is sent.
const ORDERS: usize = 2_100;

#[tokio::test]
async fn an_export_arrives_whole_or_with_an_error_on_every_path() {
    let shop = Shop::migrated().await;
    let role = shop.start("api").await;
    let (direct, voucher) = (role.api(), shop.create_voucher(5_000).await);
    shop.rush(&voucher, &buyers(0..ORDERS)).await;
    let shipped = Nginx::shipped(&shop, [direct.address; 2]).await;
    let plain = Nginx::plain(&shop, direct.address).await;
    let chained = Nginx::plain(&shop, shipped.api.address).await;
    let paths = [
        ("directly", &direct, true),
        ("through the shipped nginx", &shipped.api, true),
        ("through an HTTP/1.0 proxy", &plain.api, false),
        ("through an HTTP/1.0 proxy and the shipped nginx", &chained.api, false),
    ];
    let export = |api: &Api| {
        api.get(&format!("/v1/vouchers/{voucher}/orders")).by_admin().header("accept", "text/csv")
    };

    let whole = export(&direct).await.expect(200).text;
    assert_eq!(whole.lines().count(), 1 + ORDERS);
    for (path, api, has_chunks) in paths {
        let file = export(api).await.expect(200);
        assert!(file.text == whole, "{path}");
        assert_eq!(file.header("content-type"), "text/csv; charset=utf-8");
        // Where there are no chunks, only the length can show that the api died in mid-transfer.
        assert_eq!(file.headers.contains_key("content-length"), !has_chunks, "{path}");
    }

    let no_room = shop.dir().join("no-such-folder");
    let cramped = shop.start_with("api", &[("TMPDIR", no_room.to_str().unwrap())]).await;
    export(&cramped.api()).header("via", "1.1 a, 1.0 b").await.expect_problem(500, "internal");
    cramped.logged("TMPDIR").await;

    // The api cannot read this user id, so the last page fails.
    shop.execute(&format!("UPDATE reservations SET user_id = '' WHERE seq = {ORDERS}")).await;
    for (path, api, has_chunks) in paths {
        match export(api).try_send().await {
            Err(broken) => assert!(has_chunks && !broken.is_timeout(), "{path}: {broken:?}"),
            Ok(answer) => assert!(answer.status >= 500, "{path}: half a file looks whole"),
        }
    }
    role.logged("an export broke off").await;
}
