//! Checking a code and redeeming it. A yes comes only from the api's answer that the redemption is stored.

use askama::Template;
use axum::http::StatusCode;
use seckill_domain::redemption::Code;
use serde_json::{Value, json};

use super::{Cashier, Last, Pairing, Scanner, unfinished::Unfinished};
use crate::{
    api::shaped,
    locale::{Locale, t},
    pages::orders::unused,
    shapes::Redemption,
    trouble::Trouble,
    view::{Action, Tone},
    visit::Outcome,
};

/// A yes, a no or a doubt, large enough to read at arm's length.
#[derive(Template)]
#[template(path = "verdict.html")]
struct Verdict {
    tone: Tone,
    word: String,
    what: String,
    details: Vec<String>,
}

/// What a code is good for, and the button that redeems it.
#[derive(Template)]
#[template(path = "offer.html")]
struct Offer<'a> {
    locale: &'a Locale,
    code: &'a str,
    reference: &'a str,
    /// `None` if this only repeats a request.
    name: Option<&'a str>,
    left: String,
    /// Above 1, the cashier has to choose. No number is chosen for them, since either guess is wrong half the time.
    most: i32,
    quantity: &'a str,
    button: String,
}

fn typed<'a>(cashier: &'a Cashier, name: &str) -> &'a str {
    cashier.visit.posted().map_or("", |typed| typed.get(name))
}

/// With whether this request has stored it.
async fn ask_api(cashier: &Cashier, body: Value) -> Result<(Redemption, bool), Trouble> {
    let answer = cashier.api.post("redemptions").json(body).send().await?;
    Ok((shaped(&answer.body)?, answer.status == StatusCode::CREATED))
}

/// If the reference has been stored, this gives that redemption.
async fn dry_run(cashier: &Cashier, code: &Code, reference: &str) -> Result<Redemption, Trouble> {
    Ok(ask_api(cashier, json!({ "code": code.expose(), "reference": reference, "dry_run": true }))
        .await?
        .0)
}

pub(super) async fn check(cashier: Cashier) -> Outcome {
    let (visit, locale, mut unfinished) =
        (&cashier.visit, &cashier.visit.locale, Unfinished::of(&cashier.visit));
    unfinished.keep(visit);
    let Some(code) = Code::read(typed(&cashier, "code")) else { return not_a_code(&cashier) };
    let mut reference = unfinished.reference(&code);
    let mut found = dry_run(&cashier, &code, &reference).await;
    if matches!(&found, Err(Trouble::Refused(refusal)) if refusal.code == "redemption_undone") {
        unfinished.forget(&code);
        reference = unfinished.reference(&code);
        found = dry_run(&cashier, &code, &reference).await;
    }
    let found = match found {
        Ok(stored) if stored.id.is_some() => return yes(&cashier, &stored, false),
        Ok(found) => found,
        Err(trouble) => return no(&cashier, trouble),
    };
    unfinished.keep(visit);
    let offer = Offer {
        locale,
        code: code.expose(),
        reference: &reference,
        name: Some(&found.voucher.name),
        left: t!(locale, "till-left", left = found.quantity, count = found.order.quantity),
        most: found.quantity,
        quantity: "1",
        button: locale.say("till-redeem"),
    };
    let scanner = Scanner { is_main: false, ..Scanner::for_codes(locale) };
    Ok(cashier.page().add(offer).add(scanner).show(visit))
}

pub(super) async fn redeem(cashier: Cashier) -> Outcome {
    let (visit, locale) = (&cashier.visit, &cashier.visit.locale);
    let (reference, quantity) = (typed(&cashier, "reference"), typed(&cashier, "quantity"));
    // With no quantity, the api would use every unit.
    let (Some(code), Ok(count)) = (Code::read(typed(&cashier, "code")), quantity.parse::<i32>())
    else {
        return not_a_code(&cashier);
    };
    let body = json!({ "code": code.expose(), "reference": reference, "quantity": count });
    let outcome = match ask_api(&cashier, body).await {
        // After a lost answer, the cashier may have chosen another quantity. What counts is the one that is stored.
        Err(Trouble::Refused(refusal)) if refusal.code == "already_redeemed" => {
            match dry_run(&cashier, &code, reference).await {
                Ok(stored) if stored.id.is_some() => Ok((stored, false)),
                Err(Trouble::Away) => Err(Trouble::Away),
                _ => Err(Trouble::Refused(refusal)),
            }
        }
        outcome => outcome,
    };
    match outcome {
        Ok((stored, is_new)) => yes(&cashier, &stored, is_new),
        Err(Trouble::Away | Trouble::Broken) => {
            let (word, what) = (locale.say("till-wait"), locale.say("till-no-answer"));
            let verdict = Verdict { tone: Tone::Wary, word, what, details: Vec::new() };
            let (code, left, button) = (code.expose(), String::new(), locale.say("try-again"));
            let again =
                Offer { locale, code, reference, name: None, left, most: 1, quantity, button };
            let scanner = Scanner { is_main: false, ..Scanner::for_codes(locale) };
            Ok(cashier
                .page()
                .status(StatusCode::SERVICE_UNAVAILABLE)
                .add(verdict)
                .add(again)
                .add(scanner)
                .show(visit))
        }
        Err(trouble) => no(&cashier, trouble),
    }
}

