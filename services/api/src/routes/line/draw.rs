//! A draw's public record, and giving a draw its seed.

use axum::{Json, extract::State};
use seckill_domain::{
    Refusal, VoucherId,
    line::draw::{DrawRefusal, Record},
};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    App,
    auth::Admin,
    input::{IdInPath, JsonBody, Line},
    problem::{Code, Problem},
    request, routes,
};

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
) -> Result<Json<Record>, Problem> {
    match app.reads.draws.get(voucher.clone()).await? {
        Some(record) => Ok(Json(record)),
        None => {
            app.catalog.get(&voucher).await?;
            Err(refusal(DrawRefusal::NoDraw))
        }
    }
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
        (status = 409, description = "`no_line`, `not_started`, `paused` while the shop is halted, or `draw_committed` if the draw has another seed or takes none")))]
pub(super) async fn make(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    JsonBody(Seed { seed: Line(seed) }): JsonBody<Seed>,
) -> Result<Json<Record>, Problem> {
    // A draw cannot be made twice, and a line break or a space from a copied seed would change its result.
    if seed.trim() != seed {
        return Err(Problem::unprocessable("seed", "the seed starts or ends with a space"));
    }
    let drawn = app.ledger_of(&admin).draw(&voucher, Some(&seed), &request::trace()).await;
    // The seed may be sealed even if a later step failed.
    let drawn = drawn.map_err(|error| match Problem::from(error) {
        problem if problem.code == Code::Busy => Code::OutcomeUnknown.into(),
        problem => problem,
    })?;
    routes::sync(&app, &drawn.map_err(refusal)?).await;
    read(State(app), IdInPath(voucher)).await
}

fn refusal(refusal: DrawRefusal) -> Problem {
    match refusal {
        DrawRefusal::NotFound => Code::VoucherNotFound.into(),
        DrawRefusal::NoDraw => Code::NoLine.because("the voucher's line is not a draw"),
        DrawRefusal::NotStarted { starts_at } => Refusal::NotStarted { starts_at }.into(),
        DrawRefusal::Halted => Code::Paused.because("the shop is halted"),
        DrawRefusal::NeedsSeed => Problem::unprocessable("seed", "the draw needs a seed"),
        DrawRefusal::TakesNoSeed => {
            Code::DrawCommitted.because("the draw has no seed_source, so it is made by itself")
        }
        DrawRefusal::HasAnotherSeed => {
            Code::DrawCommitted.because("the draw was made with another seed")
        }
    }
}
