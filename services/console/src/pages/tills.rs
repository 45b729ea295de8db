//! An admin's list of tills: making one, with the QR code that pairs a phone, and revoking one.

use std::collections::BTreeSet;

use axum::{
    Router,
    http::{HeaderMap, header},
    routing::get,
};
use jiff::Timestamp;
use seckill_client::Page as Items;
use seckill_domain::{
    StoreId,
    till::{TIME_TO_PAIR, TillId},
};
use serde_json::json;

use super::{Question, with_form};
use crate::{
    access::Admin,
    locale::t,
    names::Names,
    settings::is_on_this_machine,
    shapes::Till,
    trouble::Trouble,
    view::{Action, Cell, Control, Empty, Form, Page, Secret, Table, Text, Tone},
    visit::{Id, Outcome},
};

pub(super) fn routes() -> Router {
    Router::new()
        .route("/tills", get(list))
        .route("/new-till", with_form(create))
        .route("/tills/{id}/revoke", with_form(revoke))
}

fn state(till: &Till) -> (Tone, &'static str) {
    match (till.revoked_at, till.paired_at) {
        (Some(_), _) => (Tone::Plain, "revoked"),
        (None, Some(_)) => (Tone::Good, "paired"),
        (None, None) if Timestamp::now() < till.created_at + TIME_TO_PAIR => {
            (Tone::Wary, "unpaired")
        }
        (None, None) => (Tone::Plain, "lapsed"),
    }
}

fn is_in_use(till: &Till) -> bool {
    state(till).0 != Tone::Plain
}

async fn list(Admin(staff): Admin) -> Outcome {
    let locale = &staff.locale;
    let call =
        staff.api.get("tills").query(&[("limit", "200"), ("cursor", staff.query.get("cursor"))]);
    let Items { mut items, next_cursor } = call.read::<Items<Till>>().await?;
    let page = Page::new(locale.say("tills"))
        .live()
        .action(Action::main(locale.say("new-till"), "new-till"));
    if items.is_empty() {
        return Ok(page.add(Empty::of(locale, "no-tills")).show(&staff));
    }
    items.sort_by_cached_key(|till| (!is_in_use(till), till.store.clone(), till.name.clone()));
    let rows = items.iter().map(|till| {
        let (tone, state) = state(till);
        let revoke = Cell::link(locale.say("revoke.open"), format!("tills/{}/revoke", till.id));
        vec![
            Cell::from(&*till.name).noting(Some(Names::short_till(locale, &till.id))),
            (&*till.store).into(),
            Cell::badge(tone, locale.name_of("till-is", state)),
            till.last_used_at.map(|at| locale.time(at)).into(),
            if is_in_use(till) { revoke } else { Cell::default() },
        ]
    });
    let table = Table::new(locale, &["till", "store", "state", "last-used", "action"], rows);
    Ok(page.add(table.paged(&staff, next_cursor.as_deref())).show(&staff))
}

async fn create(Admin(staff): Admin, headers: HeaderMap) -> Outcome {
    let (locale, tills) = (&staff.locale, staff.api.tills().await?);
    let question = Question { key: "new-till", subject: &locale.say("tills"), back: "tills" };
    let stores: BTreeSet<_> =
        tills.iter().filter(|till| is_in_use(till)).map(|till| &*till.store).collect();
    let mut form = Form::new(&staff, "new-till");
    let name = form.field("name", Control::Text).required().line(200).unwrap_or_default();
    let store = form
        .field("store", Control::Literal)
        .suggest(stores.iter().copied())
        .required()
        .parsed::<StoreId>();
    let store = store.as_ref().map_or("", StoreId::as_str);
    let create = async {
        // Two spellings would be two stores, in a voucher's list and in the books.
        let twin = stores.iter().find(|known| known.eq_ignore_ascii_case(store));
        if let Some(known) = twin.filter(|_| !stores.contains(store)) {
            return Err(Trouble::Invalid("store", t!(locale, "store-is-written", store = *known)));
        }
        if tills.iter().any(|till| is_in_use(till) && till.name == name && till.store == store) {
            return Err(Trouble::Invalid("name", locale.say("till-exists")));
        }
        staff.api.post("tills").json(json!({ "name": name, "store": store })).send().await
    };
    let Some(answer) = form.send(create).await? else { return question.ask(&staff, form) };

    // The guard has checked that this is the console's own origin, by whichever name it was reached.
    let origin =
        headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok()).unwrap_or_default();
    let (address, code) = (
        format!("{origin}{}till", staff.app.site.url.path()),
        answer.body["pairing_code"].as_str(),
    );
    let code = code.ok_or(Trouble::Broken)?;
    let secret = Secret::new(code)
        .with_qr_code(locale.say("pairing-picture"), &format!("{address}/pair#{code}"));
    let page = Page::new(t!(locale, "pair-it", name = &*name))
        .narrow()
        .back(question.subject, question.back);
    let is_local = origin.parse().is_ok_and(|origin| is_on_this_machine(&origin));
    let page = page
        .add(Text(locale.say(if is_local { "pair-it.is-local" } else { "pair-it.says" })))
        .add(secret);
    let page = page.add(Text(t!(locale, "pair-it.or", address = format!("{address}/pair"))));
    Ok(page.add(Action::main(locale.say("finish"), "tills")).show(&staff))
}

async fn revoke(Admin(staff): Admin, Id(id): Id<TillId>) -> Outcome {
    let tills = staff.api.tills().await?;
    let till = tills.iter().find(|till| till.id == id.to_string()).ok_or(Trouble::NotFound)?;
    let question = Question { key: "revoke", subject: &till.name, back: "tills" };
    let mut form = Form::new(&staff, "revoke").grave();
    match form.send(staff.api.delete(&format!("tills/{id}")).send()).await? {
        Some(_) => question.done(&staff),
        None => question.ask(&staff, form),
    }
}
