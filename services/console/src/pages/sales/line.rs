//! A voucher's waiting list or draw, entry by entry.

use axum::extract::Request;
use seckill_client::Page as Items;
use seckill_domain::{VoucherId, line::EntryStatus, published::Entry};

use super::page;
use crate::{
    access::Staff,
    locale::{Locale, grouped},
    names::Names,
    pages::{PAGE_SIZE, customers, download},
    view::{Action, Cell, Empty, Table, Tone},
    visit::{Id, Outcome},
};

pub(super) async fn show(staff: Staff, Id(id): Id<VoucherId>) -> Outcome {
    let locale = &staff.locale;
    let entries = staff.api.get(&format!("vouchers/{id}/entries"));
    let entries = entries.query(&[("limit", PAGE_SIZE), ("cursor", staff.query.get("cursor"))]);
    let (voucher, entries) =
        tokio::try_join!(staff.api.voucher(&id), entries.read::<Items<Entry>>())?;
    let page = page(locale, &voucher, "/line");
    if entries.items.is_empty() {
        return Ok(page.add(Empty::of(locale, "nobody-in-line")).show(&staff));
    }
    let table = table(locale, &entries.items, None).paged(&staff, entries.next_cursor.as_deref());
    Ok(page
        .action(Action::new(locale.say("download-csv"), format!("sales/{id}/line.csv")))
        .add(table)
        .show(&staff))
}

pub(super) async fn export(staff: Staff, Id(id): Id<VoucherId>, request: Request) -> Outcome {
    download::csv(staff.api.get(&format!("vouchers/{id}/entries")), request, &format!("line-{id}"))
        .await
}

/// With `names`, the entries are one customer's, and each row names its voucher.
pub(in crate::pages) fn table(locale: &Locale, entries: &[Entry], names: Option<&Names>) -> Table {
    let has_tickets = entries.iter().any(|entry| entry.ticket.is_some());
    let rows = entries.iter().map(|entry| {
        let tone = match entry.status {
            EntryStatus::Waiting => Tone::Wary,
            EntryStatus::Served => Tone::Good,
            EntryStatus::Left | EntryStatus::Closed => Tone::Plain,
        };
        let mut cells = vec![
            match names {
                Some(names) => {
                    Cell::link(names.of(&entry.voucher_id), format!("sales/{}", entry.voucher_id))
                }
                None => customers::link(locale, &entry.user_id),
            },
            Cell::badge(tone, locale.name_of("entry-is", entry.status.as_str())),
            locale.clock(entry.created_at).into(),
            entry
                .order_id
                .map(|id| Cell::link(locale.say("see-order"), format!("orders/{id}")))
                .unwrap_or_default(),
            Cell::count(entry.quantity),
        ];
        let draw =
            [entry.ticket, entry.rank].map(|it| Cell::figure(it.map(grouped).unwrap_or_default()));
        cells.extend(draw.into_iter().filter(|_| has_tickets));
        cells
    });
    let columns = [
        if names.is_some() { "voucher" } else { "customer" },
        "state",
        "since",
        "order",
        "quantity",
        "ticket",
        "place",
    ];
    Table::new(locale, &columns[..if has_tickets { 7 } else { 5 }], rows)
}
