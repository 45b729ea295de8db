//! What an admin does to a webhook.

use axum::{Router, routing::post};
use seckill_client::Answer;
use seckill_domain::{EventKind, webhook::WebhookId};
use serde_json::{Map, Value, json};

use super::{all, events, find, short_url};
use crate::{
    access::{Admin, Staff},
    api::Call,
    locale::t,
    pages::{Question, with_form},
    trouble::Trouble,
    view::{Action, Control, Form, Page, Secret, Text},
    visit::{Id, Outcome},
};

pub(super) fn routes() -> Router {
    let at_once = |key: &'static str, call: fn(&Staff, &str) -> Call| {
        post(async move |Admin(staff): Admin, Id(id): Id<WebhookId>| {
            let path = format!("webhooks/{id}");
            call(&staff, &path).send().await?;
            staff.done(&path, staff.locale.say(key))
        })
    };
    Router::new()
        .route("/new-webhook", with_form(create))
        .route("/webhooks/{id}/edit", with_form(edit))
        .route("/webhooks/{id}/rotate", with_form(rotate))
        .route("/webhooks/{id}/discard", with_form(discard))
        .route("/webhooks/{id}/delete", with_form(delete))
        .route(
            "/webhooks/{id}/test",
            at_once("test-webhook.done", |staff, path| staff.api.post(&format!("{path}/test"))),
        )
        .route(
            "/webhooks/{id}/retry",
            at_once("retry-webhook.done", |staff, path| staff.api.post(&format!("{path}/retry"))),
        )
        .route(
            "/webhooks/{id}/pause",
            at_once("pause-webhook.done", |staff, path| {
                staff.api.patch(path).json(json!({ "paused": true }))
            }),
        )
        .route(
            "/webhooks/{id}/resume",
            at_once("resume-webhook.done", |staff, path| {
                staff.api.patch(path).json(json!({ "paused": false }))
            }),
        )
}

/// The terms that differ from those that the form was shown with.
fn ask(staff: &Staff, form: &mut Form, was: &Value) -> Map<String, Value> {
    let url = form
        .field("url", Control::Literal)
        .initial(was["url"].as_str().unwrap_or_default())
        .required();
    let url = url.line(2_000).filter(|_| url.is_changed());
    let wanted = was["types"].as_array().map_or(&[][..], Vec::as_slice);
    form.group("webhook-events", wanted.is_empty());
    let types = form.if_changed(|form| {
        let chosen = EventKind::all().map(EventKind::as_str).filter(|kind| {
            let label = staff
                .locale
                .name_of("event", &kind.trim_start_matches("seckill.").replace('.', "-"));
            let initial = if wanted.iter().any(|it| it == kind) { "on" } else { "" };
            form.field(kind, Control::Check).label(label).half().initial(initial).is_checked()
        });
        Some(chosen.collect::<Vec<_>>()).filter(|chosen| !chosen.is_empty())
    });
    let changes = [("url", url.map(Value::from)), ("types", types.map(|types| json!(types)))];
    changes.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}

async fn create(Admin(staff): Admin) -> Outcome {
    let locale = &staff.locale;
    let mut form = Form::new(&staff, "new-webhook");
    let terms = ask(&staff, &mut form, &Value::Null);
    let create = async {
        let url = terms
            .get("url")
            .and_then(Value::as_str)
            .and_then(|url| url.parse::<reqwest::Url>().ok());
        if all(&staff)
            .await?
            .iter()
            .any(|other| url.as_ref().is_some_and(|url| url.as_str() == other.url))
        {
            return Err(Trouble::Invalid("url", locale.say("webhook-exists")));
        }
        staff.api.post("webhooks").json(terms.clone().into()).send().await
    };
    match form.send(create).await? {
        Some(answer) => show_secret(&staff, &answer),
        None => Question { key: "new-webhook", subject: &locale.say("webhooks"), back: "webhooks" }
            .ask(&staff, form),
    }
}

fn show_secret(staff: &Staff, answer: &Answer) -> Outcome {
    let (locale, text) = (&staff.locale, |name| answer.body[name].as_str().ok_or(Trouble::Broken));
    let page = Page::new(locale.say("webhook-secret"))
        .narrow()
        .add(Text(locale.say("webhook-secret.says")));
    let finish = Action::main(locale.say("finish"), format!("webhooks/{}", text("id")?));
    Ok(page.add(Secret::new(text("secret")?)).add(finish).show(staff))
}

async fn edit(Admin(staff): Admin, Id(id): Id<WebhookId>) -> Outcome {
    let (webhook, path) = (find(&staff, id).await?, format!("webhooks/{id}"));
    let question = Question { key: "edit-webhook", subject: short_url(&webhook), back: &path };
    let mut form = Form::new(&staff, "edit-webhook");
    let now = json!({ "url": webhook.url, "types": webhook.types });
    let mut was =
        serde_json::from_str(form.peek("was")).ok().filter(Value::is_object).unwrap_or(now.clone());
    let changes = ask(&staff, &mut form, &was);
    for (name, value) in &changes {
        if now[name] != was[name] && now[name] != *value {
            let shown =
                now[name].as_str().map_or_else(|| events(&staff.locale, &webhook), Into::into);
            form.object(name, t!(staff.locale, "changed-meanwhile", value = shown));
            was[name] = now[name].clone();
        }
    }
    form.keep("was", &was.to_string());
    let edit = staff.api.patch(&path).json(changes.into()).send();
    match form.send(edit).await? {
        Some(_) => question.done(&staff),
        None => question.ask(&staff, form),
    }
}

async fn rotate(Admin(staff): Admin, Id(id): Id<WebhookId>) -> Outcome {
    let (webhook, path) = (find(&staff, id).await?, format!("webhooks/{id}"));
    let mut form = Form::new(&staff, "rotate");
    let body = json!({ "keep_old_seconds": form.check("has_leaked", false).then_some(0) });
    match form.send(staff.api.post(&format!("{path}/rotate")).json(body).send()).await? {
        Some(answer) => show_secret(&staff, &answer),
        None => {
            Question { key: "rotate", subject: short_url(&webhook), back: &path }.ask(&staff, form)
        }
    }
}

async fn discard(Admin(staff): Admin, Id(id): Id<WebhookId>) -> Outcome {
    let (webhook, path) = (find(&staff, id).await?, format!("webhooks/{id}"));
    let question = Question { key: "discard", subject: short_url(&webhook), back: &path };
    let mut form = Form::new(&staff, "discard").grave();
    match form.send(staff.api.delete(&format!("{path}/failures")).send()).await? {
        Some(_) => question.done(&staff),
        None => question.ask(&staff, form),
    }
}

async fn delete(Admin(staff): Admin, Id(id): Id<WebhookId>) -> Outcome {
    let path = format!("webhooks/{id}");
    let mut form = Form::new(&staff, "delete-webhook").grave();
    if form.send(staff.api.delete(&path).send()).await?.is_some() {
        return staff.done("webhooks", staff.locale.say("delete-webhook.done"));
    }
    let webhook = find(&staff, id).await?;
    Question { key: "delete-webhook", subject: short_url(&webhook), back: &path }.ask(&staff, form)
}
