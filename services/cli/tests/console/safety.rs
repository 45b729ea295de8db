//! Forged forms, repeated forms, and text that looks like markup.

use futures_util::future::join_all;
use serde_json::json;

use crate::stage::{ADMIN, Hand, SUPPORT, Stage};

#[tokio::test]
async fn a_form_from_elsewhere_or_without_the_power_changes_nothing_and_no_page_is_framed_or_cached()
 {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    let (order, _) = stage.paid_order("coffee", "ann", 1).await;
    let (mei, tom, stranger) = (
        stage.by_hand("mei", ADMIN).await,
        stage.by_hand("tom", SUPPORT).await,
        Hand::at(&stage.console),
    );
    let fields = [
        ("reason", "Forged"),
        ("quantity", "1"),
        ("user_id", "bob"),
        ("name", "Desk"),
        ("store", "bund"),
    ];
    let refund = format!("orders/{order}/refund");
    for path in [
        "halt",
        "sales/coffee/pause",
        "sales/coffee/call-off",
        "sales/coffee/grant",
        "new-till",
        "blocked/add",
        "customer/erase?id=ann",
        &refund,
    ] {
        for origin in
            [None, Some("null"), Some("https://other.example"), Some("http://127.0.0.1:1")]
        {
            mei.post_from(origin, path, &fields).await.expect(403);
        }
        tom.post(path, &fields).await.expect(403);
        stranger.post(path, &fields).await.expect(401);
        mei.get(&format!("{path}{}reason=Forged", if path.contains('?') { '&' } else { '?' }))
            .await;
    }
    let changes = [
        "halts",
        "tills",
        "blocks",
        "voucher_history WHERE version > 1",
        "orders WHERE user_id <> 'ann' OR status <> 'paid'",
    ];
    for rows in changes {
        assert_eq!(stage.count(rows).await, 0, "{rows}");
    }
    assert_eq!(tom.post("till/frame", &[]).await.expect(303).header("location"), "/till/pair");
    stranger.post("enter", &[("link", &"a".repeat(20_000))]).await.expect(413);

    for answer in [
        mei.get("").await,
        mei.get("orders.csv").await,
        mei.get("nowhere").await,
        stranger.get("sign-in").await,
    ] {
        let policy = answer.header("content-security-policy");
        assert!(
            policy.contains("default-src 'none'")
                && policy.contains("frame-ancestors 'none'")
                && !policy.contains("unsafe")
        );
        assert_eq!(answer.header("cache-control"), "no-store");
    }
}

