//! Signing in and out, and sessions that end.

use serde_json::json;

use crate::{
    browser::Device,
    issuer::Issuer,
    stage::{ADMIN, Hand, Stage},
    support::{Nginx, Port, Shop},
};

#[tokio::test]
async fn staff_sign_in_and_out_at_the_login_service_and_their_tokens_stay_hidden() {
    let issuer = Issuer::start().await;
    let stage = Stage::with(&issuer.settings()).await;
    let browser = stage.stranger(Device::default()).await;
    browser.go("books?by=day").await;
    browser.press("Sign in").await;
    browser.press("As nobody").await;
    browser.sees("The login service has not let you in.").await;
    browser.go("sign-in/callback?state=other&code=1").await;
    browser.sees("it was begun in another browser").await;

    browser.go("").await;
    browser.press("Sign in").await;
    browser.press("As ann").await;
    browser.sees("You are signed in as ann@shop.example, who has no rights in seckill.").await;
    browser.press("Sign out").await;
    browser.sees("Sign in to seckill").await;

    browser.go("books?by=day").await;
    browser.press("Sign in").await;
    browser.press("As mei").await;
    browser.sees("Nothing was paid").await;
    assert_eq!(browser.path().await, "books?by=day");
    assert_eq!(browser.run("return document.cookie").await, "seckill_device_zone=Asia%2FShanghai");
    browser.press("Tills").await;
    browser.sees("There is no till yet.").await;
    let cookies = format!("{:?}", browser.client.get_all_cookies().await.unwrap());
    let seen = [cookies, browser.client.source().await.unwrap(), stage.logs()].concat();
    assert!(
        issuer
            .records
            .lock()
            .unwrap()
            .issued
            .iter()
            .all(|token| !seen.contains(&token[token.len() - 12..]))
    );

    browser.press("Books").await;
    browser.press("Sign out").await;
    browser.sees("Sign in to seckill").await;
    let (sign_outs, is_revoked) = {
        let records = issuer.records.lock().unwrap();
        (records.sign_outs, !records.grants.contains_key(records.issued.last().unwrap()))
    };
    assert_eq!((sign_outs, is_revoked), (2, true));
    browser.go("books").await;
    browser.sees("Sign in to seckill").await;
    let outcomes = stage.console.metrics().await.0;
    assert!(
        ["signed_in", "denied", "stale", "no_powers"]
            .iter()
            .all(|it| outcomes.contains(&format!("outcome=\"{it}\"")))
    );
}

#[tokio::test]
async fn a_session_that_ends_in_mid_form_loses_nothing_that_was_typed() {
    let issuer = Issuer::start().await;
    let stage = Stage::with(&issuer.settings()).await;
    stage.coffee(json!({})).await;
    let mei = stage.stranger(Device::default()).await;
    mei.go("sales/coffee/edit").await;
    mei.press("Sign in").await;
    mei.press("As mei").await;
    mei.fill("Name", "A long thought").await;
    issuer.records.lock().unwrap().grants.clear();
    mei.press("Save the changes").await;
    mei.sees("Your session has ended, so nothing was saved.").await;

    let first = mei.client.window().await.unwrap();
    mei.press("Sign in again").await;
    let second = mei.client.windows().await.unwrap().into_iter().find(|tab| *tab != first);
    mei.client.switch_to_window(second.unwrap()).await.unwrap();
    mei.go("orders").await;
    mei.sees("Your session has ended. Sign in again to go on.").await;
    mei.press("Sign in").await;
    mei.press("As mei").await;
    mei.client.switch_to_window(first).await.unwrap();
    mei.press("Save the changes").await;
    mei.sees("Your changes are saved.").await;
    assert_eq!(stage.voucher("coffee").await["name"], "A long thought");
}

