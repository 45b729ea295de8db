//! Lists of orders.

mod actions;
mod story;

use axum::{Router, extract::Request, routing::get};
use seckill_client::Page as Items;
use seckill_domain::{OrderStatus, VoucherId, published::Order};

use super::{PAGE_SIZE, customers, download};
use crate::{
    access::Staff,
    api::Call,
    locale::{Locale, t},
    names::Names,
    shapes::JournalEntry,
    trouble::Trouble,
    view::{Action, Cell, Empty, Link, Notice, Page, Table, Tabs, Tone},
    visit::{Outcome, with_query},
};

pub(super) fn routes() -> Router {
    Router::new()
        .route("/orders", get(all))
        .route("/orders.csv", get(export))
        .route("/orders/{id}", get(story::show))
        .merge(actions::routes())
}

pub(super) fn is_free(order: &Order) -> bool {
    order.price.is_some_and(|price| price.amount == 0)
}

/// The units that are neither used nor refunded.
pub(super) fn unused(order: &Order) -> i32 {
    order.quantity - order.redeemed - order.refunded
}

/// Whether it has a code.
fn is_usable(order: &Order) -> bool {
    order.status == OrderStatus::Paid || order.status == OrderStatus::Confirmed && is_free(order)
}

fn badge(locale: &Locale, order: &Order) -> Cell {
    let (tone, name) = match order.status {
        _ if is_usable(order) && unused(order) == 0 => (Tone::Info, "used"),
        OrderStatus::Confirmed if is_free(order) => (Tone::Good, "ready"),
        OrderStatus::Paid => (Tone::Good, "paid"),
        status if status.is_live() => (Tone::Wary, status.as_str()),
        status => (Tone::Plain, status.as_str()),
    };
    Cell::badge(tone, locale.name_of("order-is", name))
}

/// What has become of its units, unless its state says it all.
fn spent(locale: &Locale, order: &Order) -> Option<String> {
    let counts = [("units-used", order.redeemed), ("units-refunded", order.refunded)];
    let parts = counts.into_iter().filter(|(_, count)| (1..order.quantity).contains(count));
    let parts: Vec<_> = parts.map(|(key, count)| t!(locale, key, count = count)).collect();
    (!parts.is_empty()).then(|| parts.join(" · "))
}

/// A warning for each of these entries whose money has bought none of the customer's orders.
pub(super) fn stray_payments<'a>(
    locale: &Locale,
    entries: impl IntoIterator<Item = &'a JournalEntry>,
    orders: &[Order],
) -> Vec<Notice> {
    let has_paid = |entry: &JournalEntry| {
        orders.iter().any(|order| order.payment_reference == entry.reference)
    };
    let stray =
        entries.into_iter().filter(|entry| entry.kind == "refused_payment" && !has_paid(entry));
    let notices = stray.map(|entry| {
        let (reference, amount) =
            (entry.reference.as_deref().unwrap_or_default(), locale.price(entry.amount));
        Notice::new(
            Tone::Wary,
            t!(locale, "payment-bought-nothing", reference = reference, amount = amount),
        )
    });
    notices.collect()
}

/// With `names`, it has a column for the voucher.
pub(super) fn table(
    locale: &Locale,
    orders: &[Order],
    names: Option<&Names>,
    with_customer: bool,
) -> Table {
    let rows = orders.iter().map(|order| {
        let deadline = order.pay_by.filter(|_| order.status == OrderStatus::Confirmed);
        let note = deadline
            .map(|at| t!(locale, "pay-by", time = locale.clock(at)))
            .or_else(|| spent(locale, order));
        let cells = [
            Some(Cell::link(locale.clock(order.created_at), format!("orders/{}", order.id))),
            with_customer.then(|| customers::link(locale, &order.user_id)),
            names.map(|names| names.of(&order.voucher_id).into()),
            Some(badge(locale, order).noting(note)),
            Some(Cell::count(order.quantity)),
            Some(Cell::figure(locale.price(order.total_price))),
        ];
        cells.into_iter().flatten().collect()
    });
    let optional =
        [with_customer.then_some("customer"), names.map(|_| "voucher")].into_iter().flatten();
    let columns: Vec<_> =
        ["ordered"].into_iter().chain(optional).chain(["state", "quantity", "amount"]).collect();
    Table::new(locale, &columns, rows)
}

fn search(staff: &Staff, voucher: &str) -> Call {
    staff.api.get("orders").query(&[("voucher_id", voucher), ("status", staff.query.get("status"))])
}

/// Adds the orders of one voucher, or of all, to a page. The newest come first.
pub(super) async fn list(
    staff: &Staff,
    page: Page,
    voucher: Option<&VoucherId>,
) -> Result<Page, Trouble> {
    let (locale, status) = (&staff.locale, staff.query.get("status"));
    let (path, id) =
        (staff.here.split('?').next().unwrap_or_default(), voucher.map_or("", VoucherId::as_str));
    let paging =
        [("sort", "-created_at"), ("limit", PAGE_SIZE), ("cursor", staff.query.get("cursor"))];
    let Items { items, next_cursor } =
        search(staff, id).query(&paging).read::<Items<Order>>().await?;

    let statuses = OrderStatus::ALL
        .iter()
        .map(|it| (locale.name_of("orders-that-are", it.as_str()), it.as_str()));
    let chips = [(locale.say("all"), "")].into_iter().chain(statuses);
    let chips = chips.map(|(text, it)| {
        Link::new(text, with_query(path, &[("status", it)])).current(it == status)
    });
    let page = page.add(Tabs::chips(locale.say("column-state"), chips));
    if items.is_empty() {
        return Ok(page.add(Empty::of(
            locale,
            if status.is_empty() { "no-orders" } else { "no-such-orders" },
        )));
    }
    let names = match voucher {
        Some(_) => None,
        None => Some(
            Names::of_vouchers(staff, items.iter().map(|order| &order.voucher_id).collect()).await,
        ),
    };
    let export = with_query("orders.csv", &[("voucher_id", id), ("status", status)]);
    let table = table(locale, &items, names.as_ref(), true).paged(staff, next_cursor.as_deref());
    Ok(page.action(Action::new(locale.say("download-csv"), export)).add(table))
}

async fn all(staff: Staff) -> Outcome {
    Ok(list(&staff, Page::new(staff.locale.say("orders")), None).await?.show(&staff))
}

async fn export(staff: Staff, request: Request) -> Outcome {
    download::csv(search(&staff, staff.query.get("voucher_id")), request, "orders").await
}
