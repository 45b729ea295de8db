//! The one search box. It is posted, because what is typed may be a code, and logs keep addresses.

use axum::{Router, routing::post};
use seckill_client::Page as Items;
use seckill_domain::{
    OrderId, UserId, VoucherId,
    published::{Order, Voucher},
    redemption::Code,
};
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
type Find = (&'static str, String, String);
type Found = Option<Find>;

/// The api cannot search by name, so a name is looked for among the latest vouchers.
const MOST_NAMES: usize = 200;

pub(super) fn routes() -> Router {
    Router::new().route("/search", post(search))
}

async fn search(staff: Staff) -> Outcome {
    let (locale, text) = (&staff.locale, staff.posted().map_or("", |typed| typed.get("q")));
    // What may be a code goes nowhere but into the body of its own look-up.
    let found = match Code::read(text) {
        Some(code) => by_code(&staff, &code).await?.into_iter().collect(),
        None => by_text(&staff, text).await?,
    };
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

fn order_page(id: OrderId) -> Find {
    ("order", id.to_string(), format!("orders/{id}"))
}

async fn by_text(staff: &Staff, text: &str) -> Result<Vec<Find>, Trouble> {
    let exact = tokio::try_join!(
        by_order_id(staff, text),
        by_user(staff, text),
        by_reference(staff, text),
        by_voucher(staff, text)
    )?;
    let exact: Vec<_> = <[Found; 4]>::from(exact).into_iter().flatten().collect();
    if !exact.is_empty() || text.is_empty() {
        return Ok(exact);
    }
    // A phone begins with a capital by itself.
    let small = text.to_lowercase();
    let (user, vouchers) =
        tokio::try_join!(by_user(staff, &small), staff.api.latest_vouchers(MOST_NAMES))?;
    let named =
        vouchers.into_iter().filter(|voucher| voucher.terms.name.to_lowercase().contains(&small));
    Ok(user.into_iter().chain(named.map(voucher_page)).collect())
}

fn voucher_page(voucher: Voucher) -> Find {
    ("column-voucher", voucher.terms.name, format!("sales/{}", voucher.id))
}

async fn by_code(staff: &Staff, code: &Code) -> Result<Found, Trouble> {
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
    Ok(voucher.map(voucher_page))
}
