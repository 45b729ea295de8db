//! Pairing a device. Its key then stays in a cookie that only the console can read.

use axum::http::StatusCode;
use seckill_domain::redemption::Code;
use seckill_telemetry::metrics;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{LAST, Scanner};
use crate::{
    api::shaped,
    locale::t,
    trouble::Trouble,
    view::{Form, Notice, Page, Text, Tone},
    visit::{Outcome, Visit},
};

const COOKIE: &str = "seckill_till";
/// The longest that a browser keeps a cookie.
const COOKIE_SECONDS: i64 = 400 * 86_400;

#[derive(Serialize, Deserialize)]
pub(super) struct Pairing {
    pub key: String,
    pub name: String,
    pub store: String,
}

impl Pairing {
    pub(super) fn of(visit: &Visit) -> Option<Self> {
        visit.cookies.open(COOKIE)
    }

    pub(super) fn forget(visit: &Visit) {
        visit.cookies.remove(COOKIE);
    }

    pub(super) fn keep(&self, visit: &Visit) {
        visit.cookies.seal(COOKIE, self, Some(COOKIE_SECONDS));
    }
}

pub(in crate::pages) fn is_paired(visit: &Visit) -> bool {
    Pairing::of(visit).is_some()
}

fn page(visit: &Visit, typed: &str, refusal: Option<String>) -> Page {
    let locale = &visit.locale;
    let page = Page::new(locale.say("pair"))
        .narrow()
        .add_all(refusal.map(|it| Notice::new(Tone::Bad, it).beside_form()));
    let page = page.add_all(Pairing::of(visit).map(|till| {
        let notice = Notice::new(
            Tone::Wary,
            t!(locale, "pair.already", name = till.name, store = till.store),
        );
        notice.with_link(locale.say("sign-in-cashiers.button"), "till")
    }));
    page.add(Text(locale.say("pair.says"))).add(Scanner {
        typed,
        has_camera: false,
        ..Scanner::new(locale, "pair", "till/pair")
    })
}

pub(super) async fn ask(visit: Visit) -> Outcome {
    Ok(page(&visit, "", None).show(&visit))
}

pub(super) async fn pair(visit: Visit) -> Outcome {
    let locale = &visit.locale;
    // The QR code holds this page's address, with the code after the `#`.
    let typed =
        visit.posted().and_then(|typed| typed.get("code").rsplit('#').next()).unwrap_or_default();
    let mut refusal =
        locale.say(if Code::read(typed).is_some() { "pair.wrong" } else { "pair.mistyped" });
    let pair = async {
        let code = Code::read(typed).ok_or(Trouble::Invalid("", String::new()))?;
        let call =
            visit.api_with(None).post("tills/pair").json(json!({ "pairing_code": code.expose() }));
        call.send().await.inspect_err(|trouble| match trouble {
            Trouble::Away => refusal = locale.say("trouble-unsent.cause"),
            Trouble::Refused(it) if it.code != "code_not_found" => refusal = it.in_words(locale),
            _ => {}
        })
    };
    // A code works once, so a second tap must get the key of the first.
    let Some(answer) = Form::new(&visit, "pair").send(pair).await? else {
        return Ok(page(&visit, typed, Some(refusal))
            .status(StatusCode::UNPROCESSABLE_ENTITY)
            .show(&visit));
    };
    let pairing: Pairing = shaped(&answer.body)?;
    pairing.keep(&visit);
    visit.cookies.remove(LAST);
    metrics().console_sign_in("paired");
    visit.done("till", t!(locale, "pair.done", name = pairing.name))
}
