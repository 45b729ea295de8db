//! One sale as it runs: its figures, its curve and its terms.

use std::{collections::BTreeMap, time::Duration};

use axum::http::HeaderMap;
use seckill_domain::{
    VoucherId, VoucherState,
    line::{LineKind, drand::Round, draw::Record},
    published::Voucher,
};
use serde_json::json;

use super::{page, progress, terms};
use crate::{
    access::Staff,
    locale::{Locale, grouped, t},
    shapes::Stats,
    trouble::Trouble,
    view::{Action, Curve, Empty, Notice, Section, Tile, Tiles, Tone},
    visit::{Id, Outcome, with_query},
};

/// In a rush the figures may take seconds, and the button that pauses the sale must not wait for them.
const FIRST_WAIT: Duration = Duration::from_millis(1_500);
/// The script sends this header when it refreshes a page, and then it can wait.
const REFRESH: &str = "seckill-refresh";

pub(super) async fn show(staff: Staff, Id(id): Id<VoucherId>, headers: HeaderMap) -> Outcome {
    let locale = &staff.locale;
    let wait = if headers.contains_key(REFRESH) { Duration::from_secs(60) } else { FIRST_WAIT };
    let stats =
        tokio::time::timeout(wait, staff.api.get(&format!("vouchers/{id}/stats")).read::<Stats>())
            .await;
    // Read after the figures, so that the two agree as nearly as they can.
    let voucher = staff.api.voucher(&id).await?;

    let mut page = page(locale, &voucher, "").live().actions(main_actions(&staff, &voucher));
    page = page.add_all(draw_notice(&staff, &voucher).await?);
    page = page.add_all(voucher.cancelled_at.map(|_| {
        let notice = Notice::new(Tone::Wary, locale.say("refund-paid-orders"));
        notice.with_link(locale.say("see-them"), format!("sales/{id}/orders?status=paid"))
    }));
    page = page.add(progress(locale, &voucher));
    let may_grant = staff.is_admin() && voucher.cancelled_at.is_none();
    let grant =
        may_grant.then(|| Action::new(locale.say("grant.open"), format!("sales/{id}/grant")));
    page = match stats {
        Ok(Ok(stats)) => {
            page.add(tiles(locale, &voucher, &stats)).add(curve(locale, &stats).actions(grant))
        }
        Ok(Err(Trouble::Away)) | Err(_) => {
            page.add(Notice::new(Tone::Info, locale.say("figures-are-coming")))
        }
        Ok(Err(trouble)) => return Err(trouble),
    };
    let section = Section::new(locale.say("terms")).actions(other_actions(&staff, &voucher));
    Ok(page.add(section.add(terms::facts(locale, &json!(voucher)))).show(&staff))
}

fn main_actions(staff: &Staff, voucher: &Voucher) -> Vec<Action> {
    let (locale, path) = (&staff.locale, |step| format!("sales/{}/{step}", voucher.id));
    let edit = Action::new(locale.say("edit"), path("edit"));
    let switch = match voucher.terms.paused {
        true => Action::main(locale.say("resume-sale"), path("resume")).at_once(),
        false => Action::main(locale.say("pause-sale"), path("pause")).at_once(),
    };
    match voucher.state {
        _ if !staff.is_admin() => Vec::new(),
        VoucherState::Ended | VoucherState::Cancelled => vec![edit],
        VoucherState::SoldOut if !voucher.terms.paused => {
            let pause = Action::new(locale.say("pause-sale"), path("pause")).at_once();
            vec![Action::main(locale.say("restock"), path("restock")), pause, edit]
        }
        _ => vec![switch, Action::new(locale.say("restock"), path("restock")), edit],
    }
}

fn other_actions(staff: &Staff, voucher: &Voucher) -> Vec<Action> {
    let (locale, path) = (&staff.locale, |step| format!("sales/{}/{step}", voucher.id));
    let is_running = voucher.cancelled_at.is_none();
    let actions = [
        Some(Action::new(locale.say("copy"), format!("new-voucher?copy={}", voucher.id))),
        is_running.then(|| Action::grave(locale.say("call-off.open"), path("call-off"))),
        (voucher.available == voucher.terms.total)
            .then(|| Action::grave(locale.say("delete"), path("delete"))),
    ];
    let since = voucher.created_at.to_zoned_datetime(locale.zone.clone()).date().to_string();
    let books = with_query(
        "books",
        &[("voucher_id", voucher.id.as_str()), ("from", &since), ("by", "day")],
    );
    let of_admins = actions.into_iter().flatten().filter(|_| staff.is_admin());
    [Action::new(locale.say("books"), books)].into_iter().chain(of_admins).collect()
}

