//! Redeeming a code at the till, and undoing that. The code is never in a URL, where logs would keep it.

use axum::{Json, extract::State, http::StatusCode};
use jiff::Timestamp;
use seckill_domain::{
    ChangeRequest, Order, OrderChange, OrderId, Outcome, StoreId, VoucherId,
    redemption::{self, Redeem, RedemptionId},
};
use seckill_telemetry::metrics;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    App,
    auth::{Caller, Power, Till, TillOrSupport, require},
    input::{IdInPath, JsonBody, Line, LooseId, Quantity},
    problem::{Code, Problem},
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

/// Why a redemption is undone.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Undo {
    /// For the order's history.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 1000)]
    reason: Option<Line<1_000>>,
}

/// One use of an order.
#[derive(Serialize, ToSchema)]
pub(super) struct Redemption {
    /// For an undo. Absent if a dry run has redeemed nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    id: Option<String>,
    reference: String,
    quantity: i32,
    /// Absent if a dry run has redeemed nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    redeemed_at: Option<Timestamp>,
    /// Absent unless it has been undone.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    undone_at: Option<Timestamp>,
    /// The till's store. Null if it has none.
    #[schema(value_type = Option<String>, required)]
    store: Option<StoreId>,
    voucher: RedeemedVoucher,
    /// As it was just after the redemption, or after its undo.
    order: Order,
}

/// What the till hands over.
#[derive(Serialize, ToSchema)]
struct RedeemedVoucher {
    #[schema(value_type = String, example = "coffee")]
    id: VoucherId,
    #[schema(example = "A free coffee")]
    name: String,
}

/// Redeem a code
///
/// Needs `seckill:redeem`, or the key of a paired till. Each unit is redeemed at most once. A reference that the same caller has used for this order gives the
/// first answer again, so a till that got no answer repeats its request. A caller may try 30 wrong codes,
/// and then one a second.
#[utoipa::path(post, path = "/v1/redemptions", operation_id = "redeem", tag = "Redemption", security(("token" = [])),
    request_body = NewRedemption,
    responses(
        (status = 200, description = "A repeat, or a dry run that would succeed", body = Redemption),
        (status = 201, description = "Redeemed", body = Redemption),
        (status = 404, description = "`code_not_found`"),
        (status = 409, description = "`already_redeemed`, `not_enough_left`, `wrong_store`, `redemption_not_started`, `redemption_ended`, `redemption_undone`, `order_cancelled`, `order_refunded`, `voucher_cancelled` or `halted`")))]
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
    let found = app.codes.find(&till.account().user, &new.code.0).await;
    let (code, holder) =
        found.inspect_err(|problem| metrics().redemption(None, problem.code.name()))?;
    let redeem = Redeem {
        code,
        reference: new.reference.0.0,
        quantity: new.quantity.map(|it| it.0 as i32),
        passes_halt,
        dry_run: new.dry_run.unwrap_or(false),
    };
    let (is_new, redemption) =
        at_till(&app, &till, holder.order, OrderChange::Redeem(redeem)).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(redemption)))
}

/// Undo a redemption
///
/// For the till that made it, within 15 minutes, and for `seckill:support` at any time. Its units can be
/// used again, and its reference hears `redemption_undone` from then on. Repeating is safe.
#[utoipa::path(post, path = "/v1/redemptions/{id}/undo", operation_id = "undo_redemption", tag = "Redemption", security(("token" = [])),
    params(("id" = String, Path, description = "The `id` that the redemption was answered with")), request_body = Option<Undo>,
    responses(
        (status = 200, description = "The redemption, which is undone", body = Redemption),
        (status = 404, description = "`redemption_not_found`, also for another till's"),
        (status = 409, description = "`order_cancelled`, `order_refunded` or `halted`")))]
pub(super) async fn undo(
    TillOrSupport(caller): TillOrSupport,
    State(app): State<App>,
    IdInPath(RedemptionId { order, version }): IdInPath<RedemptionId>,
    JsonBody(Undo { reason }): JsonBody<Undo>,
) -> Result<Json<Redemption>, Problem> {
    let (is_by_support, reason) = (caller.has(Power::Support), reason.map(|line| line.0));
    let undo = OrderChange::Undo(redemption::Undo { version, is_by_support, reason });
    match at_till(&app, &caller, order, undo).await {
        Err(problem) if problem.code == Code::OrderNotFound => Err(Code::RedemptionNotFound.into()),
        answer => answer.map(|(_, redemption)| Json(redemption)),
    }
}

/// Says whether the request has changed the order.
async fn at_till(
    app: &App,
    caller: &Caller,
    order: OrderId,
    change: OrderChange,
) -> Result<(bool, Redemption), Problem> {
    let request = ChangeRequest { order, change, author: caller.author()?, restocks: None };
    let Outcome { order, result, redemption } = app.changes.apply(caller, request).await?;
    let count = |outcome| metrics().redemption(Some(&order.voucher_id), outcome);
    let is_new = result.map_err(Problem::from).inspect_err(|it| count(it.code.name()))?.is_some();
    let redemption::Redemption {
        done,
        undone_at,
        reference,
        quantity,
        store,
        voucher_name,
        order: then,
    } = *redemption.ok_or(Code::Internal)?;
    count(match (is_new, done, undone_at) {
        (_, None, _) => "dry_run",
        (false, ..) => "repeat",
        (true, _, Some(_)) => "undone",
        (true, _, None) => "redeemed",
    });
    let (id, redeemed_at) = done.map(|(id, at)| (id.to_string(), at)).unzip();
    let voucher = RedeemedVoucher { id: then.voucher_id.clone(), name: voucher_name };
    Ok((
        is_new,
        Redemption { id, reference, quantity, redeemed_at, undone_at, store, voucher, order: then },
    ))
}
