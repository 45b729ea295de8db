//! The journal's entries, and the filter that they share with the totals.

use axum::{Router, extract::Request, routing::get};
use jiff::{ToSpan, civil::Date};
use seckill_client::Page as Items;
use seckill_domain::{StoreId, VoucherId};

use super::{PAGE_SIZE, download};
use crate::{
    access::Staff,
    api::Call,
    locale::{Locale, t},
    names::Names,
    shapes::JournalEntry,
    trouble::Trouble,
    view::{Action, Cell, Control, Empty, Form, Link, Page, Table, Tabs, Tone},
    visit::{Outcome, with_query},
};

const MOST_CHOICES: usize = 30;

pub(super) fn routes() -> Router {
    Router::new().route("/books/journal", get(entries)).route("/books/journal.csv", get(export))
}

/// Which entries count. A day is one of the visitor's zone.
pub(super) struct Filter {
    pub form: Form,
    /// The first day and the last. A search for a reference may have none.
    days: Option<(Date, Date)>,
    voucher: String,
    store: String,
}

impl Filter {
    pub(super) async fn new(staff: &Staff) -> Result<Self, Trouble> {
        let choices = voucher_choices(staff).await?;
        let (mut form, today) = (Form::filter(staff, "filter"), staff.locale.today());
        let has_default = staff.query.get("reference").is_empty();
        let initial = |day: Date| if has_default { day.to_string() } else { String::new() };
        let from = form.field("from", Control::Day).initial(initial(today)).day();
        let to = form.field("to", Control::Day).initial(initial(today)).day();
        let days = (has_default || from.or(to).is_some())
            .then(|| (from.unwrap_or(today), to.unwrap_or(today)));
        if days.is_some_and(|(from, to)| to < from) {
            form.object("to", staff.locale.say("ends-before-start"));
        }
        let voucher = form.field("voucher_id", Control::Select(choices)).parsed::<VoucherId>();
        let store = form.field("store", Control::Literal).parsed::<StoreId>();
        let (voucher, store) = (voucher.map(|id| id.to_string()), store.map(|id| id.to_string()));
        Ok(Self {
            form,
            days,
            voucher: voucher.unwrap_or_default(),
            store: store.unwrap_or_default(),
        })
    }

    pub(super) fn call(&self, staff: &Staff, path: &str) -> Result<Call, Trouble> {
        if !self.form.is_ready() {
            return Err(Trouble::Invalid("", staff.locale.say("invalid-filter")));
        }
        let start = |day: Date| {
            day.to_zoned_datetime(staff.locale.zone.clone()).map(|at| at.timestamp().to_string())
        };
        let period = self
            .days
            .map(|(from, to)| Ok::<_, jiff::Error>((start(from)?, start(to.tomorrow()?)?)));
        let (from, before) = period.transpose().map_err(|_| Trouble::NotFound)?.unwrap_or_default();
        let filters = [
            ("from", &*from),
            ("before", &before),
            ("voucher_id", &self.voucher),
            ("store", &self.store),
        ];
        Ok(staff.api.get(path).query(&filters))
    }

    /// Another page with the same filter, and with `more` in its query.
    pub(super) fn link(&self, path: &str, more: &[(&str, &str)]) -> String {
        self.link_for(self.days, path, more)
    }

    fn link_for(&self, days: Option<(Date, Date)>, path: &str, more: &[(&str, &str)]) -> String {
        let (from, to) =
            days.map(|(from, to)| (from.to_string(), to.to_string())).unwrap_or_default();
        let own =
            [("from", &*from), ("to", &to), ("voucher_id", &self.voucher), ("store", &self.store)];
        with_query(path, &[&own, more].concat())
    }

    pub(super) fn file_name(&self, kind: &str) -> String {
        self.days.map_or(kind.into(), |(from, to)| format!("{kind}-{from}-to-{to}"))
    }

    /// The top of both pages of the books. `more` is the rest of this page's query.
    pub(super) fn page(&self, locale: &Locale, path: &str, more: &[(&str, &str)]) -> Page {
        let today = locale.today();
        let (yesterday, month) = (today.saturating_sub(1.day()), today.first_of_month());
        let last_month = month.saturating_sub(1.day());
        let periods = [
            ("today", (today, today)),
            ("yesterday", (yesterday, yesterday)),
            ("last-seven-days", (today.saturating_sub(6.days()), today)),
            ("this-month", (month, today)),
            ("last-month", (last_month.first_of_month(), last_month)),
        ];
        let periods = periods.map(|(key, days)| {
            Link::new(locale.say(key), self.link_for(Some(days), path, more))
                .current(self.days == Some(days))
        });
        let tabs = [("totals", "books"), ("journal", "books/journal")]
            .map(|(key, to)| Link::new(locale.say(key), self.link(to, &[])).current(to == path));
        let lead = match self.days {
            Some((from, to)) if from == to => {
                t!(locale, "books-of.day", day = locale.day(from), zone = locale.zone_name())
            }
            Some((from, to)) => {
                t!(
                    locale,
                    "books-of.days",
                    from = locale.day(from),
                    to = locale.day(to),
                    zone = locale.zone_name()
                )
            }
            None => locale.say("books-of.any-time"),
        };
        let page = Page::new(locale.say("books")).lead(lead);
        page.add(Tabs::new(locale.say("books"), tabs))
            .add(Tabs::chips(locale.say("period"), periods))
    }
}

