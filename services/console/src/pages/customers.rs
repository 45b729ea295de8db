//! A customer's record, blocks and erasure. A user id may hold any character, so it travels in the query.

use axum::{Router, routing::get};
use jiff::Timestamp;
use reqwest::Method;
use seckill_client::Page as Items;
use seckill_domain::{OrderStatus, UserId};
use serde_json::json;

use super::{PAGE_SIZE, Question, download, journal, orders, sales, with_form};
use crate::{
    access::{Admin, Staff},
    api::segment,
    locale::{Locale, t},
    names::Names,
    shapes::Block,
    trouble::Trouble,
    view::{Action, Cell, Control, Empty, Form, Notice, Page, Section, Table, Tone},
    visit::{Outcome, with_query},
};

/// Of each list in a record, the page has the latest. The download has them all.
const MOST_ROWS: usize = 50;

pub(super) fn routes() -> Router {
    Router::new()
        .route("/customer", get(record))
        .route("/customer/record", get(download_record))
        .route("/customer/erase", with_form(erase))
        .route("/blocked", get(blocked))
        .route("/blocked/add", with_form(block))
        .route("/blocked/lift", with_form(unblock))
}

pub(super) fn path(user: &UserId) -> String {
    about("customer", user)
}

fn about(page: &str, user: &UserId) -> String {
    with_query(page, &[("id", user.as_str())])
}

pub(super) fn link(locale: &Locale, user: &UserId) -> Cell {
    Cell::link(name(locale, user), path(user))
}

pub(super) fn name(locale: &Locale, user: &UserId) -> String {
    if user.is_erased() { locale.say("erased-customer") } else { user.to_string() }
}

/// An id is compared byte for byte, so here its blanks count.
fn named(staff: &Staff) -> Result<UserId, Trouble> {
    let id = staff.query.pairs().find(|(name, _)| *name == "id");
    id.and_then(|(_, id)| id.parse().ok()).ok_or(Trouble::NotFound)
}

async fn record(staff: Staff) -> Outcome {
    let (locale, user) = (&staff.locale, named(&staff)?);
    let mut record = staff.api.record(&user).await?;
    let (count, stray) =
        (record.orders.len(), orders::stray_payments(locale, &record.journal, &record.orders));
    let is_cut = count.max(record.entries.len()).max(record.journal.len()) > MOST_ROWS;
    record.orders.sort_by_key(|order| std::cmp::Reverse(order.created_at));
    record.entries.sort_by_key(|entry| std::cmp::Reverse(entry.created_at));
    record.journal.sort_by_key(|entry| std::cmp::Reverse(entry.at));
    record.orders.truncate(MOST_ROWS);
    record.entries.truncate(MOST_ROWS);
    record.journal.truncate(MOST_ROWS);
    let ids = record.orders.iter().map(|order| &order.voucher_id);
    let ids = ids.chain(record.entries.iter().map(|entry| &entry.voucher_id));
    let names = Names::of_vouchers(
        &staff,
        ids.chain(record.journal.iter().map(|it| &it.voucher_id)).collect(),
    )
    .await;

    let names = names.with_tills(&staff, &record.journal).await;

    let mut page = Page::new(name(locale, &user)).lead(t!(locale, "customer-has", count = count));
    page = page.action(Action::new(locale.say("download-record"), about("customer/record", &user)));
    if staff.is_admin() && !user.is_erased() {
        page = page.action(match record.block {
            Some(_) => Action::new(locale.say("unblock.button"), about("blocked/lift", &user)),
            None => Action::new(locale.say("block.open"), about("blocked/add", &user)),
        });
        page = page.action(Action::grave(locale.say("erase.open"), about("customer/erase", &user)));
    }
    page = page.add_all(record.block.as_ref().map(|block| {
        let (stops, until) = (stops(locale, block), until(locale, block));
        let reason = block.reason.clone().unwrap_or_else(|| locale.say("none"));
        Notice::new(
            Tone::Bad,
            t!(locale, "is-blocked", stops = stops, until = until, reason = reason),
        )
    }));
    page = page.add_all(
        is_cut.then(|| Notice::new(Tone::Info, t!(locale, "record-is-cut", most = MOST_ROWS))),
    );
    page = page.add_all(stray.into_iter().take(MOST_ROWS));
    let of_orders = Section::new(locale.say("orders"));
    page = page.add(match record.orders.is_empty() {
        true => of_orders.add(Empty::of(locale, "customer-has-no-orders")),
        false => of_orders.add(orders::table(locale, &record.orders, Some(&names), false)),
    });
    if !record.entries.is_empty() {
        let table = sales::entries_table(locale, &record.entries, Some(&names));
        page = page.add(Section::new(locale.say("places-in-lines")).add(table));
    }
    if !record.journal.is_empty() {
        page = page.add(Section::new(locale.say("journal")).add(journal::table(
            locale,
            &record.journal,
            &names,
        )));
    }
    Ok(page.show(&staff))
}

