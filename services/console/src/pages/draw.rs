//! A draw's public page. It computes the result from the draw's record, as `seckill draw verify` does.

use std::sync::Arc;

use axum::{Router, routing::get};
use moka::future::Cache;
use seckill_domain::{
    VoucherId,
    line::draw::{MAX_TICKETS, Record, Secret, ranks_by_ticket},
};

use seckill_import::read_number;

use super::download;
use crate::{
    locale::{Locale, grouped, t},
    trouble::{Trouble, unless},
    view::{Action, Cell, Control, Facts, Form, Notice, Page, Section, Table, Text, Tone},
    visit::{Id, Outcome, Visit},
};

const SHOWN_RANKS: usize = 10;
/// The largest draw fits.
const MOST_KEPT_TICKETS: u64 = 2 * MAX_TICKETS as u64;

pub(super) fn routes() -> Router {
    Router::new().route("/draws/{id}", get(show)).route("/draws/{id}/record", get(record))
}

struct Ranking {
    first: Vec<i32>,
    by_ticket: Vec<i32>,
}

/// A large draw takes a second to rank, and all who hold a ticket come at once.
pub(crate) struct Rankings(Cache<(String, String, i64), Arc<Ranking>>);

impl Default for Rankings {
    fn default() -> Self {
        let weight = |_: &_, ranking: &Arc<Ranking>| ranking.by_ticket.len() as u32 + 100;
        Self(Cache::builder().max_capacity(MOST_KEPT_TICKETS).weigher(weight).build())
    }
}

impl Rankings {
    async fn of(
        &self,
        secret: Secret,
        seed: String,
        tickets: i64,
    ) -> Result<Arc<Ranking>, Trouble> {
        let (cache, key) = (self.0.clone(), (secret.reveal().to_owned(), seed.clone(), tickets));
        let rank = move || {
            let order = secret.rank(&seed, tickets as i32);
            let first = order.iter().take(SHOWN_RANKS).copied().collect();
            Arc::new(Ranking { first, by_ticket: ranks_by_ticket(&order) })
        };
        // In a task of its own, or it would start again for each visitor who hangs up.
        let shared = tokio::spawn(async move {
            cache.try_get_with(key, async { tokio::task::spawn_blocking(rank).await }).await
        });
        shared.await.ok().and_then(Result::ok).ok_or(Trouble::Broken)
    }
}

async fn record(visit: Visit, Id(id): Id<VoucherId>) -> Outcome {
    download::file(
        visit.api_with(None).get(&format!("vouchers/{id}/draw")),
        &format!("draw-{id}.json"),
    )
    .await
}

async fn show(visit: Visit, Id(id): Id<VoucherId>) -> Outcome {
    let (locale, api) = (&visit.locale, visit.api_with(None));
    let (voucher, record) =
        tokio::join!(api.voucher(&id), api.get(&format!("vouchers/{id}/draw")).read::<Record>());
    let (voucher, record) = (voucher?, unless(&["no_line"], record)?.ok_or(Trouble::NotFound)?);
    let page = Page::new(t!(locale, "draw-of", name = &*voucher.terms.name)).narrow();
    let proof = Section::new(locale.say("draw-proof"))
        .add(Text(locale.say("draw-proof.says")))
        .add(facts(locale, &record));
    let proof = proof.add(Text(locale.say(match record.seed_source {
        Some(_) => "draw-proof.seeded",
        None => "draw-proof.unseeded",
    })));
    let proof =
        proof.add(Action::new(locale.say("draw-proof.download"), format!("draws/{id}/record")));

    let (secret, seed) = match record.revealed() {
        Ok(Some(revealed)) => revealed,
        Ok(None) => {
            let key =
                if voucher.cancelled_at.is_some() { "draw-called-off" } else { "draw-not-made" };
            let start = voucher.terms.starts_at.map(|at| locale.time(at)).unwrap_or_default();
            let state = t!(locale, key, count = record.tickets, start = start);
            return Ok(page.add(Notice::new(Tone::Info, state)).add(proof).show(&visit));
        }
        Err(_) => {
            return Ok(page
                .add(Notice::new(Tone::Bad, locale.say("draw-is-false")))
                .add(proof)
                .show(&visit));
        }
    };
    let page = page.add_all(
        voucher.cancelled_at.map(|_| Notice::new(Tone::Bad, locale.say("draw-was-called-off"))),
    );
    let ranking = visit.app.rankings.of(secret, seed.into(), record.tickets).await?;
    let mut form = Form::filter(&visit, "check-ticket");
    let ticket = form.field("ticket", Control::Number).required();
    let ticket = ticket.read(|text| {
        read_number(text.trim_start_matches(['#', '＃']), 0).filter(|it| *it > 0).ok_or(None)
    });
    let kept = form
        .field("commitment", Control::Literal)
        .line(200)
        .map(|it| it.trim_matches('"').to_lowercase());
    let units = voucher.terms.total;
    let finding = ticket.map(|ticket| match ranking.by_ticket.get(ticket as usize - 1) {
        _ if kept.as_ref().is_some_and(|kept| *kept != record.commitment) => {
            Notice::new(Tone::Bad, locale.say("another-commitment"))
        }
        None => Notice::new(
            Tone::Bad,
            t!(locale, "no-such-ticket", ticket = ticket, count = record.tickets),
        ),
        Some(rank) => {
            let (tone, key) = match i64::from(*rank) <= units {
                false => (Tone::Wary, "ticket-has-rank.later"),
                // Those before it may have asked for several units each.
                true if voucher.terms.max_quantity > 1 => (Tone::Info, "ticket-has-rank"),
                true => (Tone::Good, "ticket-has-rank.among-first"),
            };
            let words = t!(
                locale,
                key,
                ticket = ticket,
                rank = *rank,
                count = record.tickets,
                units = units
            );
            Notice::new(
                tone,
                words
                    + &kept
                        .as_ref()
                        .map(|_| format!(" {}", locale.say("same-commitment")))
                        .unwrap_or_default(),
            )
        }
    });
    let drawn_at = record.drawn_at.map(|at| locale.time(at)).unwrap_or_default();
    let lead = t!(locale, "draw-made", at = drawn_at, count = record.tickets, units = units);
    let rows = (1..=units)
        .zip(&ranking.first)
        .map(|(rank, ticket)| vec![grouped(rank).into(), grouped(ticket).into()]);
    let first = Section::new(locale.say("first-places")).add(Table::new(
        locale,
        &["place", "ticket"],
        rows,
    ));
    let page =
        page.lead(lead).add_all(finding).add(Section::new(locale.say("check-ticket")).add(form));
    Ok(page.add_all((record.tickets > 0).then_some(first)).add(proof).show(&visit))
}

fn facts(locale: &Locale, record: &Record) -> Facts {
    let literal =
        |text: &Option<String>| text.as_deref().filter(|text| !text.is_empty()).map(Cell::literal);
    Facts::default()
        .with(locale.say("draw-commitment"), Some(Cell::literal(&record.commitment)))
        .with(locale.say("draw-secret"), literal(&record.secret))
        .with(locale.say("draw-seed-source"), literal(&record.seed_source))
        .with(locale.say("draw-seed"), literal(&record.seed))
        .with(locale.say("draw-signature"), literal(&record.signature))
}