async fn draw_notice(staff: &Staff, voucher: &Voucher) -> Result<Option<Notice>, Trouble> {
    if voucher.terms.line != LineKind::Draw || voucher.cancelled_at.is_some() {
        return Ok(None);
    }
    let (locale, id) = (&staff.locale, &voucher.id);
    let record: Record = staff.api.get(&format!("vouchers/{id}/draw")).read().await?;
    let has_started = voucher.terms.starts_at.is_some_and(|start| start <= voucher.server_time);
    let (tone, key) = match (record.drawn_at, record.seed_source.as_deref()) {
        (Some(_), _) => (Tone::Info, "sale-draw.made"),
        _ if !has_started => (Tone::Info, "sale-draw.open"),
        (None, Some(source)) if Round::named_by(source).is_none() => {
            (Tone::Wary, "sale-draw.needs-seed")
        }
        (None, Some(_)) => (Tone::Wary, "sale-draw.awaits-drand"),
        (None, None) => (Tone::Info, "sale-draw.under-way"),
    };
    let notice = Notice::new(tone, t!(locale, key, count = record.tickets));
    Ok(Some(match tone == Tone::Wary && staff.is_admin() {
        true => notice.with_link(locale.say("seed"), format!("sales/{id}/seed")),
        false => notice.with_link(locale.say("public-page"), format!("draws/{id}")),
    }))
}

fn tiles(locale: &Locale, voucher: &Voucher, stats: &Stats) -> Tiles {
    let of = |counts: &BTreeMap<String, i64>, status: &str| {
        counts.get(status).copied().unwrap_or_default()
    };
    let count = |key, count: i64, note| Tile {
        label: locale.say(key),
        figures: vec![grouped(count)],
        note,
    };
    let orders = |status| t!(locale, "in-orders", count = of(&stats.orders, status));
    let money = |sums: &BTreeMap<String, i128>| -> Vec<String> {
        sums.iter().filter_map(|(code, sum)| Some(locale.money(*sum, code.parse().ok()?))).collect()
    };
    let price = voucher.terms.price;
    let is_free = price.is_some_and(|price| price.amount == 0);

    let revenue = Some(money(&stats.revenue)).filter(|sums| !sums.is_empty());
    let revenue = revenue.or(price.map(|price| vec![locale.money(0, price.currency)]));
    let has_refunds = stats.refunded_value.values().any(|sum| *sum > 0);
    let refunds = has_refunds
        .then(|| t!(locale, "after-refunds", amount = money(&stats.refunded_value).join(", ")));
    let tiles = [
        revenue.filter(|_| !is_free).map(|figures| Tile {
            label: locale.say("revenue"),
            figures,
            note: refunds.unwrap_or_default(),
        }),
        (!is_free).then(|| count("column-paid", of(&stats.units, "paid"), orders("paid"))),
        Some(count(
            if is_free { "given-out" } else { "unpaid" },
            of(&stats.units, "confirmed"),
            orders("confirmed"),
        )),
        Some(count("column-used", stats.redeemed, locale.say("at-the-till"))),
        (voucher.terms.line != LineKind::Off)
            .then(|| count("in-line", stats.waiting, locale.say("in-line.note"))),
        Some(count("backlog", of(&stats.orders, "reserved"), locale.say("backlog.note"))),
    ];
    Tiles(tiles.into_iter().flatten().collect())
}

fn curve(locale: &Locale, stats: &Stats) -> Section {
    let title = match stats.sold_out_at {
        Some(at) => t!(locale, "orders-over-time.sold-out", time = locale.clock(at)),
        None => locale.say("orders-over-time"),
    };
    match Curve::of(locale, &stats.sales) {
        Some(curve) => Section::new(title).add(curve),
        None => Section::new(title).add(Empty::of(locale, "no-orders")),
    }
}
