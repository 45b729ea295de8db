//! Redeeming a code at the till. The code is never in a URL, where logs would keep it.

use axum::{Json, extract::State, http::StatusCode};
use jiff::Timestamp;
use seckill_domain::{
    Order, OrderId, UserId,
    redemption::{self, Outcome},
};
use seckill_telemetry::metrics;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    App,
    auth::{Power, Till, require},
    input::{JsonBody, Line, LooseId, Quantity},
    problem::{Code, Problem},
    request,
};

/// A till's request to use units of an order.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewRedemption {
    /// In any case, with or without spaces and hyphens.
    #[schema(value_type = String, example = "3467-9ACD-EFHJ-KMNP")]
    code: LooseId<String>,
    /// The till's own id for this redemption, such as the number of its receipt. An integer stands for its digits.
    #[schema(value_type = String, min_length = 1, max_length = 255, example = "till-3/receipt-42")]
    reference: LooseId<Line<255>>,
    /// Without it, all the units that remain.
    #[schema(value_type = Option<i32>, minimum = 1, maximum = 100)]
    quantity: Option<Quantity>,
    /// Answer as a redemption would, and change nothing.
    dry_run: Option<bool>,
    /// Redeem although the tills are halted, to repeat a redemption that a restore has lost. It needs
    /// `seckill:admin` too.
    during_halt: Option<bool>,
}

/// One use of an order.
#[derive(Serialize, ToSchema)]
pub(super) struct Redemption {
    reference: String,
    quantity: i32,
    /// Absent if a dry run has redeemed nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    redeemed_at: Option<Timestamp>,
    /// As it was just afterwards.
    order: Order,
}

/// Redeem a code
///
/// Needs `seckill:redeem`. Each unit is redeemed at most once. A reference that the same caller has used for this order gives the
/// first answer again, so a till that got no answer repeats its request. A caller may try 30 wrong codes,
/// and then one a second.
#[utoipa::path(post, path = "/v1/redemptions", operation_id = "redeem", tag = "Redemption", security(("token" = [])),
    request_body = NewRedemption,
    responses(
        (status = 200, description = "A repeat, or a dry run that would succeed", body = Redemption),
        (status = 201, description = "Redeemed", body = Redemption),
        (status = 404, description = "`code_not_found`"),
        (status = 409, description = "`already_redeemed`, `not_enough_left`, `redemption_ended`, `order_cancelled`, `order_refunded` or `halted`")))]
pub(super) async fn redeem(
    Till(till): Till,
    State(app): State<App>,
    JsonBody(new): JsonBody<NewRedemption>,
) -> Result<(StatusCode, Json<Redemption>), Problem> {
    let passes_halt = new.during_halt.unwrap_or(false);
    require(
        !passes_halt || till.has(Power::Admin),
        "during_halt needs the scope seckill:admin too",
    )?;
    let order = find(&app, &till.account().user, &new.code.0).await;
    let order = order.inspect_err(|problem| metrics().redemption(None, problem.code.name()))?;
    let request = redemption::Request {
        reference: new.reference.0.0,
        quantity: new.quantity.map(|it| it.0 as i32),
        passes_halt,
    };
    let (dry_run, ledger) = (new.dry_run.unwrap_or(false), app.ledger_of(&till));
    let redeem = |trace| ledger.redeem(order, &request, dry_run, trace);
    let (before, outcome) = request::in_span("INSERT redemptions", redeem).await?;

    let voucher = before.voucher_id.clone();
    let answer = match outcome {
        Outcome::Redeemed(would) if dry_run => Ok((
            "dry_run",
            StatusCode::OK,
            Redemption { redeemed_at: None, order: before, ..would.into() },
        )),
        Outcome::Redeemed(done) => Ok(("redeemed", StatusCode::CREATED, done.into())),
        Outcome::Repeat(first) => Ok(("repeat", StatusCode::OK, first.into())),
        Outcome::ReferenceReused(first) => Err(Code::AlreadyRedeemed
            .because(format!(
                "this reference was used with the quantity {}; another redemption needs a new reference",
                first.quantity
            ))
            .with(|details| details.redeemed_at = Some(first.order.updated_at))),
        Outcome::Halted => Err(Code::Halted.into()),
        Outcome::Unusable(refusal) => Err(refusal.into()),
        Outcome::AlreadyRedeemed { at } => {
            Err(Problem::from(Code::AlreadyRedeemed).with(|details| details.redeemed_at = Some(at)))
        }
        Outcome::Ended => Err(Code::RedemptionEnded.into()),
        Outcome::NotEnoughLeft { available } => Err(Problem::not_enough_left(available.into())),
    };
    metrics().redemption(
        Some(&voucher),
        answer.as_ref().map_or_else(|problem| problem.code.name(), |it| it.0),
    );
    answer.map(|(_, status, redemption)| (status, Json(redemption)))
}

/// A code that is malformed gets the same answer as one that no order has.
async fn find(app: &App, till: &UserId, typed: &str) -> Result<OrderId, Problem> {
    let check = || match app.guesses.is_locked_out(till) {
        true => Err(Code::RateLimited.because("too many wrong codes")),
        false => Ok(()),
    };
    check()?;
    let order = match redemption::Code::read(typed) {
        Some(code) => app.ledger.order_of_code(&code).await?,
        None => None,
    };
    if order.is_none() {
        app.guesses.note_wrong(till);
    }
    // Checked again, because guesses that ran at the same time may have locked the till out.
    check()?;
    Ok(order.ok_or(Code::CodeNotFound)?)
}

impl From<redemption::Redemption> for Redemption {
    fn from(redemption::Redemption { reference, quantity, order }: redemption::Redemption) -> Self {
        Self { reference, quantity, redeemed_at: Some(order.updated_at), order }
    }
}
