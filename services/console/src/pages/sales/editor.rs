//! Creating, copying and editing a voucher.
//!
//! An edit sends only the terms that the person has changed. If someone else has changed one of those since the
//! form was shown, nothing is sent, and the form says so beside that field.

use jiff::Timestamp;
use seckill_client::{Answer, Page as Items};
use seckill_domain::{Terms, VoucherId, published::Voucher};
use serde_json::{Map, Value, json};

use super::{
    fields,
    terms::{self, GROUPS},
};
use crate::{
    access::{Admin, Staff},
    locale::{Locale, t},
    trouble::Trouble,
    view::{Control, Form, Notice, Page, Tone},
    visit::{Id, Outcome},
};

/// What the api gives a voucher with a price that says nothing else.
const USUAL_TIMES_TO_PAY: [(&str, i64); 2] =
    [("pay_within_seconds", 1_800), ("line_pay_within_seconds", 86_400)];

/// Declares every term's fields. Gives all the terms of a new voucher, and the changed ones of another.
fn ask(form: &mut Form, locale: &Locale, stored: &Value, is_new: bool) -> Map<String, Value> {
    let mut typed = Map::new();
    for (place, (title, of_group)) in GROUPS.into_iter().enumerate() {
        let is_used = |(name, _): &(&str, _)| {
            *name != "line_pay_within_seconds" && terms::is_worth_telling(name, &stored[name])
        };
        form.group(title, place > 1 && !of_group.iter().any(is_used));
        for &(name, kind) in of_group.iter().filter(|(name, _)| is_new || *name != "test") {
            let declare = |form: &mut Form| fields::ask(form, locale, name, kind, &stored[name]);
            let value = if is_new { Some(declare(form)) } else { form.if_changed(declare) };
            typed.extend(value.map(|value| (name.to_owned(), value)));
        }
    }
    typed
}

/// The rules that the api knows by a code, and not by a field.
fn placed(locale: &Locale, trouble: Trouble) -> Trouble {
    let Trouble::Refused(refusal) = &trouble else { return trouble };
    match &*refusal.code {
        "total_below_sold" => Trouble::Invalid("total", refusal.in_words(locale)),
        "voucher_has_orders" => Trouble::Invalid("", locale.say("limits-are-fixed")),
        "voucher_cancelled" => Trouble::Invalid("", locale.say("called-off-is-fixed")),
        _ => trouble,
    }
}

pub(super) async fn create(Admin(staff): Admin) -> Outcome {
    let (locale, original) = (&staff.locale, staff.query.get("copy").parse::<VoucherId>().ok());
    let start = match &original {
        // A form that comes back has its own values, so it needs nothing from the api.
        _ if staff.posted().is_some() => blank(None),
        Some(id) => copy_of(locale, staff.api.voucher(id).await?),
        None => {
            let newest =
                staff.api.get("vouchers").query(&[("sort", "-created_at"), ("limit", "1")]);
            blank(newest.read::<Items<Voucher>>().await?.items.first())
        }
    };
    let mut form = Form::new(&staff, "new-voucher").cancel_to("sales");
    let mut body = ask(&mut form, locale, &start, true);
    let id = form.field("id", Control::Literal).parsed::<VoucherId>().map(|id| id.to_string());
    let id = id.unwrap_or_else(|| id_for(body["name"].as_str().unwrap_or_default(), form.id()));
    body.insert("id".into(), id.clone().into());
    if body["ends_at"]
        .as_str()
        .and_then(|at| at.parse().ok())
        .is_some_and(|end: Timestamp| end <= Timestamp::now())
    {
        form.object("ends_at", locale.say("has-passed"));
    }
    match form.send(create_once(&staff, &id, body.into())).await? {
        Some(_) => staff.done(&format!("sales/{id}"), locale.say("new-voucher.done")),
        None => {
            let copied = original
                .filter(|_| !form.is_sent())
                .map(|_| Notice::new(Tone::Info, locale.say("new-voucher.copied")));
            let page =
                Page::new(locale.say("new-voucher")).narrow().back(locale.say("sales"), "sales");
            Ok(page.add_all(copied).form(form).show(&staff))
        }
    }
}

