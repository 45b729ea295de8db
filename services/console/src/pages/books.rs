//! The journal's totals: what was paid, refunded and used, by day, store and voucher.

use std::collections::BTreeMap;

use axum::{Router, extract::Request, routing::get};
use jiff::civil::Date;
use seckill_client::Page as Items;
use seckill_domain::{Currency, VoucherId};

use super::{download, journal::Filter};
use crate::{
    access::Staff,
    api::Call,
    locale::{Locale, grouped, t},
    shapes::Total,
    trouble::Trouble,
    view::{Action, Cell, Control, Empty, Notice, Table, Tile, Tiles, Tone},
    visit::Outcome,
};

/// The file has them all.
const MOST_ROWS: usize = 100;
const GROUPINGS: [&str; 6] =
    ["voucher", "day", "store", "day-store", "day-voucher", "day-store-voucher"];

pub(super) fn routes() -> Router {
    Router::new().route("/books", get(totals)).route("/books/totals.csv", get(export))
}

/// Amounts by currency, which are never added together.
#[derive(Default)]
struct Money(BTreeMap<&'static str, (Currency, i128)>);

#[derive(Default)]
struct Sums {
    paid: Money,
    refunded: Money,
    /// Payments less refunds.
    net: Money,
    /// Redemptions less undos, and the same in units.
    used: Money,
    used_units: i64,
    payments: i64,
    refunds: i64,
    refused_payments: i64,
}

impl Money {
    fn add(&mut self, total: &Total, sign: i128) {
        if let Some(sum) = total.amount {
            self.0.entry(sum.currency.as_str()).or_insert((sum.currency, 0)).1 += sign * sum.amount;
        }
    }

    fn lines(&self, locale: &Locale) -> Vec<String> {
        self.0.values().map(|(currency, amount)| locale.money(*amount, *currency)).collect()
    }
}

impl Sums {
    fn add(&mut self, total: &Total) {
        match &*total.kind {
            "payment" => {
                self.paid.add(total, 1);
                self.net.add(total, 1);
                self.payments += total.count;
            }
            "refund" => {
                self.refunded.add(total, 1);
                self.net.add(total, -1);
                self.refunds += total.count;
            }
            "redemption" | "undo" => {
                let sign = if total.kind == "undo" { -1 } else { 1 };
                self.used.add(total, sign.into());
                self.used_units += sign * total.quantity;
            }
            "refused_payment" => self.refused_payments += total.count,
            _ => {}
        }
    }

    fn tiles(&self, locale: &Locale) -> Tiles {
        let tile = |key, money: &Money, note| {
            let figures = Some(money.lines(locale)).filter(|lines| !lines.is_empty());
            Tile { label: locale.say(key), figures: figures.unwrap_or(vec![grouped(0)]), note }
        };
        Tiles(vec![
            tile("column-net", &self.net, locale.say("net-means")),
            tile("column-paid", &self.paid, t!(locale, "payments", count = self.payments)),
            tile("column-refunded", &self.refunded, t!(locale, "refunds", count = self.refunds)),
            tile(
                "column-used-value",
                &self.used,
                t!(locale, "units-used", count = self.used_units),
            ),
        ])
    }

    fn cells(&self, locale: &Locale) -> [Cell; 5] {
        let cell = |money: &Money| Cell::figure(money.lines(locale).join("\n"));
        [
            cell(&self.paid),
            cell(&self.refunded),
            cell(&self.net),
            Cell::count(self.used_units),
            cell(&self.used),
        ]
    }
}

fn asked(staff: &Staff) -> (Filter, &'static str, Result<Call, Trouble>) {
    let mut filter = Filter::new(staff);
    let choices = filter.form.choices("by", &GROUPINGS);
    let chosen = filter.form.field("by", Control::Select(choices)).initial(GROUPINGS[0]).value();
    let by = GROUPINGS.into_iter().find(|by| *by == chosen).unwrap_or(GROUPINGS[0]);
    let call = filter.call(staff, "journal/totals");
    let call = call.map(|call| {
        call.query(&[("by", &by.replace('-', ",")), ("time_zone", staff.locale.zone_name())])
    });
    (filter, by, call)
}

async fn totals(staff: Staff) -> Outcome {
    let (locale, (mut filter, by, call)) = (&staff.locale, asked(&staff));
    let page = filter.page(locale, "books", &[("by", by)]);
    let Ok(call) = call else { return Ok(page.form(filter.form).show(&staff)) };
    let totals = match call.read::<Items<Total>>().await {
        Err(refused @ Trouble::Refused(_)) => {
            filter.form.take(refused)?;
            return Ok(page.form(filter.form).show(&staff));
        }
        totals => totals?.items,
    };

    type Key<'a> = (Option<Date>, Option<&'a str>, Option<&'a VoucherId>);
    let (mut all, mut groups) = (Sums::default(), BTreeMap::<Key<'_>, Sums>::new());
    for total in &totals {
        all.add(total);
        groups
            .entry((total.day, total.store.as_deref(), total.voucher_id.as_ref()))
            .or_default()
            .add(total);
    }
    let refused = (all.refused_payments > 0).then(|| {
        let notice =
            Notice::new(Tone::Wary, t!(locale, "refused-payments", count = all.refused_payments));
        notice.with_link(
            locale.say("see-them"),
            filter.link("books/journal", &[("type", "refused_payment")]),
        )
    });
    let export =
        Action::new(locale.say("download-csv"), filter.link("books/totals.csv", &[("by", by)]));
    let page = page.action(export);
    if totals.is_empty() {
        return Ok(page.add(Empty::of(locale, "no-entries")).form(filter.form).show(&staff));
    }

    let names =
        staff.api.names(groups.keys().take(MOST_ROWS).filter_map(|key| key.2).collect()).await;
    let rows = groups.iter().take(MOST_ROWS).map(|((day, store, voucher), sums)| {
        let store = by
            .contains("store")
            .then(|| store.map_or_else(|| locale.say("no-store"), Into::into).into());
        let voucher = voucher.map(|id| Cell::link(names.of(id), format!("sales/{id}")));
        let keys = [day.map(|day| locale.day(day).into()), store, voucher];
        keys.into_iter().flatten().chain(sums.cells(locale)).collect()
    });
    let columns: Vec<_> =
        by.split('-').chain(["paid", "refunded", "net", "used", "used-value"]).collect();
    let cut = (groups.len() > MOST_ROWS).then(|| {
        Notice::new(
            Tone::Info,
            t!(locale, "totals-are-cut", most = MOST_ROWS, count = groups.len()),
        )
    });
    let page = page.add(all.tiles(locale)).add_all(refused).form(filter.form);
    Ok(page.add_all(cut).add(Table::new(locale, &columns, rows)).show(&staff))
}

async fn export(staff: Staff, request: Request) -> Outcome {
    let (filter, _, call) = asked(&staff);
    download::csv(call?, request, &filter.file_name("totals")).await
}
