//! One order: where it stands, what can be done about it, and what has happened to it.

use seckill_client::Page as Items;
use seckill_domain::{
    OrderId, OrderStatus,
    published::{Order, Voucher},
};

use super::{badge, is_free, is_usable, spent, stray_payments, unused};
use crate::{
    access::Staff,
    locale::{Locale, t},
    names::Names,
    pages::{OWN_REFERENCE, customers},
    shapes::{HistoryEntry, JournalEntry},
    view::{Action, Cell, Facts, Link, Page, Section, Step, Timeline, Tone},
    visit::{Id, Outcome, with_query},
};

pub(super) async fn show(staff: Staff, Id(id): Id<OrderId>) -> Outcome {
    let (locale, order) = (&staff.locale, staff.api.order(id).await?);
    let history = staff.api.get(&format!("orders/{id}/history")).query(&[("limit", "1000")]);
    let (voucher, history, record) = tokio::try_join!(
        staff.api.voucher(&order.voucher_id),
        history.read::<Items<HistoryEntry>>(),
        staff.api.record(&order.user_id),
    )?;
    let moved: Vec<_> = record.journal.iter().filter(|entry| entry.order_id == id).collect();

    let names = Names::default().with_tills(&staff, &record.journal).await;

    let customer = customers::name(locale, &order.user_id);
    let title = t!(locale, "units-of", count = order.quantity, name = &*voucher.terms.name);
    let page = Page::new(title)
        .back(&customer, customers::path(&order.user_id))
        .badge(badge(locale, &order));
    let page =
        page.lead(standing(locale, &order, &voucher)).actions(actions(&staff, &order, &voucher));
    let page = page.add_all(stray_payments(locale, moved.iter().copied(), &record.orders));
    let facts = Facts::default()
        .with(locale.say("column-customer"), Some(customers::link(locale, &order.user_id)))
        .with(
            locale.say("column-voucher"),
            Some(Cell::link(&voucher.terms.name, format!("sales/{}", voucher.id))),
        )
        .with(
            locale.say("column-amount"),
            Some(Cell::from(locale.price(order.total_price)).noting(spent(locale, &order))),
        )
        .with(
            locale.say("field-payment_reference"),
            order.payment_reference.as_ref().map(Cell::literal),
        )
        .with(locale.say("order-id"), Some(Cell::literal(id.to_string())));
    let story = Section::new(locale.say("story")).add(timeline(
        locale,
        &names,
        &order,
        &history.items,
        &moved,
    ));
    Ok(page.add(facts).add(story).show(&staff))
}

/// The answer to "what about my order?".
fn standing(locale: &Locale, order: &Order, voucher: &Voucher) -> String {
    let (left, now) = (unused(order), voucher.server_time);
    let key = match (order.status, order.pay_by) {
        _ if is_usable(order) && left == 0 => "used",
        _ if is_usable(order) && voucher.cancelled_at.is_some() => "called-off",
        _ if is_usable(order) && voucher.terms.redeem_until.is_some_and(|last| last < now) => {
            "too-late"
        }
        _ if is_usable(order) => "usable",
        (OrderStatus::Confirmed, None) => "unpaid",
        (status, _) => status.as_str(),
    };
    let pay_by = order.pay_by.map(|at| locale.time(at)).unwrap_or_default();
    t!(locale, &format!("standing.{key}"), left = left, count = order.quantity, time = pay_by)
}

