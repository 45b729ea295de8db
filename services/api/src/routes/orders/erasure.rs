//! Erasing a user's id.

use axum::{Json, extract::State, http::StatusCode};
use seckill_domain::{OrderId, UserId, Who};
use seckill_telemetry::metrics;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    App,
    auth::Admin,
    input::{IdInPath, UnlabelledJson},
    problem::{Code, Problem},
    request,
};

/// Whom to erase.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ErasureTerms {
    /// With a separate staff login, the default is `customer`. Otherwise it is both.
    who: Option<Who>,
}

/// What an erasure changed. It does not give the new id, which would undo the erasure.
#[derive(Serialize, ToSchema)]
pub(super) struct Erasure {
    /// How many orders had the user's id.
    orders: usize,
    /// The paid and the free orders. They stay live under the new id, and their codes still work.
    #[schema(value_type = Vec<String>, format = "uuid")]
    kept: Vec<OrderId>,
    /// Absent if the id was erased both as a customer's and as that of staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    who: Option<Who>,
}

/// Erase a user
///
/// Needs `seckill:admin`. It replaces the id with a random one wherever Postgres or Redis has it, takes the user
/// out of every line, and cancels their unpaid orders. The other orders stay, and the person can buy again. Events that Kafka already has
/// keep the id until the topic's retention ends. After a failure, repeat the request.
#[utoipa::path(post, path = "/v1/users/{user_id}/erase", operation_id = "erase_user", tag = "Users", security(("token" = [])),
    params(("user_id" = String, Path, example = "alice")), request_body = Option<ErasureTerms>,
    responses(
        (status = 200, description = "The id is erased, or was not there", body = Erasure),
        (status = 409, description = "`user_blocked`: lift the block first")))]
pub(super) async fn erase(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(user): IdInPath<UserId>,
    UnlabelledJson(ErasureTerms { who }): UnlabelledJson<ErasureTerms>,
) -> Result<Json<Erasure>, Problem> {
    // Erasing a customer must not wipe the record of what someone of the other login did.
    let who = who.or(app.auth.has_staff_login().then_some(Who::Customer));
    let erased = app.ledger_of(&admin).erase(&user, who, &request::trace()).await?;
    let erased = erased.ok_or_else(|| {
        let cause = "the user is blocked, and a block needs their id; lift it first";
        Code::UserBlocked.because(cause).with_status(StatusCode::CONFLICT)
    })?;
    metrics().staff_action("erase");
    for order in &erased.cancelled {
        metrics().order_changed(&order.voucher_id, order.status);
    }
    for (copy, voucher) in erased.copies {
        crate::routes::purge(&app, copy, Some(&voucher)).await;
    }
    Ok(Json(Erasure { orders: erased.orders, kept: erased.kept, who }))
}
