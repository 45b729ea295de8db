//! A draw's public record, and giving a draw its seed.

use std::{collections::HashMap, time::Duration};

use axum::{
    Json,
    extract::State,
    http::header,
    response::{IntoResponse, Response},
};
use seckill_domain::{
    Refusal, VoucherId,
    line::draw::{DrawRefusal, Record},
};
use seckill_ledger::Ledger;
use seckill_telemetry::{Health, Need};
use serde::Deserialize;
use tokio::task::JoinSet;
use utoipa::ToSchema;

use crate::{
    App,
    auth::Admin,
    input::{IdInPath, JsonBody, Line},
    lookup::{self, Lookup},
    problem::{Code, Problem},
    request, routes,
};

const QUERY_GAP: Duration = Duration::from_millis(50);

/// Anyone may poll a record, so all requests share one query, which runs at a limited rate. Records
/// are not cached, because an observer notes the count of tickets from one and needs the current
/// count.
pub(crate) struct DrawRecords(Lookup<VoucherId, Record>);

impl DrawRecords {
    pub(crate) fn start(ledger: &Ledger, health: &Health, workers: &mut JoinSet<()>) -> Self {
        let (records, mut asks) = lookup::channel();
        let (ledger, monitor) =
            (ledger.clone(), health.monitor("api", "read_draws", Need::Optional));
        workers.spawn(async move {
            while let Some(ids) = asks.next().await {
                let found = monitor.step(None, ledger.draw_records(&ids)).await;
                asks.answer(found.map(HashMap::from_iter).map_err(|error| Code::from(&error)));
                tokio::time::sleep(QUERY_GAP).await;
            }
        });
        Self(records)
    }
}

/// The public number that a draw has waited for.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Seed {
    /// Spelled exactly as `seed_source` says. It is hashed as it is given.
    #[schema(value_type = String, min_length = 1, max_length = 1000)]
    seed: Line<1_000>,
}

/// Read a draw's public record
///
/// Once the draw is made, anyone can recompute the order of its tickets from this.
#[utoipa::path(get, path = "/v1/vouchers/{id}/draw", operation_id = "read_draw", tag = "Line",
    params(("id" = String, Path, example = "coffee")),
    responses(
        (status = 200, description = "The record", body = Record),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "`no_line`: the voucher has no draw")))]
pub(super) async fn read(
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
) -> Result<Response, Problem> {
    record(&app, voucher).await
}

/// Make a draw with its seed
///
/// Needs `seckill:admin`. It is for a draw that has a `seed_source`, after `starts_at`. Any other draw is made
/// by itself. Repeating it with the same seed is safe.
#[utoipa::path(post, path = "/v1/vouchers/{id}/draw", operation_id = "make_draw", tag = "Line",
    security(("token" = [])), params(("id" = String, Path, example = "coffee")), request_body = Seed,
    responses(
        (status = 200, description = "The record of the draw", body = Record),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "`no_line`, `not_started`, or `draw_committed` if the draw has another seed or takes none")))]
pub(super) async fn make(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    JsonBody(Seed { seed: Line(seed) }): JsonBody<Seed>,
) -> Result<Response, Problem> {
    // A draw cannot be made twice, and a line break or a space from a copied seed would change its result.
    if seed.trim() != seed {
        return Err(Problem::unprocessable("seed", "the seed starts or ends with a space"));
    }
    let drawn = app.ledger_of(&admin).draw(&voucher, Some(&seed), &request::trace()).await;
    // The seed may be sealed even if a later step failed.
    let quota = drawn.map_err(|error| match Problem::from(error) {
        problem if problem.code == Code::Busy => Code::OutcomeUnknown.into(),
        problem => problem,
    })?;
    routes::sync(&app, &voucher, &quota.map_err(refusal)?).await;
    record(&app, voucher).await
}

async fn record(app: &App, voucher: VoucherId) -> Result<Response, Problem> {
    match app.draws.0.get(voucher.clone()).await? {
        Some(record) => Ok(([(header::CACHE_CONTROL, "no-store")], Json(record)).into_response()),
        None => {
            app.catalog.get(&voucher).await?;
            Err(refusal(DrawRefusal::NoDraw))
        }
    }
}

fn refusal(refusal: DrawRefusal) -> Problem {
    match refusal {
        DrawRefusal::NotFound => Code::VoucherNotFound.into(),
        DrawRefusal::NoDraw => Code::NoLine.because("the voucher's line is not a draw"),
        DrawRefusal::NotStarted { starts_at } => Refusal::NotStarted { starts_at }.into(),
        DrawRefusal::NeedsSeed => Problem::unprocessable("seed", "the draw needs a seed"),
        DrawRefusal::TakesNoSeed => {
            Code::DrawCommitted.because("the draw has no seed_source, so it is made by itself")
        }
        DrawRefusal::HasAnotherSeed => {
            Code::DrawCommitted.because("the draw was made with another seed")
        }
    }
}