#[tokio::test]
async fn a_repeated_form_does_nothing_twice_at_one_console_or_at_two() {
    let stage = Stage::open().await;
    stage.coffee(json!({})).await;
    let (order, _) = stage.paid_order("coffee", "ann", 3).await;
    let mei = stage.by_hand("mei", ADMIN).await;
    let settings =
        [("SECKILL_URL", &*stage.api().url()), ("SECKILL_CONSOLE_LISTEN", "127.0.0.1:0")];
    let mut elsewhere = Hand {
        cookies: mei.cookies.clone(),
        ..Hand::at(&stage.start_with("console", &settings).await)
    };

    let voucher = [
        ("name", "Tea"),
        ("price", "1"),
        ("currency", "CNY"),
        ("total", "5"),
        ("max_quantity", "1"),
        ("max_rebuys", "0"),
        ("line", "off"),
    ];
    let forms: [(&str, &[_], &str); 7] = [
        ("new-voucher", &voucher, "vouchers WHERE name = 'Tea'"),
        (
            "sales/coffee/restock",
            &[("units", "5"), ("total", "10")],
            "voucher_history WHERE voucher_id = 'coffee' AND version > 1",
        ),
        (&format!("orders/{order}/new-code"), &[("version", "3")], "replaced_codes"),
        (
            &format!("orders/{order}/refund"),
            &[("quantity", "1")],
            "order_history WHERE movement = 'refund'",
        ),
        (
            "sales/coffee/grant",
            &[("user_id", "bob"), ("quantity", "1"), ("reason", "A prize")],
            "reservations WHERE user_id = 'bob'",
        ),
        ("new-till", &[("name", "Desk"), ("store", "bund")], "tills"),
        ("new-webhook", &[("url", "http://127.0.0.1:9/hook")], "webhooks"),
    ];
    for (path, fields, rows) in forms {
        let once = format!("{:032x}", rand::random::<u128>());
        let fields = [fields, &[("once", &once)]].concat();
        let clicks = join_all([(); 3].map(|()| mei.post(path, &fields).into_future())).await;
        let secret = |page: &str| {
            page.split("<code").nth(1).map(|rest| rest.split("</code>").next().unwrap().to_owned())
        };
        for click in &clicks {
            assert!(click.status < 400, "{path}: {}", click.text);
            assert_eq!(secret(&click.text), secret(&clicks[0].text), "{path}");
        }
        assert!(elsewhere.post(path, &fields).await.status < 500);
        assert_eq!(stage.count(rows).await, 1, "{path}");
    }

    // Nothing in the api tells one new secret from another, so here the browser's cookie catches the repeat.
    let id = stage.api().get("/v1/webhooks").by_admin().await.body["items"][0]["id"].take();
    let (path, once) = (format!("webhooks/{}/rotate", id.as_str().unwrap()), "1".repeat(32));
    elsewhere.keep(&mei.post(&path, &[("once", &once)]).await.expect(200));
    assert!(
        elsewhere
            .post(&path, &[("once", &once)])
            .await
            .expect(422)
            .text
            .contains("already been carried out")
    );
}

#[tokio::test]
async fn what_users_have_written_stays_text_on_every_page() {
    const MARKUP: &str = "\"'></textarea></title><i id=x>{ $name }&amp;";
    let stage = Stage::open().await;
    let draw = json!({ "id": "draw", "name": MARKUP, "line": "draw", "starts_at": "2099-01-01T00:00:00Z", "seed_source": MARKUP });
    stage.coffee(draw).await;
    stage.coffee(json!({ "name": MARKUP, "metadata": { "<i id=x>": MARKUP } })).await;
    let (order, _) = stage.paid_order("coffee", MARKUP, 1).await;
    stage.api().post("/v1/vouchers/draw/entries").by(MARKUP).await.expect(201);
    stage
        .api()
        .post("/v1/tills")
        .by_admin()
        .json(&json!({ "name": MARKUP, "store": "bund" }))
        .await
        .expect(201);
    stage
        .api()
        .put("/v1/blocked-users/bot")
        .by_admin()
        .json(&json!({ "reason": MARKUP }))
        .await
        .expect(200);
    let mei = stage.signed_in("mei", ADMIN).await;
    let stays_text = async || {
        mei.sees(MARKUP).await;
        assert_eq!(mei.run("return document.querySelectorAll('i').length").await, 0);
    };
    let pages = "sales sales/coffee sales/coffee/orders sales/coffee/history sales/coffee/edit sales/coffee/call-off \
        sales/draw/line draws/draw orders books books/journal tills blocked";
    for page in pages
        .split_whitespace()
        .chain([&*format!("orders/{order}"), &format!("orders/{order}/refund")])
    {
        mei.go(page).await;
        stays_text().await;
    }
    for text in [MARKUP, &format!("{MARKUP}!")] {
        mei.search(text).await;
        stays_text().await;
    }
    mei.go("sales/coffee/edit").await;
    assert_eq!(
        [mei.value("Name").await, mei.value("Own value 1: its text, which anyone can read").await],
        [MARKUP; 2]
    );

    // Were markup to get in all the same, the policy would keep it from running.
    let inject = "document.body.append(Object.assign(document.createElement('script'), { text: 'document.title = 1' }))";
    assert_ne!(mei.run(&format!("{inject}; return document.title")).await, "1");
}