/// The id is the same each time that the form is sent, so a repeat finds its own voucher.
async fn create_once(staff: &Staff, id: &str, body: Value) -> Result<Answer, Trouble> {
    match staff.api.post("vouchers").json(body.clone()).send().await {
        Err(Trouble::Refused(refusal)) if refusal.code == "voucher_exists" => {
            let found = staff.api.get(&format!("vouchers/{id}")).send().await?;
            let mut compared =
                terms::names().filter(|name| !matches!(*name, "seed_source" | "listed"));
            match compared.all(|name| found.body[name] == body[name]) {
                true => Ok(found),
                false => Err(Trouble::Invalid("id", t!(staff.locale, "id-is-taken", id = id))),
            }
        }
        other => other,
    }
}

/// A new voucher starts with the currency of the shop's latest.
fn blank(latest: Option<&Voucher>) -> Value {
    let mut terms = json!(Terms::default());
    let currency = latest.and_then(|voucher| voucher.terms.price).map(|price| price.currency);
    (terms["total"], terms["price"]) = (Value::Null, json!({ "currency": currency }));
    USUAL_TIMES_TO_PAY.into_iter().for_each(|(name, seconds)| terms[name] = seconds.into());
    terms
}

/// It starts paused, because a copy whose start has passed would otherwise be on sale at once.
fn copy_of(locale: &Locale, Voucher { mut terms, server_time, .. }: Voucher) -> Value {
    for time in
        [&mut terms.starts_at, &mut terms.ends_at, &mut terms.redeem_from, &mut terms.redeem_until]
    {
        time.take_if(|at| *at <= server_time);
    }
    (terms.name, terms.paused) = (t!(locale, "copy-of", name = &*terms.name), true);
    json!(terms)
}

/// The name's Latin words, and some characters that no other form has.
fn id_for(name: &str, unique: &str) -> String {
    let words = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| (1..=12).contains(&word.len()));
    words.take(3).chain([&unique[..6]]).collect::<Vec<_>>().join("-").to_lowercase()
}

pub(super) async fn edit(Admin(staff): Admin, Id(id): Id<VoucherId>) -> Outcome {
    let (locale, path) = (&staff.locale, format!("sales/{id}"));
    let read = || staff.api.get(&format!("vouchers/{id}")).send();
    let kept = staff
        .posted()
        .and_then(|typed| serde_json::from_str(typed.get("was")).ok())
        .filter(Value::is_object);
    let mut was = match kept {
        Some(was) => was,
        None => read().await?.body,
    };
    let mut form = Form::new(&staff, "edit-voucher").cancel_to(&path);
    let mut changes = ask(&mut form, locale, &was, false);

    let mut conflicts = Vec::new();
    let save = async {
        let now = read().await?;
        changes.retain(|name, value| now.body[name] != *value);
        let is_moved = |name: &&String| now.body[name] != was[name];
        conflicts.extend(
            changes.keys().filter(is_moved).map(|name| (name.clone(), now.body[name].clone())),
        );
        if !conflicts.is_empty() {
            return Err(Trouble::Invalid("", locale.say("edit-voucher.conflict")));
        }
        if changes.is_empty() {
            return Ok(now);
        }
        // The api merges metadata, so a key that is to go has to be named.
        if let Some(Value::Object(wanted)) = changes.get_mut("metadata") {
            for key in now.body["metadata"].as_object().into_iter().flat_map(Map::keys) {
                wanted.entry(key).or_insert(Value::Null);
            }
        }
        let call = staff
            .api
            .patch(&format!("vouchers/{id}"))
            .header("if-match", now.etag.as_deref().unwrap_or_default());
        call.json(changes.clone().into()).send().await.map_err(|trouble| placed(locale, trouble))
    };
    if form.send(save).await?.is_some() {
        return staff.done(&path, locale.say("edit-voucher.done"));
    }
    for (name, value) in conflicts {
        form.object(
            &name,
            t!(locale, "changed-meanwhile", value = terms::describe(locale, &name, &value)),
        );
        was[name] = value;
    }
    form.keep("was", &was.to_string());
    let page = Page::new(locale.say("edit-voucher"))
        .narrow()
        .back(was["name"].as_str().unwrap_or_default(), path);
    Ok(page.lead(locale.say("edit-voucher.says")).form(form).show(&staff))
}
