//! The pages of those who run the sales, and the words that they share for a voucher.

mod actions;
mod editor;
mod fields;
mod history;
mod import;
mod line;
mod live;
mod overview;
mod terms;

use axum::{Router, routing::get};
use seckill_domain::{VoucherId, VoucherState, line::LineKind, published::Voucher};

pub(super) use self::line::table as entries_table;
use super::{orders, with_form};
use crate::{
    access::Staff,
    locale::{Locale, t},
    view::{Cell, Link, Page, Progress, Tabs, Tone},
    visit::{Id, Outcome},
};

pub(super) fn routes() -> Router {
    Router::new()
        .route("/", get(overview::home))
        .route("/sales", get(overview::show))
        .route("/new-voucher", with_form(editor::create))
        .route("/sales/{id}", get(live::show))
        .route("/sales/{id}/orders", get(its_orders))
        .route("/sales/{id}/line", get(line::show))
        .route("/sales/{id}/line.csv", get(line::export))
        .route("/sales/{id}/history", get(history::show))
        .route("/sales/{id}/edit", with_form(editor::edit))
        .merge(actions::routes())
        .merge(import::routes())
}

fn badge(locale: &Locale, voucher: &Voucher) -> Cell {
    if voucher.state == VoucherState::Paused && !voucher.terms.paused {
        return Cell::badge(Tone::Bad, locale.say("sale-is-halted"));
    }
    let tone = match voucher.state {
        VoucherState::Open => Tone::Good,
        VoucherState::Scheduled | VoucherState::SoldOut => Tone::Info,
        VoucherState::Paused => Tone::Wary,
        VoucherState::Ended => Tone::Plain,
        VoucherState::Cancelled => Tone::Bad,
    };
    Cell::badge(tone, locale.name_of("sale-is", voucher.state.as_str()))
}

fn progress(locale: &Locale, voucher: &Voucher) -> Progress {
    let (total, left) = (voucher.terms.total, voucher.available);
    let sold = total - left - voucher.written_off;
    let (text, rest) =
        (t!(locale, "sold-of", sold = sold, total = total), t!(locale, "units-left", count = left));
    Progress { text, rest, done: total - left, total: total.max(1) }
}

/// Its price, and what is special about it.
fn about(locale: &Locale, Voucher { terms, .. }: &Voucher) -> String {
    let marks = [
        (terms.line == LineKind::Draw, "mark-draw"),
        (terms.line == LineKind::Waitlist, "mark-waitlist"),
        (terms.members.is_some(), "mark-members"),
        (terms.test, "mark-test"),
        (!terms.listed && !terms.test, "mark-unlisted"),
    ];
    let marks = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, key)| locale.say(key));
    [locale.price(terms.price)].into_iter().chain(marks).collect::<Vec<_>>().join(" · ")
}

/// The time that matters most in its state.
fn when(locale: &Locale, voucher: &Voucher) -> String {
    let (terms, now) = (&voucher.terms, voucher.server_time);
    let end = terms.ends_at.into_iter().chain(terms.redeem_until).min();
    let (key, at) = match (voucher.cancelled_at, terms.starts_at.filter(|start| now < *start), end)
    {
        (Some(at), ..) => ("when.called-off", at),
        (_, Some(at), _) => ("when.starts", at),
        (.., Some(at)) if at <= now => ("when.ended", at),
        (.., Some(at)) => ("when.ends", at),
        (.., None) => return locale.say("when.no-end"),
    };
    t!(locale, key, time = locale.time(at))
}

/// The top of each page about one voucher. `tab` is the end of that page's path.
fn page(locale: &Locale, voucher: &Voucher, tab: &str) -> Page {
    let has_line = voucher.terms.line != LineKind::Off || tab == "/line";
    let tabs = [
        ("", "tab-live"),
        ("/orders", "orders"),
        ("/line", "tab-line"),
        ("/history", "tab-history"),
    ];
    let tabs = tabs.into_iter().filter(|(end, _)| has_line || *end != "/line");
    let tabs = tabs.map(|(end, key)| {
        Link::new(locale.say(key), format!("sales/{}{end}", voucher.id)).current(end == tab)
    });
    let page = Page::new(&voucher.terms.name)
        .back(locale.say("sales"), "sales")
        .badge(badge(locale, voucher));
    let lead = format!("{} · {}", about(locale, voucher), when(locale, voucher));
    page.lead(lead).add(Tabs::new(locale.say("column-voucher"), tabs))
}

async fn its_orders(staff: Staff, Id(id): Id<VoucherId>) -> Outcome {
    let page = page(&staff.locale, &staff.api.voucher(&id).await?, "/orders");
    Ok(orders::list(&staff, page, Some(&id)).await?.show(&staff))
}
