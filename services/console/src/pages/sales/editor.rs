//! Creating, copying and editing a voucher.
//!
//! An edit sends only the terms that the person has changed. If someone else has changed one of those since the
//! form was shown, nothing is sent, and the form says so beside that field.

use jiff::Timestamp;
use reqwest::StatusCode;
use seckill_client::Answer;
use seckill_domain::{
    LINE_PAY_WITHIN_SECONDS, PAY_WITHIN_SECONDS, Terms, VoucherId, published::Voucher,
};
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

const METADATA_KEY: &str = "metadata.";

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
        None => blank(staff.api.latest_vouchers(1).await?.first()),
    };
    let mut form = Form::new(&staff, "new-voucher").cancel_to("sales");
    let mut body = ask(&mut form, locale, &start, true);
    let id = form.field("id", Control::Literal).parsed::<VoucherId>().map(|id| id.to_string());
    let (is_own_id, id) = (id.is_none(), id.unwrap_or_else(|| format!("v-{}", &form.id()[..10])));
    body.insert("id".into(), id.clone().into());
    if body["ends_at"]
        .as_str()
        .and_then(|at| at.parse().ok())
        .is_some_and(|end: Timestamp| end <= Timestamp::now())
    {
        form.object("ends_at", locale.say("has-passed"));
    }
    match form.send(create_once(&staff, &id, is_own_id, body.into())).await? {
        Some(answer) => {
            let key = if answer.status == StatusCode::CREATED {
                "new-voucher.done"
            } else {
                "new-voucher.already"
            };
            staff.done(&format!("sales/{id}"), locale.say(key))
        }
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

/// The id that a form makes up is the same each time that it is sent, so a repeat finds its own voucher.
async fn create_once(
    staff: &Staff,
    id: &str,
    is_own_id: bool,
    body: Value,
) -> Result<Answer, Trouble> {
    match staff.api.post("vouchers").json(body.clone()).send().await {
        Err(Trouble::Refused(refusal)) if refusal.code == "voucher_exists" => {
            let found = staff.api.get(&format!("vouchers/{id}")).send().await?;
            let mut compared =
                terms::names().filter(|name| !matches!(*name, "seed_source" | "listed"));
            match is_own_id || compared.all(|name| found.body[name] == body[name]) {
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
    terms["pay_within_seconds"] = PAY_WITHIN_SECONDS.into();
    terms["line_pay_within_seconds"] = LINE_PAY_WITHIN_SECONDS.into();
    terms
}

/// It starts paused, because a copy whose start has passed would otherwise be on sale at once.
fn copy_of(locale: &Locale, Voucher { mut terms, server_time, .. }: Voucher) -> Value {
    for time in
        [&mut terms.starts_at, &mut terms.ends_at, &mut terms.redeem_from, &mut terms.redeem_until]
    {
        time.take_if(|at| *at <= server_time);
    }
    terms
        .members
        .iter_mut()
        .for_each(|members| members.until = members.until.filter(|at| server_time < *at));
    (terms.name, terms.paused) = (t!(locale, "copy-of", name = &*terms.name), true);
    json!(terms)
}

/// A term, or one key of the metadata, which two people may edit side by side.
fn part<'a>(voucher: &'a Value, name: &str) -> &'a Value {
    name.strip_prefix(METADATA_KEY).map_or(&voucher[name], |key| &voucher["metadata"][key])
}

fn set_part(voucher: &mut Value, name: &str, value: Value) {
    match name.strip_prefix(METADATA_KEY) {
        Some(key) => voucher["metadata"][key] = value,
        None => voucher[name] = value,
    }
}

/// Replaces the whole metadata among the changes with those of its keys that differ. A key that goes is null.
fn split_metadata(changes: &mut Map<String, Value>, was: &Value) {
    let Some(typed) = changes.remove("metadata") else { return };
    let keys =
        [&typed, &was["metadata"]].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    let changed = keys.filter(|key| typed[key] != was["metadata"][key]);
    changes.extend(changed.map(|key| (format!("{METADATA_KEY}{key}"), typed[key].clone())));
}

pub(super) async fn edit(Admin(staff): Admin, Id(id): Id<VoucherId>) -> Outcome {
    let (locale, path) = (&staff.locale, format!("sales/{id}"));
    let read = || staff.api.get(&format!("vouchers/{id}")).send();
    let kept = staff
        .posted()
        .and_then(|typed| serde_json::from_str(typed.get("was")).ok())
        .filter(|was: &Value| was["metadata"].is_object());
    let mut was = match kept {
        Some(was) => was,
        None => read().await?.body,
    };
    let mut form = Form::new(&staff, "edit-voucher").cancel_to(&path);
    let mut changes = ask(&mut form, locale, &was, false);
    split_metadata(&mut changes, &was);

    let mut conflicts = Vec::new();
    let save = async {
        let now = read().await?;
        changes.retain(|name, value| part(&now.body, name) != value);
        let moved = changes.keys().filter(|name| part(&now.body, name) != part(&was, name));
        conflicts.extend(moved.map(|name| (name.clone(), part(&now.body, name).clone())));
        if !conflicts.is_empty() {
            return Err(Trouble::Invalid("", locale.say("edit-voucher.conflict")));
        }
        if changes.is_empty() {
            return Ok(now);
        }
        let mut body = json!({});
        changes.iter().for_each(|(name, value)| set_part(&mut body, name, value.clone()));
        let call = staff
            .api
            .patch(&format!("vouchers/{id}"))
            .header("if-match", now.etag.as_deref().unwrap_or_default());
        call.json(body).send().await.map_err(|trouble| placed(locale, trouble))
    };
    if let Some(saved) = form.send(save).await? {
        // The api gives a time to pay to a voucher that gets its first price.
        let is_unasked =
            was["pay_within_seconds"].is_null() && !changes.contains_key("pay_within_seconds");
        return staff.done(
            &path,
            match saved.body["pay_within_seconds"].as_i64().filter(|_| is_unasked) {
                Some(seconds) => {
                    t!(locale, "edit-voucher.done-with-time", time = locale.duration(seconds))
                }
                None => locale.say("edit-voucher.done"),
            },
        );
    }
    for (name, value) in conflicts {
        let row = name.strip_prefix(METADATA_KEY).and_then(|key| fields::row_of_key(&form, key));
        let words = t!(locale, "changed-meanwhile", value = terms::describe(locale, &name, &value));
        form.object(row.as_ref().unwrap_or(&name), words);
        set_part(&mut was, &name, value);
    }
    form.keep("was", &was.to_string());
    let page = Page::new(locale.say("edit-voucher"))
        .narrow()
        .back(was["name"].as_str().unwrap_or_default(), path);
    Ok(page.lead(locale.say("edit-voucher.says")).form(form).show(&staff))
}