/// One that an earlier request has stored looks different, because its goods may have been handed over.
fn yes(cashier: &Cashier, stored: &Redemption, is_new: bool) -> Outcome {
    let (visit, locale) = (&cashier.visit, &cashier.visit.locale);
    let (id, at) = stored.id.clone().zip(stored.redeemed_at).ok_or(Trouble::Broken)?;
    let last = Last {
        id,
        at,
        what: t!(locale, "units-of", count = stored.quantity, name = &*stored.voucher.name),
    };
    last.keep(visit);
    cashier.pairing.iter().for_each(|pairing| pairing.keep(visit));
    let details = vec![
        t!(
            locale,
            if is_new { "till-yes.stored" } else { "till-yes.earlier" },
            time = locale.clock(at)
        ),
        t!(locale, "till-yes.left", left = unused(&stored.order)),
    ];
    let undo = Action::new(locale.say("till-undo.open"), last.undo_path());
    let verdict = Verdict {
        tone: if is_new { Tone::Good } else { Tone::Info },
        word: locale.say("till-yes"),
        what: last.what,
        details,
    };
    Ok(cashier
        .page()
        .add(verdict)
        .add(Scanner { shown: &stored.reference, ..Scanner::for_codes(locale) })
        .add(undo)
        .show(visit))
}

fn not_a_code(cashier: &Cashier) -> Outcome {
    let locale = &cashier.visit.locale;
    let (word, what) = (locale.say("till-no"), locale.say("till-no.not-a-code"));
    let verdict =
        Verdict { tone: Tone::Bad, word, what, details: vec![locale.say("till-no.looks-like")] };
    Ok(cashier
        .page()
        .add(verdict)
        .add(Scanner::for_codes(locale))
        .add_all(cashier.last())
        .show(&cashier.visit))
}

fn no(cashier: &Cashier, trouble: Trouble) -> Outcome {
    let locale = &cashier.visit.locale;
    let (page, mut scanner) = (cashier.page(), Scanner::for_codes(locale));
    let (tone, word, what, detail) = match trouble {
        Trouble::SignedOut if cashier.pairing.is_some() => {
            Pairing::forget(&cashier.visit);
            let verdict = Verdict {
                tone: Tone::Bad,
                word: locale.say("till-no"),
                what: locale.say("till-revoked"),
                details: Vec::new(),
            };
            return Ok(page
                .add(verdict)
                .add(Action::main(locale.say("pair"), "till/pair"))
                .show(&cashier.visit));
        }
        Trouble::Refused(refusal) if refusal.status != 429 => {
            let key = format!("till-no.{}", refusal.code);
            let what = match locale.knows(&key) {
                true => t!(locale, &key, available = refusal.available.unwrap_or_default()),
                false => refusal.in_words(locale),
            };
            let used = refusal
                .redeemed_at
                .map(|at| t!(locale, "till-no.used-at", time = locale.clock(at)));
            let start = refusal
                .redeem_from
                .map(|at| t!(locale, "till-no.good-from", time = locale.time(at)));
            let unknown =
                (refusal.code == "code_not_found").then(|| locale.say("till-no.may-be-replaced"));
            (Tone::Bad, "till-no", what, used.or(start).or(unknown))
        }
        Trouble::Refused(_) | Trouble::Away | Trouble::Broken => {
            scanner.typed = typed(cashier, "code");
            (Tone::Wary, "till-wait", locale.say("till-wait.unchecked"), None)
        }
        other => return Err(other),
    };
    let verdict =
        Verdict { tone, word: locale.say(word), what, details: detail.into_iter().collect() };
    Ok(page.add(verdict).add(scanner).add_all(cashier.last()).show(&cashier.visit))
}
