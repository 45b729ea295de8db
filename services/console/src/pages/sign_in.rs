//! Signing in, by the login service or by a link, and signing out.

use axum::{
    Router,
    http::{StatusCode, header},
    response::{IntoResponse, Redirect},
    routing::{get, post},
};
use reqwest::Url;
use seckill_telemetry::metrics;

use super::with_form;
use crate::{
    access::{Attempt, Session, redeem_link},
    locale::t,
    shapes::Me,
    trouble::Trouble,
    view::{Action, Control, Form, Notice, Page, Section, Text, Tone},
    visit::{Outcome, Visit, with_query},
};

const ATTEMPT_SECONDS: i64 = 900;
/// A stranger's link must not fill the browser with cookies.
const MOST_NEXT_BYTES: usize = 300;

pub(super) fn routes() -> Router {
    Router::new()
        .route("/sign-in", get(sign_in))
        .route("/sign-in/start", get(start))
        .route("/sign-in/callback", get(callback))
        .route("/enter", with_form(enter))
        .route("/sign-out", post(sign_out))
}

async fn sign_in(visit: Visit) -> Outcome {
    let locale = &visit.locale;
    let ended = !visit.query.get("ended").is_empty();
    let page = Page::new(locale.say("sign-in")).narrow();
    let page = page.add_all(ended.then(|| Notice::new(Tone::Wary, locale.say("session-ended"))));
    let staff = Section::new(locale.say("sign-in-staff"));
    let staff = match visit.app.login {
        Some(_) => {
            let start = with_query("sign-in/start", &[("next", visit.query.get("next"))]);
            staff
                .add(Text(locale.say("sign-in-staff.service")))
                .add(Action::main(locale.say("sign-in.button"), start))
        }
        None => staff
            .add(Text(locale.say("sign-in-staff.link")))
            .add(Action::new(locale.say("enter.open"), "enter")),
    };
    let cashiers =
        Section::new(locale.say("sign-in-cashiers")).add(Text(locale.say("sign-in-cashiers.says")));
    Ok(page
        .add(staff)
        .add(cashiers.add(Action::new(locale.say("sign-in-cashiers.button"), "till")))
        .show(&visit))
}

fn own_url(visit: &Visit, path: &str) -> Result<Url, Trouble> {
    visit
        .app
        .site
        .url
        .join(path)
        .map_err(|error| Trouble::broken("cannot make the console's address", &error))
}

/// Each tab has a cookie of its own, since several may be signing in at once.
fn attempt_cookie(state: &str) -> String {
    format!(
        "seckill_attempt_{}",
        state.chars().filter(char::is_ascii_alphanumeric).take(8).collect::<String>()
    )
}

async fn start(visit: Visit) -> Outcome {
    let login = visit.app.login.as_ref().ok_or(Trouble::NotFound)?;
    let begun = login.begin(own_url(&visit, "sign-in/callback")?, visit.locale.language).await;
    let Ok((url, attempt)) = begun else { return Ok(refuse(&visit, "login_away")) };
    let name = attempt_cookie(&attempt.state);
    let next = Some(visit.query.get("next"))
        .filter(|next| next.len() <= MOST_NEXT_BYTES)
        .unwrap_or_default();
    visit.cookies.seal(&name, &(attempt, next), Some(ATTEMPT_SECONDS));
    Ok(Redirect::to(url.as_str()).into_response())
}

async fn callback(visit: Visit) -> Outcome {
    let login = visit.app.login.as_ref().ok_or(Trouble::NotFound)?;
    let (state, code) = (visit.query.get("state"), visit.query.get("code"));
    let kept = visit.cookies.open::<(Attempt, String)>(&attempt_cookie(state));
    visit.cookies.remove(&attempt_cookie(state));
    let Some((attempt, next)) = kept.filter(|(attempt, _)| attempt.state == state) else {
        return Ok(refuse(&visit, "stale"));
    };
    if code.is_empty() {
        return Ok(refuse(&visit, "denied"));
    }
    match login.finish(attempt, code, own_url(&visit, "sign-in/callback")?).await {
        Ok(session) => admit(&visit, &session, &next).await,
        Err(Trouble::SignedOut) => Ok(refuse(&visit, "denied")),
        Err(_) => Ok(refuse(&visit, "login_away")),
    }
}

async fn enter(visit: Visit) -> Outcome {
    let mut form = Form::new(&visit, "enter");
    let link = form.field("link", Control::Literal).required();
    match link.read(|pasted| redeem_link(&visit.app.sealer, pasted).ok_or(None)) {
        Some(session) => return admit(&visit, &session, "").await,
        None if form.is_sent() => metrics().console_sign_in("stale"),
        None => {}
    }
    Ok(Page::new(visit.locale.say("enter")).narrow().form(form).show(&visit))
}

/// Starts the session if the api takes its token.
async fn admit(visit: &Visit, session: &Session, next: &str) -> Outcome {
    let me = match visit.api_with(Some(&session.token)).get("me").read::<Me>().await {
        Err(Trouble::SignedOut) => return Ok(refuse(visit, "token_refused")),
        me => me?,
    };
    // One who may do nothing is signed in too, since they need to sign out to try another account.
    session.keep(visit);
    metrics().console_sign_in(if me.powers.is_empty() { "no_powers" } else { "signed_in" });
    Ok(visit.go_to(next))
}

fn refuse(visit: &Visit, cause: &'static str) -> axum::response::Response {
    let locale = &visit.locale;
    metrics().console_sign_in(cause);
    let status =
        if cause == "login_away" { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::FORBIDDEN };
    let page = Page::new(locale.say("not-signed-in")).narrow().status(status);
    let notice = Notice::new(Tone::Bad, t!(locale, &format!("not-signed-in.{cause}")));
    page.add(notice).add(Action::main(locale.say("try-again"), "sign-in")).show(visit)
}

async fn sign_out(visit: Visit) -> Outcome {
    let (locale, session) = (&visit.locale, Session::end(&visit));
    let (Some(login), Some(session)) = (&visit.app.login, session) else {
        return visit.done("sign-in", locale.say("signed-out"));
    };
    let page = Page::new(locale.say("signed-out")).narrow();
    Ok(match login.sign_out(&session, &own_url(&visit, "sign-in")?).await {
        // The page's policy lets no form lead to another site, not even by a redirect.
        Ok(Some(url)) => {
            ([(header::REFRESH, format!("0; url={url}"))], page.show(&visit)).into_response()
        }
        Ok(None) | Err(_) => {
            page.add(Notice::new(Tone::Wary, locale.say("signed-out.here-only"))).show(&visit)
        }
    })
}
