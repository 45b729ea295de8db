//! The one search box. It is posted, because what is typed may be a code, and logs keep addresses.

use axum::{Router, routing::post};
use seckill_client::Page as Items;
use seckill_domain::{OrderId, UserId, VoucherId, published::Order, redemption::Code};
use serde_json::json;

use super::customers;
use crate::{
    access::Staff,
    locale::t,
    shapes::JournalEntry,
    trouble::{Trouble, unless},
    view::{Cell, Empty, Facts, Page},
    visit::{Outcome, with_query},
};

/// What was found: the key of its kind, its name, and its page.
type Found = Option<(&'static str, String, String)>;

pub(super) fn routes() -> Router {
    Router::new().route("/search", post(search))
}

async fn search(staff: Staff) -> Outcome {
    let (locale, text) = (&staff.locale, staff.posted().map_or("", |typed| typed.get("q")));
    // A code goes nowhere but into the body of its own look-up.
    let found = match by_code(&staff, text).await? {
        Some(order) => [Some(order), None, None, None],
        None => {
            let (order, user, reference, voucher) = tokio::try_join!(
                by_order_id(&staff, text),
                by_user(&staff, text),
                by_reference(&staff, text),
                by_voucher(&staff, text),
            )?;
            [order, user, reference, voucher]
        }
    };
    let found: Vec<_> = found.into_iter().flatten().collect();
    let page = Page::new(locale.say("search")).lead(t!(locale, "search.for", text = text)).narrow();
    let page = match &found[..] {
        [] => page.add(Empty::of(locale, "found-nothing")),
        [(.., path)] => return Ok(staff.go_to(path)),
        _ => page.add(found.into_iter().fold(Facts::default(), |facts, (kind, name, path)| {
            facts.with(locale.say(kind), Some(Cell::link(name, path)))
        })),
    };
    Ok(page.show(&staff))
}

fn order_page(id: OrderId) -> (&'static str, String, String) {
    ("order", id.to_string(), format!("orders/{id}"))
}

async fn by_code(staff: &Staff, text: &str) -> Result<Found, Trouble> {
    let Some(code) = Code::read(text) else { return Ok(None) };
    let found =
        staff.api.post("orders/lookup").json(json!({ "code": code.expose() })).read::<Order>();
    Ok(unless(&["code_not_found"], found.await)?.map(|order| order_page(order.id)))
}

async fn by_order_id(staff: &Staff, text: &str) -> Result<Found, Trouble> {
    let Ok(id) = text.parse() else { return Ok(None) };
    Ok(unless(&["order_not_found"], staff.api.order(id).await)?.map(|order| order_page(order.id)))
}

async fn by_user(staff: &Staff, text: &str) -> Result<Found, Trouble> {
    let Ok(user) = text.parse::<UserId>() else { return Ok(None) };
    let record = unless(&["route_not_found"], staff.api.record(&user).await)?;
    let is_known = record
        .is_some_and(|it| !it.orders.is_empty() || !it.entries.is_empty() || it.block.is_some());
    Ok(is_known.then(|| ("column-customer", text.into(), customers::path(&user))))
}

/// The journal also has the payments that were refused, which are the ones that customers ask about.
async fn by_reference(staff: &Staff, text: &str) -> Result<Found, Trouble> {
    if text.is_empty() {
        return Ok(None);
    }
    let call = staff.api.get("journal").query(&[("reference", text), ("limit", "100")]);
    let found = unless(&["invalid_request"], call.read::<Items<JournalEntry>>().await)?;
    let entries = found.map(|found| found.items).unwrap_or_default();
    Ok(entries.first().map(|first| {
        let path = match entries.iter().all(|entry| entry.order_id == first.order_id) {
            true => order_page(first.order_id).2,
            false => with_query("books/journal", &[("reference", text)]),
        };
        ("column-reference", text.into(), path)
    }))
}

async fn by_voucher(staff: &Staff, text: &str) -> Result<Found, Trouble> {
    let Ok(id) = text.parse::<VoucherId>() else { return Ok(None) };
    let voucher = unless(&["voucher_not_found"], staff.api.voucher(&id).await)?;
    Ok(voucher.map(|voucher| ("column-voucher", voucher.terms.name, format!("sales/{id}"))))
}
