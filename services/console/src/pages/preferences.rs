//! The language and the time zone, which the browser keeps.

use axum::{Router, routing::post};

use super::with_form;
use crate::{
    access::Viewer,
    locale::{LANGUAGE_COOKIE, Language, ZONE_COOKIE, zone_named},
    trouble::Trouble,
    view::{Control, Form, Page},
    visit::{Outcome, Visit},
};

const YEAR_SECONDS: i64 = 365 * 86_400;

pub(super) fn routes() -> Router {
    Router::new().route("/language", post(language)).route("/preferences", with_form(zone))
}

async fn language(visit: Visit) -> Outcome {
    let typed = visit.posted().ok_or(Trouble::NotFound)?;
    let language = Language::of_tag(typed.get("language")).ok_or(Trouble::NotFound)?;
    visit.cookies.set(LANGUAGE_COOKIE, language.tag(), Some(YEAR_SECONDS));
    Ok(visit.go_to(typed.get("next")))
}

async fn zone(visit: Visit) -> Outcome {
    // Anyone may choose a zone. Those who are signed in keep their menu meanwhile.
    drop(Viewer::admit(&visit).await);
    let (locale, next) = (&visit.locale, visit.query.get("next"));
    let names = jiff::tz::db().available().map(|name| name.to_string());
    let mut zones: Vec<_> = names.filter(|name| name.contains('/') || name == "UTC").collect();
    zones.sort();
    let zones = zones.into_iter().map(|name| (name.clone(), name.replace('_', " ")));
    let choices =
        [(String::new(), locale.say("zone-of-device"))].into_iter().chain(zones).collect();

    let mut form = Form::new(&visit, "preferences").cancel_to(next);
    let field = form.field("zone", Control::Select(choices));
    let chosen = field.initial(visit.cookies.get(ZONE_COOKIE).unwrap_or_default());
    let chosen = chosen.read(|name| zone_named(name).map(|_| name.to_owned()).ok_or(None));
    if !form.is_ready() {
        return Ok(Page::new(locale.say("preferences")).narrow().form(form).show(&visit));
    }
    visit.cookies.set(ZONE_COOKIE, &chosen.unwrap_or_default(), Some(YEAR_SECONDS));
    Ok(visit.go_to(next))
}