/// The first is what is asked for most in the order's state.
fn actions(staff: &Staff, order: &Order, voucher: &Voucher) -> Vec<Action> {
    let (locale, may) = (&staff.locale, |power| staff.viewer.may(power));
    let (is_confirmed, is_running) =
        (order.status == OrderStatus::Confirmed, voucher.cancelled_at.is_none());
    let has_code = is_usable(order) && unused(order) > 0 && is_running;
    let path = |step| format!("orders/{}/{step}", order.id);
    let grant =
        with_query(&format!("sales/{}/grant", voucher.id), &[("user", order.user_id.as_str())]);
    let offered = [
        (has_code, "code", path("code")),
        (is_confirmed && order.pay_by.is_some(), "extend", path("extend")),
        (is_confirmed && !is_free(order) && may("pay"), "pay", path("pay")),
        (has_code, "new-code", path("new-code")),
        (
            order.status == OrderStatus::Paid && unused(order) > 0 && (may("admin") || may("pay")),
            "refund",
            path("refund"),
        ),
        (is_confirmed && unused(order) > 0, "cancel", path("cancel")),
        (
            !order.status.is_live() && may("admin") && is_running && !order.user_id.is_erased(),
            "grant",
            grant,
        ),
    ];
    let offered = offered.into_iter().filter(|(is_possible, ..)| *is_possible).enumerate();
    let action = |(place, (_, key, path))| {
        let text = locale.say(&format!("{key}.open"));
        match key {
            "refund" | "cancel" => Action::grave(text, path),
            _ if place == 0 => Action::main(text, path),
            _ => Action::new(text, path),
        }
    };
    offered.map(action).collect()
}

fn timeline(
    locale: &Locale,
    names: &Names,
    order: &Order,
    history: &[HistoryEntry],
    moved: &[&JournalEntry],
) -> Timeline {
    let mut unmatched = moved.to_vec();
    let steps = history.iter().map(|entry| {
        let (tone, movement) = match &*entry.kind {
            "paid" => (Tone::Good, "payment"),
            "redeemed" => (Tone::Info, "redemption"),
            "redemption_undone" => (Tone::Wary, "undo"),
            "refunded" | "partly_refunded" => (Tone::Wary, "refund"),
            "payment_refused" => (Tone::Bad, "refused_payment"),
            "cancelled" | "expired" => (Tone::Bad, ""),
            _ => (Tone::Plain, ""),
        };
        // The journal is made of the same rows as the history, in the same order.
        let movement = unmatched
            .iter()
            .position(|it| it.kind == movement)
            .map(|place| unmatched.remove(place));
        let after = |field: &str| entry.changes.get(field).and_then(|change| change.to.as_str());
        let deadline =
            after("pay_by").and_then(|at| at.parse().ok()).filter(|_| entry.kind == "updated");
        let kind = match &*entry.kind {
            "reserved" => order.source.as_str(),
            "updated" if deadline.is_some() => "deadline-moved",
            kind => kind,
        };
        let details = [
            movement.map(|it| movement_in_words(locale, it)),
            deadline.map(|at| t!(locale, "new-deadline", time = locale.time(at))),
            after("reason").map(|reason| t!(locale, "because", reason = reason)),
        ];
        let redemption = movement
            .filter(|it| it.kind == "redemption")
            .and_then(|it| it.redemption_id.as_deref());
        let is_undone = |id: &&str| {
            moved.iter().any(|it| it.kind == "undo" && it.redemption_id.as_deref() == Some(id))
        };
        let undo = redemption.filter(|id| order.status.is_live() && !is_undone(id));
        let undo =
            undo.map(|id| with_query(&format!("orders/{}/undo", order.id), &[("redemption", id)]));
        Step {
            tone,
            title: locale.name_of("step", kind),
            when: match entry.by.as_deref() {
                Some(by) => t!(
                    locale,
                    "when-by",
                    time = locale.moment(entry.at),
                    by = names.author(locale, by)
                ),
                None => locale.moment(entry.at),
            },
            details: details.into_iter().flatten().collect(),
            link: undo.map(|path| Link::new(locale.say("undo.open"), path)),
        }
    });
    Timeline(steps.collect())
}

fn movement_in_words(locale: &Locale, entry: &JournalEntry) -> String {
    // Those that the console has made up say nothing to a person.
    let reference = entry.reference.as_deref().filter(|it| !it.starts_with(OWN_REFERENCE));
    let parts = [
        Some(t!(locale, "units", count = entry.quantity)),
        entry.amount.filter(|price| price.amount > 0).map(|price| locale.amount(price)),
        entry.store.as_deref().map(|store| t!(locale, "at-store", store = store)),
        reference.map(|reference| t!(locale, "with-reference", reference = reference)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