#[tokio::test]
async fn a_link_signs_in_only_while_it_is_fresh_and_is_of_no_use_at_the_api() {
    let stage = Stage::open().await;
    let (old, fresh) = (
        stage.link("mei", ADMIN, &["--valid-for", "0s"]).await,
        stage.link("mei", ADMIN, &[]).await,
    );
    let browser = stage.stranger(Device::default()).await;
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    for link in [&old, &fresh[..fresh.len() - 9]] {
        browser.go("sign-in").await;
        browser.go(link).await;
        browser.sees("This link has run out, or it is not whole.").await;
    }
    browser.go(&fresh).await;
    browser.sees("There is no voucher yet.").await;
    assert_eq!(browser.path().await, "");
    let ticket = fresh.split_once('#').unwrap().1;
    stage.api().get("/v1/me").bearer(ticket).await.expect(401);
    assert!(!stage.console.log().contains(ticket));
    browser.press("Sign out").await;
    browser.sees("You are signed out.").await;
    assert!(browser.client.get_named_cookie("seckill_session").await.is_err());

    let nowhere = Hand::at(&stage.console)
        .post("language", &[("language", "zh"), ("next", "//other.example")]);
    assert_eq!(nowhere.await.expect(303).header("location"), "/");
}

#[tokio::test]
async fn it_works_behind_nginx_under_a_prefix_whether_or_not_that_is_passed_on() {
    for end in ["", "/"] {
        let (port, own) = (Port::claim(), Port::claim());
        let url = format!("http://{}/staff/console", port.address);
        let mut stage = Stage::with(&[
            ("SECKILL_CONSOLE_URL", &url),
            ("SECKILL_CONSOLE_LISTEN", &own.address.to_string()),
        ])
        .await;
        let site = format!(
            "server {{ listen {}; location /staff/console/ {{ proxy_pass http://{}{end}; }} }}",
            port.address, own.address
        );
        let _nginx = Nginx::start(&stage, port, &site).await;
        stage.root = format!("{url}/");
        stage.coffee(json!({})).await;
        let mei = stage.signed_in("mei", ADMIN).await;
        mei.press("Coffee").await;
        mei.press("Pause").await;
        mei.sees("The sale is paused.").await;
        assert_eq!(mei.path().await, "sales/coffee");
        assert_eq!(
            mei.run("return getComputedStyle(document.querySelector('.side')).position").await,
            "sticky"
        );
        assert_eq!(
            mei.client.get_named_cookie("seckill_session").await.unwrap().path(),
            Some("/staff/console")
        );
    }
}

#[tokio::test]
async fn serve_has_the_console_only_if_it_has_an_address_and_bad_settings_are_named() {
    let shop = Shop::migrated().await;
    assert_eq!(shop.start("serve").await.address("console"), None);
    let settings = [
        ("SECKILL_CONSOLE_LISTEN", "127.0.0.1:0"),
        ("SECKILL_CONSOLE_URL", "https://shop.example"),
    ];
    let serve = shop.start_with("serve", &settings).await;
    let link =
        shop.run_with(&["console", "link", "--user", "mei"], &settings).await.expect_code(0).stdout;
    assert!(link.starts_with("https://shop.example/enter#"), "{link}");
    let mut hand = Hand::at(&serve);
    let entered =
        hand.post_from(Some("https://shop.example"), "enter", &[("link", &link)]).await.expect(303);
    assert!(
        ["Secure", "HttpOnly", "SameSite=Lax"]
            .iter()
            .all(|it| entered.header("set-cookie").contains(it))
    );
    hand.keep(&entered);
    assert!(hand.get("").await.expect(200).text.contains("New voucher"));
    serve.stop().await;

    for (setting, cause) in [
        (&[("SECKILL_JWT_SECRET", "")][..], "set SECKILL_CONSOLE_SECRET"),
        (&[("SECKILL_CONSOLE_SECRET", "short")], "SECKILL_CONSOLE_SECRET needs at least 32 bytes"),
        (&[("SECKILL_CONSOLE_URL", "shop.example:8090")], "SECKILL_CONSOLE_URL is not an address"),
        (&[("SECKILL_CONSOLE_CLIENT_ID", "console")], "go together"),
        (
            &[
                ("SECKILL_CONSOLE_CLIENT_ID", "console"),
                ("SECKILL_CONSOLE_ISSUER", "http://login.invalid"),
            ],
            "https://",
        ),
    ] {
        shop.run_with(&["console"], setting).await.expect_code(2).expect_text(cause);
    }
}