/// The latest vouchers. An older one is chosen by the link on its own page.
async fn voucher_choices(staff: &Staff) -> Result<Vec<(String, String)>, Trouble> {
    let mut vouchers = staff.api.latest_vouchers(MOST_CHOICES).await?;
    let chosen = staff.query.get("voucher_id").parse::<VoucherId>().ok();
    if let Some(older) = chosen.filter(|id| vouchers.iter().all(|voucher| voucher.id != *id)) {
        vouchers.insert(0, staff.api.voucher(&older).await?);
    }
    let named = vouchers.into_iter().map(|voucher| (voucher.id.to_string(), voucher.terms.name));
    Ok([(String::new(), staff.locale.say("all"))].into_iter().chain(named).collect())
}

async fn narrowed(staff: &Staff) -> Result<(Filter, String, String), Trouble> {
    let mut filter = Filter::new(staff).await?;
    let kinds = filter
        .form
        .choices("entry", &["payment", "refund", "redemption", "undo", "refused_payment"]);
    let kinds = [vec![(String::new(), staff.locale.say("all"))], kinds].concat();
    let kind = filter.form.field("type", Control::Select(kinds)).parsed();
    let reference = filter.form.field("reference", Control::Literal).line(255);
    Ok((filter, kind.unwrap_or_default(), reference.unwrap_or_default()))
}

async fn entries(staff: Staff) -> Outcome {
    let (locale, (filter, kind, reference)) = (&staff.locale, narrowed(&staff).await?);
    let more = [("type", &*kind), ("reference", &*reference)];
    let page = filter.page(locale, "books/journal", &more);
    let Ok(call) = filter.call(&staff, "journal") else {
        return Ok(page.form(filter.form).show(&staff));
    };
    let call =
        call.query(&more).query(&[("limit", PAGE_SIZE), ("cursor", staff.query.get("cursor"))]);
    let Items { items, next_cursor } = call.read::<Items<JournalEntry>>().await?;
    let names =
        Names::of_vouchers(&staff, items.iter().map(|entry| &entry.voucher_id).collect()).await;
    let names = names.with_tills(&staff, &items).await;
    let export = Action::new(locale.say("download-csv"), filter.link("books/journal.csv", &more));
    let page = page.action(export).form(filter.form);
    let page = match items.is_empty() {
        true => page.add(Empty::of(locale, "no-entries")),
        false => page.add(table(locale, &items, &names).paged(&staff, next_cursor.as_deref())),
    };
    Ok(page.show(&staff))
}

async fn export(staff: Staff, request: Request) -> Outcome {
    let (filter, kind, reference) = narrowed(&staff).await?;
    let call = filter.call(&staff, "journal")?.query(&[("type", &kind), ("reference", &reference)]);
    download::csv(call, request, &filter.file_name("journal")).await
}

pub(super) fn table(locale: &Locale, entries: &[JournalEntry], names: &Names) -> Table {
    let rows = entries.iter().map(|entry| {
        let tone = match &*entry.kind {
            "payment" => Tone::Good,
            "redemption" => Tone::Info,
            "refused_payment" => Tone::Bad,
            _ => Tone::Wary,
        };
        vec![
            Cell::link(locale.clock(entry.at), format!("orders/{}", entry.order_id)),
            Cell::badge(tone, locale.name_of("entry", &entry.kind)),
            names.of(&entry.voucher_id).into(),
            Cell::count(entry.quantity),
            Cell::figure(entry.amount.map(|amount| locale.amount(amount)).unwrap_or_default()),
            Cell::literal(entry.reference.clone().unwrap_or_default()),
            entry.store.clone().into(),
            entry.by.as_deref().map(|by| names.author(locale, by)).into(),
        ]
    });
    Table::new(
        locale,
        &["time", "type", "voucher", "quantity", "amount", "reference", "store", "by"],
        rows,
    )
}
