//! All sales at a glance. It reads only lists, whose cost does not grow with past sales.

use futures_util::future::try_join_all;
use seckill_client::Page as Items;
use seckill_domain::published::Voucher;

use super::{about, badge, progress, when};
use crate::{
    access::{Session, Staff, Viewer},
    locale::{Locale, t},
    pages::till,
    trouble::Trouble,
    view::{Action, Card, Cards, Empty, Link, Notice, Page, Section, Table, Tabs, Tone},
    visit::{Outcome, Visit, with_query},
};

/// Each section has its title, its states, and the most vouchers that it shows of each.
const SECTIONS: [(&str, &[&str], &str); 3] = [
    ("sales-now", &["open", "paused", "sold_out"], "9"),
    ("sales-coming", &["scheduled"], "9"),
    ("sales-over", &["ended", "cancelled"], "3"),
];
const PAGE_SIZE: &str = "24";

/// The console's root, which leads each visitor to the pages that are theirs.
pub(super) async fn home(visit: Visit) -> Outcome {
    if !Session::is_kept_by(&visit) && till::is_paired(&visit) {
        return Ok(visit.go_to("till"));
    }
    let (locale, (viewer, api)) = (&visit.locale, Viewer::admit(&visit).await?);
    if viewer.may("support") {
        return show(Staff::new(visit, viewer, api)).await;
    }
    if viewer.may("redeem") {
        return Ok(visit.go_to("till"));
    }
    let notice = Notice::new(Tone::Wary, t!(locale, "no-access.says", name = &*viewer.name));
    Ok(Page::new(locale.say("no-access"))
        .narrow()
        .status(axum::http::StatusCode::FORBIDDEN)
        .add(notice)
        .show(&visit))
}

pub(super) async fn show(staff: Staff) -> Outcome {
    let (locale, state) = (&staff.locale, staff.query.get("state"));
    let page = Page::new(locale.say("sales")).live().actions(actions(&staff));
    let states = SECTIONS
        .iter()
        .flat_map(|(_, states, _)| *states)
        .map(|it| (locale.name_of("sale-is", it), *it));
    let chips = [(locale.say("overview"), "")].into_iter().chain(states);
    let chips = chips.map(|(text, it)| Link::new(text, path_of(it)).current(it == state));
    let chips = Tabs::chips(locale.say("column-state"), chips);

    if !state.is_empty() {
        let Items { items, next_cursor } =
            list(&staff, state, PAGE_SIZE, staff.query.get("cursor")).await?;
        let section = Section::new(locale.name_of("sale-is", state));
        let section = match items.is_empty() {
            true => section.add(Empty::of(locale, "no-such-sales")),
            false => section.add(cards(locale, &items)),
        };
        let turns = Tabs::chips(locale.say("pages"), Table::turns(&staff, next_cursor.as_deref()));
        return Ok(page.add(chips).add(section.add(turns)).show(&staff));
    }
    let reads: Vec<_> =
        SECTIONS.iter().map(|(key, states, most)| section(&staff, key, states, most)).collect();
    let sections: Vec<_> = try_join_all(reads).await?.into_iter().flatten().collect();
    let page = match sections.is_empty() {
        true => page
            .add(Empty::of(locale, if staff.is_admin() { "no-sales" } else { "no-sales-to-see" })),
        false => page.add(chips).add_all(sections),
    };
    Ok(page.show(&staff))
}

fn actions(staff: &Staff) -> Vec<Action> {
    let say = |key| staff.locale.say(key);
    let import = Action::new(say("import"), "import");
    match &staff.viewer.halt {
        _ if !staff.is_admin() => Vec::new(),
        None => vec![
            Action::main(say("new-voucher"), "new-voucher"),
            import,
            Action::grave(say("halt"), "halt"),
        ],
        Some(halt) => {
            let usual = [
                Action::main(say("resume"), "resume"),
                Action::new(say("new-voucher"), "new-voucher"),
                import,
            ];
            usual
                .into_iter()
                .chain((!halt.tills).then(|| Action::grave(say("halt-tills-too"), "halt")))
                .collect()
        }
    }
}

fn path_of(state: &str) -> String {
    with_query("sales", &[("state", state)])
}

async fn list(
    staff: &Staff,
    state: &str,
    limit: &str,
    cursor: &str,
) -> Result<Items<Voucher>, Trouble> {
    let query = [("state", state), ("sort", "-created_at"), ("limit", limit), ("cursor", cursor)];
    staff.api.get("vouchers").query(&query).read().await
}

async fn section(
    staff: &Staff,
    key: &str,
    states: &[&str],
    most: &str,
) -> Result<Option<Section>, Trouble> {
    let reads: Vec<_> = states.iter().map(|state| list(staff, state, most, "")).collect();
    let (locale, lists) = (&staff.locale, try_join_all(reads).await?);
    let cut = states.iter().zip(&lists).filter(|(_, list)| list.next_cursor.is_some());
    let more = cut.map(|(state, _)| {
        Action::new(
            t!(locale, "more-sales", state = locale.name_of("sale-is", state)),
            path_of(state),
        )
    });
    let section = Section::new(locale.say(key)).actions(more);
    let mut vouchers: Vec<Voucher> = Vec::new();
    // One whose state changes between two reads is in both lists.
    for voucher in lists.into_iter().flat_map(|list| list.items) {
        if vouchers.iter().all(|other| other.id != voucher.id) {
            vouchers.push(voucher);
        }
    }
    Ok((!vouchers.is_empty()).then(|| section.add(cards(locale, &vouchers))))
}

fn cards(locale: &Locale, vouchers: &[Voucher]) -> Cards {
    let card = |voucher: &Voucher| Card {
        link: Link::new(&voucher.terms.name, format!("sales/{}", voucher.id)),
        badge: badge(locale, voucher),
        about: about(locale, voucher),
        progress: progress(locale, voucher),
        when: when(locale, voucher),
    };
    Cards(vouchers.iter().map(card).collect())
}
