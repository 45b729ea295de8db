//! The shop's webhooks: how each is doing, and what has failed.

mod actions;

use axum::{Router, routing::get};
use seckill_client::Page as Items;
use seckill_domain::webhook::WebhookId;

use super::PAGE_SIZE;
use crate::{
    access::{Admin, Staff},
    locale::{Locale, grouped, t},
    shapes::{FailedDelivery, Webhook},
    trouble::Trouble,
    view::{Action, Cell, Empty, Facts, Notice, Page, Section, Table, Tile, Tiles, Tone},
    visit::{Id, Outcome},
};

pub(super) fn routes() -> Router {
    Router::new()
        .route("/webhooks", get(list))
        .route("/webhooks/{id}", get(show))
        .merge(actions::routes())
}

/// A shop has few, so they are one page.
async fn all(staff: &Staff) -> Result<Vec<Webhook>, Trouble> {
    Ok(staff.api.get("webhooks").read::<Items<Webhook>>().await?.items)
}

async fn find(staff: &Staff, id: WebhookId) -> Result<Webhook, Trouble> {
    staff.api.get(&format!("webhooks/{id}")).read().await
}

/// Without its query, which may hold a secret.
fn short_url(webhook: &Webhook) -> &str {
    webhook.url.split('?').next().unwrap_or_default()
}

fn events(locale: &Locale, webhook: &Webhook) -> String {
    webhook.types.as_ref().map_or_else(|| locale.say("all-events"), |types| types.join("\n"))
}

fn tone(webhook: &Webhook) -> Tone {
    match &*webhook.state {
        "active" => Tone::Good,
        "paused" => Tone::Wary,
        _ => Tone::Bad,
    }
}

fn badge(locale: &Locale, webhook: &Webhook) -> Cell {
    Cell::badge(tone(webhook), locale.name_of("webhook-is", &webhook.state))
}

async fn list(Admin(staff): Admin) -> Outcome {
    let (locale, webhooks) = (&staff.locale, all(&staff).await?);
    let page = Page::new(locale.say("webhooks"))
        .live()
        .action(Action::main(locale.say("new-webhook"), "new-webhook"));
    if webhooks.is_empty() {
        return Ok(page.add(Empty::of(locale, "no-webhooks")).show(&staff));
    }
    let rows = webhooks.iter().map(|webhook| {
        vec![
            Cell::link(short_url(webhook), format!("webhooks/{}", webhook.id)),
            badge(locale, webhook),
            Cell::count(webhook.backlog),
            Cell::count(webhook.retrying + webhook.given_up),
            webhook.last_success_at.map(|at| locale.clock(at)).into(),
        ]
    });
    Ok(page
        .add(Table::new(locale, &["address", "state", "waiting", "failed", "last-success"], rows))
        .show(&staff))
}

async fn show(Admin(staff): Admin, Id(id): Id<WebhookId>) -> Outcome {
    let (locale, path) = (&staff.locale, format!("webhooks/{id}"));
    let failures = staff.api.get(&format!("{path}/failures"));
    let failures = failures.query(&[("limit", PAGE_SIZE), ("cursor", staff.query.get("cursor"))]);
    let (webhook, failures) =
        tokio::try_join!(find(&staff, id), failures.read::<Items<FailedDelivery>>())?;
    let action = |key: &str, step: &str| Action::new(locale.say(key), format!("{path}/{step}"));
    let switch = match &*webhook.state {
        "paused" | "gone" => action("resume-webhook", "resume"),
        _ => action("pause-webhook", "pause"),
    };
    let page = Page::new(short_url(&webhook))
        .live()
        .back(locale.say("webhooks"), "webhooks")
        .badge(badge(locale, &webhook));
    let page = page.actions([
        Action::main(locale.say("test-webhook"), format!("{path}/test")).at_once(),
        switch.at_once(),
        action("edit", "edit"),
        action("rotate.open", "rotate"),
        Action::grave(locale.say("delete"), format!("{path}/delete")),
    ]);
    let advice = format!("webhook-is-{}.advice", webhook.state);
    let page = page
        .add_all(locale.knows(&advice).then(|| Notice::new(tone(&webhook), locale.say(&advice))));
    let missed = t!(locale, "webhook-missed", count = webhook.missed);
    let page = page.add_all((webhook.missed > 0).then(|| Notice::new(Tone::Bad, missed)));

    let tile = |key: &str, count: i64, note| Tile {
        label: locale.say(key),
        figures: vec![grouped(count)],
        note,
    };
    let behind = (webhook.lag_seconds > 0)
        .then(|| t!(locale, "behind-by", time = locale.duration(webhook.lag_seconds)));
    let page = page.add(Tiles(vec![
        tile("column-waiting", webhook.backlog, behind.unwrap_or_default()),
        tile("retrying", webhook.retrying, String::new()),
        tile("given-up", webhook.given_up, String::new()),
    ]));

    let error = webhook.last_error.as_deref().map(Cell::from);
    let facts = Facts::default()
        .with(locale.say("events"), Some(events(locale, &webhook)))
        .with(
            locale.say("column-last-success"),
            Some(webhook.last_success_at.map_or(locale.say("never"), |at| locale.clock(at))),
        )
        .with(
            locale.say("column-last-error"),
            error.map(|it| it.noting(webhook.last_error_at.map(|at| locale.clock(at)))),
        );

    let section = Section::new(locale.say("failed-deliveries"));
    let section = section
        .actions((!failures.items.is_empty()).then(|| action("retry-webhook", "retry").at_once()));
    let section = section.actions(
        (webhook.given_up + webhook.missed > 0).then(|| action("discard.open", "discard")),
    );
    let section = match failures.items.is_empty() {
        true => section.add(Empty::of(locale, "no-failures")),
        false => section
            .add(table(locale, &failures.items).paged(&staff, failures.next_cursor.as_deref())),
    };
    Ok(page.add(facts).add(section).show(&staff))
}

fn table(locale: &Locale, failures: &[FailedDelivery]) -> Table {
    let rows = failures.iter().map(|failure| {
        vec![
            Cell::from(&*failure.kind).noting(Some(failure.id.clone())),
            locale.clock(failure.failed_at).into(),
            Cell::count(failure.attempts),
            (&*failure.last_error).into(),
            failure
                .next_attempt_at
                .map_or_else(|| locale.say("given-up"), |at| locale.clock(at))
                .into(),
        ]
    });
    Table::new(locale, &["event", "since", "tries", "last-error", "next-try"], rows)
}
