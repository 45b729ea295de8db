//! The journal's totals: what was paid, refunded and used, by day, store and voucher.

use std::collections::BTreeMap;

use axum::{Router, http::header, response::IntoResponse, routing::get};
use jiff::civil::Date;
use seckill_client::Page as Items;
use seckill_domain::{Currency, VoucherId, spreadsheet::as_text};

use super::journal::Filter;
use crate::{
    access::Staff,
    api::Call,
    locale::{Locale, grouped, t},
    names::Names,
    shapes::Total,
    trouble::Trouble,
    view::{Action, Cell, Control, Empty, Notice, Table, Tile, Tiles, Tone},
    visit::Outcome,
};

/// The file has them all.
const MOST_ROWS: usize = 100;
const GROUPINGS: [&str; 6] =
    ["voucher", "day", "store", "day-store", "day-voucher", "day-store-voucher"];

const FIGURES: [&str; 5] = ["paid", "refunded", "net", "used", "used-value"];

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

    /// For a spreadsheet, if it has one currency at most.
    fn plain(&self) -> String {
        self.0.values().next().map_or("0".into(), |(currency, amount)| {
            format!(
                "{}{}",
                if *amount < 0 { "-" } else { "" },
                currency.in_major_units(amount.abs())
            )
        })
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

/// The row that a total belongs to.
fn key(total: &Total) -> (Option<Date>, Option<&str>, Option<&VoucherId>) {
    (total.day, total.store.as_deref(), total.voucher_id.as_ref())
}

async fn asked(staff: &Staff) -> Result<(Filter, &'static str, Result<Call, Trouble>), Trouble> {
    let mut filter = Filter::new(staff).await?;
    let choices = filter.form.choices("by", &GROUPINGS);
    let chosen = filter.form.field("by", Control::Select(choices)).initial(GROUPINGS[0]).value();
    let by = GROUPINGS.into_iter().find(|by| *by == chosen).unwrap_or(GROUPINGS[0]);
    let call = filter.call(staff, "journal/totals");
    let call = call.map(|call| {
        call.query(&[("by", &by.replace('-', ",")), ("time_zone", staff.locale.zone_name())])
    });
    Ok((filter, by, call))
}

async fn totals(staff: Staff) -> Outcome {
    let (locale, (mut filter, by, call)) = (&staff.locale, asked(&staff).await?);
    let page = filter.page(locale, "books", &[("by", by)]);
    let Ok(call) = call else { return Ok(page.form(filter.form).show(&staff)) };
    let totals = match call.read::<Items<Total>>().await {
        Err(refused @ Trouble::Refused(_)) => {
            filter.form.take(refused)?;
            return Ok(page.form(filter.form).show(&staff));
        }
        totals => totals?.items,
    };

    let (mut all, mut groups) = (Sums::default(), BTreeMap::<_, Sums>::new());
    for total in &totals {
        all.add(total);
        groups.entry(key(total)).or_default().add(total);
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
        Names::of_vouchers(&staff, groups.keys().take(MOST_ROWS).filter_map(|key| key.2).collect())
            .await;
    let rows = groups.iter().take(MOST_ROWS).map(|((day, store, voucher), sums)| {
        let store = by
            .contains("store")
            .then(|| store.map_or_else(|| locale.say("no-store"), Into::into).into());
        let voucher = voucher.map(|id| Cell::link(names.of(id), format!("sales/{id}")));
        let keys = [day.map(|day| locale.day(day).into()), store, voucher];
        keys.into_iter().flatten().chain(sums.cells(locale)).collect()
    });
    let columns: Vec<_> = by.split('-').chain(FIGURES).collect();
    let cut = (groups.len() > MOST_ROWS).then(|| {
        Notice::new(
            Tone::Info,
            t!(locale, "totals-are-cut", most = MOST_ROWS, count = groups.len()),
        )
    });
    let page = page.add(all.tiles(locale)).add_all(refused).form(filter.form);
    Ok(page.add_all(cut).add(Table::new(locale, &columns, rows)).show(&staff))
}

/// The rows of the page, with one for each currency, so that every column can be summed.
async fn export(staff: Staff) -> Outcome {
    let (locale, (filter, by, call)) = (&staff.locale, asked(&staff).await?);
    let totals = call?.read::<Items<Total>>().await?.items;
    let mut groups = BTreeMap::<_, Sums>::new();
    for total in &totals {
        groups
            .entry((key(total), total.amount.map(|sum| sum.currency.as_str())))
            .or_default()
            .add(total);
    }
    let names = Names::of_vouchers(
        &staff,
        totals.iter().filter_map(|total| total.voucher_id.as_ref()).collect(),
    )
    .await;

    let columns = by
        .split('-')
        .chain(by.contains("voucher").then_some("voucher-id"))
        .chain(["currency"])
        .chain(FIGURES);
    let headings = columns.map(|name| locale.say(&format!("column-{name}"))).collect();
    let rows = groups.iter().map(|(((day, store, voucher), currency), sums)| {
        let store = by.contains("store").then(|| as_text(store.unwrap_or_default()));
        let keys = [
            day.map(|day| day.to_string()),
            store,
            voucher.map(|id| as_text(names.of(id))),
            voucher.map(|id| as_text(id.as_str())),
        ];
        let figures = [
            sums.paid.plain(),
            sums.refunded.plain(),
            sums.net.plain(),
            sums.used_units.to_string(),
            sums.used.plain(),
        ];
        keys.into_iter()
            .flatten()
            .chain([currency.unwrap_or_default().into()])
            .chain(figures)
            .collect::<Vec<_>>()
    });
    // The mark tells Excel that the file is UTF-8, and the quotes keep any other separator inside its cell.
    let mut file = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .from_writer("\u{feff}".as_bytes().to_vec());
    let written = [headings].into_iter().chain(rows).try_for_each(|row| file.write_record(row));
    written.map_err(|error| Trouble::broken("cannot write the totals", &error))?;
    let disposition = format!("attachment; filename=\"{}.csv\"", filter.file_name("totals"));
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, &disposition),
    ];
    Ok((headers, file.into_inner().map_err(|_| Trouble::Broken)?).into_response())
}
