//! Who has changed a voucher, and how.

use seckill_client::Page as Items;
use seckill_domain::VoucherId;

use super::{page, terms};
use crate::{
    access::Staff,
    locale::{Locale, t},
    shapes::HistoryEntry,
    view::{Step, Table, Tabs, Timeline, Tone},
    visit::{Id, Outcome},
};

pub(super) async fn show(staff: Staff, Id(id): Id<VoucherId>) -> Outcome {
    let locale = &staff.locale;
    let history = staff
        .api
        .get(&format!("vouchers/{id}/history"))
        .query(&[("cursor", staff.query.get("cursor"))]);
    let (voucher, history) =
        tokio::try_join!(staff.api.voucher(&id), history.read::<Items<HistoryEntry>>())?;
    let timeline = Timeline(history.items.iter().map(|entry| step(locale, entry)).collect());
    let turns =
        Tabs::chips(locale.say("pages"), Table::turns(&staff, history.next_cursor.as_deref()));
    Ok(page(locale, &voucher, "/history").add(timeline).add(turns).show(&staff))
}

fn step(locale: &Locale, entry: &HistoryEntry) -> Step {
    let changed = terms::names().filter_map(|name| Some((name, entry.changes.get(name)?)));
    let mut details: Vec<_> = changed
        .filter_map(|(name, change)| match &*entry.kind {
            "created" => terms::is_worth_telling(name, &change.to)
                .then(|| terms::setting(locale, name, &change.to)),
            "updated" => Some(terms::change(locale, name, &change.from, &change.to)),
            _ => None,
        })
        .collect();
    let noted = |name: &str| {
        entry.changes.get(name).and_then(|it| it.to.as_str()).filter(|text| !text.is_empty())
    };
    details.extend(noted("reason").map(|reason| t!(locale, "because", reason = reason)));
    details.extend(
        noted("seed")
            .map(|seed| t!(locale, "setting", name = locale.say("draw-seed"), value = seed)),
    );
    Step {
        tone: if matches!(&*entry.kind, "cancelled" | "deleted") { Tone::Bad } else { Tone::Plain },
        title: locale.name_of("voucher-was", &entry.kind),
        when: match entry.by.as_deref() {
            Some(by) => t!(locale, "when-by", time = locale.moment(entry.at), by = by),
            None => locale.moment(entry.at),
        },
        details,
        link: None,
    }
}