async fn download_record(staff: Staff) -> Outcome {
    download::file(staff.api.get(&format!("users/{}", segment(&named(&staff)?))), "customer.json")
        .await
}

async fn erase(Admin(staff): Admin) -> Outcome {
    let (locale, user) = (&staff.locale, named(&staff)?);
    let question = Question { key: "erase", subject: user.as_str(), back: &path(&user) };
    let mut form = Form::new(&staff, "erase").grave();
    let call = staff.api.post(&format!("users/{}/erase", segment(&user)));
    let erase = async {
        call.send().await.map_err(|trouble| match trouble {
            Trouble::Refused(it) if it.code == "user_blocked" => {
                Trouble::Invalid("", locale.say("erase.blocked"))
            }
            other => other,
        })
    };
    if let Some(answer) = form.send(erase).await? {
        let (orders, kept) =
            (answer.body["orders"].as_i64(), answer.body["kept"].as_array().map(Vec::len));
        let done = t!(locale, "erase.done", orders = orders.unwrap_or(0), kept = kept.unwrap_or(0));
        return staff.done("orders", done);
    }
    let orders = staff.api.record(&user).await?.orders;
    let live = orders.iter().filter(|order| order.status.is_live());
    let is_kept = |order: &&seckill_domain::published::Order| {
        order.status == OrderStatus::Paid || orders::is_free(order)
    };
    let (kept, unpaid): (Vec<_>, Vec<_>) = live.partition(is_kept);
    let says =
        t!(locale, "erase.says", name = user.as_str(), unpaid = unpaid.len(), kept = kept.len());
    question.ask_saying(&staff, says, form)
}

fn stops(locale: &Locale, block: &Block) -> String {
    locale.name_of("stops", block.stops.as_deref().unwrap_or("both"))
}

fn until(locale: &Locale, block: &Block) -> String {
    block.until.map_or_else(|| locale.say("until-lifted"), |until| locale.time(until))
}

async fn blocked(Admin(staff): Admin) -> Outcome {
    let locale = &staff.locale;
    let call = staff
        .api
        .get("blocked-users")
        .query(&[("limit", PAGE_SIZE), ("cursor", staff.query.get("cursor"))]);
    let Items { items, next_cursor } = call.read::<Items<Block>>().await?;
    let page =
        Page::new(locale.say("blocked")).action(Action::main(locale.say("block"), "blocked/add"));
    if items.is_empty() {
        return Ok(page.add(Empty::of(locale, "nobody-blocked")).show(&staff));
    }
    let rows = items.iter().map(|block| {
        vec![
            link(locale, &block.user_id),
            stops(locale, block).into(),
            block.reason.clone().into(),
            locale.time(block.created_at).into(),
            until(locale, block).into(),
            Cell::link(locale.say("unblock.button"), about("blocked/lift", &block.user_id)),
        ]
    });
    let table = Table::new(locale, &["user", "stops", "reason", "since", "until", "action"], rows);
    Ok(page.add(table.paged(&staff, next_cursor.as_deref())).show(&staff))
}

async fn block(Admin(staff): Admin) -> Outcome {
    let locale = &staff.locale;
    let mut form = Form::new(&staff, "block").grave();
    let user = form
        .field("user_id", Control::Literal)
        .initial(staff.query.get("id"))
        .required()
        .parsed::<UserId>();
    let reason = form.field("reason", Control::Text).line(1_000);
    let until = form.field("until", Control::Time).moment();
    let choices = form.choices("stops", &["both", "buying", "powers"]);
    let stops = form.field("stops", Control::Radios(choices)).initial("both").parsed::<String>();
    if until.is_some_and(|until| until <= Timestamp::now()) {
        form.object("until", locale.say("has-passed"));
    }
    if user.as_ref().is_some_and(|user| user.as_str() == staff.viewer.me.user_id) {
        form.object("user_id", locale.say("block.oneself"));
    }
    if let Some(user) = user {
        let body =
            json!({ "reason": reason, "until": until, "stops": stops.filter(|it| it != "both") });
        let call =
            staff.api.call(Method::PUT, &format!("blocked-users/{}", segment(&user))).json(body);
        // The api would replace a colleague's block, and perhaps shorten it.
        let block = async {
            match staff.api.record(&user).await?.block {
                Some(_) => Err(Trouble::Invalid("user_id", locale.say("block.already"))),
                None => call.send().await,
            }
        };
        if form.send(block).await?.is_some() {
            return staff.done(&path(&user), t!(locale, "block.done", name = user.as_str()));
        }
    }
    Question { key: "block", subject: &locale.say("blocked"), back: "blocked" }.ask(&staff, form)
}

async fn unblock(Admin(staff): Admin) -> Outcome {
    let user = named(&staff)?;
    let question = Question { key: "unblock", subject: user.as_str(), back: &path(&user) };
    let mut form = Form::new(&staff, "unblock");
    match form.send(staff.api.delete(&format!("blocked-users/{}", segment(&user))).send()).await? {
        Some(_) => question.done(&staff),
        None => question.ask(&staff, form),
    }
}
