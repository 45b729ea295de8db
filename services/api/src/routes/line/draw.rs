//! A draw's public record, and giving a draw its seed.

use axum::{Json, extract::State};
use seckill_domain::{
    Refusal, VoucherId,
    line::{
        LineKind,
        draw::{self, DrawRefusal, Record},
    },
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

/// What a draw has waited for: one of the two fields.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Seed {
    /// The public number, spelled exactly as `seed_source` says. It is hashed as it is given.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 1000)]
    seed: Option<Line<1_000>>,
    /// For a draw that drand seeds: the signature of the round that `seed_source` names, in hex.
    #[schema(value_type = Option<String>, min_length = 96, max_length = 96)]
    signature: Option<Line<1_000>>,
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
/// by itself. So is one that drand seeds, unless no relay can be reached. Repeating it with the same seed is safe.
#[utoipa::path(post, path = "/v1/vouchers/{id}/draw", operation_id = "make_draw", tag = "Line",
    security(("token" = [])), params(("id" = String, Path, example = "coffee")), request_body = Seed,
    responses(
        (status = 200, description = "The record of the draw", body = Record),
        (status = 404, description = "`voucher_not_found`"),
        (status = 409, description = "`no_line`, `ended` if the voucher is cancelled, `not_started`, `paused` while the shop is halted, or `draw_committed` if the draw has another seed, or takes none of this kind")))]
pub(super) async fn make(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(voucher): IdInPath<VoucherId>,
    JsonBody(given): JsonBody<Seed>,
) -> Result<Json<Record>, Problem> {
    let seed = checked(&app, &voucher, given).await?;
    let drawn = app.ledger_of(&admin).draw(&voucher, &seed, &request::trace()).await;
    // The seed may be sealed even if a later step failed.
    let drawn = drawn.map_err(|error| match Problem::from(error) {
        problem if problem.code == Code::Busy => Code::OutcomeUnknown.into(),
        problem => problem,
    })?;
    routes::sync(&app, &drawn.map_err(refusal)?).await;
    read(State(app), IdInPath(voucher)).await
}

async fn checked(app: &App, voucher: &VoucherId, given: Seed) -> Result<draw::Seed, Problem> {
    match (given.seed, given.signature) {
        // A draw cannot be made twice, and a line break or a space from a copied seed would change its result.
        (Some(Line(seed)), None) if seed.trim() != seed => {
            Err(Problem::unprocessable("seed", "the seed starts or ends with a space"))
        }
        (Some(Line(seed)), None) => Ok(draw::Seed::Text(seed)),
        (None, Some(Line(signature))) => {
            let terms = app.ledger.voucher(voucher).await?.ok_or(Code::VoucherNotFound)?.terms;
            let round = terms.round().ok_or_else(|| match terms.line {
                LineKind::Draw => refusal(DrawRefusal::WrongSource),
                _ => refusal(DrawRefusal::NoDraw),
            })?;
            let signed = app.drand.verify(round, &signature);
            signed.map(draw::Seed::Round).map_err(|bad| Problem::unprocessable("signature", bad))
        }
        _ => Err(Problem::unprocessable("seed", "give either a seed, or a signature of drand")),
    }
}

fn refusal(refusal: DrawRefusal) -> Problem {
    match refusal {
        DrawRefusal::NotFound => Code::VoucherNotFound.into(),
        DrawRefusal::NoDraw => Code::NoLine.because("the voucher's line is not a draw"),
        DrawRefusal::NotStarted { starts_at } => Refusal::NotStarted { starts_at }.into(),
        DrawRefusal::Cancelled => Code::Ended.because("the voucher is cancelled"),
        DrawRefusal::Halted => Code::Paused.because("the shop is halted"),
        DrawRefusal::NeedsSeed => Problem::unprocessable("seed", "the draw needs a seed"),
        DrawRefusal::TakesNoSeed => {
            Code::DrawCommitted.because("the draw has no seed_source, so it is made by itself")
        }
        DrawRefusal::WrongSource => Code::DrawCommitted.because(
            "a draw that drand seeds takes only the signature of its round, and any other only a seed",
        ),
        DrawRefusal::HasAnotherSeed => {
            Code::DrawCommitted.because("the draw was made with another seed")
        }
    }
}
