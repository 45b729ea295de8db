//! All that is stored about a user.

use axum::{Json, extract::State};
use seckill_domain::{
    Order, UserId,
    published::{Entry, JournalEntry},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{App, auth::Support, input::IdInPath, problem::Problem, routes::sale::Block};

const MOST: usize = 10_000;

/// A user's record. Each list has the oldest first.
#[derive(Serialize, ToSchema)]
pub(super) struct UserRecord {
    #[schema(value_type = String, example = "alice")]
    user_id: UserId,
    /// Also those of `test` vouchers.
    orders: Vec<Order>,
    /// Their places in lines and draws.
    entries: Vec<Entry>,
    /// The payments, refunds and redemptions of their orders.
    journal: Vec<JournalEntry>,
    /// Null unless one is in force.
    #[schema(required)]
    block: Option<Block>,
    /// False if they have 10,000 orders or entries, at which the lists stop. A search by `user_id` has all their orders.
    complete: bool,
}

/// Read a user's record
///
/// Needs `seckill:support`. A user of whom nothing is stored has empty lists. Codes are left out.
#[utoipa::path(get, path = "/v1/users/{user_id}", operation_id = "read_user", tag = "Users", security(("token" = [])),
    params(("user_id" = String, Path, example = "alice")),
    responses((status = 200, description = "The record", body = UserRecord)))]
pub(super) async fn read(
    _: Support,
    State(app): State<App>,
    IdInPath(user_id): IdInPath<UserId>,
) -> Result<Json<UserRecord>, Problem> {
    let seckill_ledger::UserRecord { orders, entries, journal, block } =
        app.ledger.user_record(&user_id, MOST).await?;
    Ok(Json(UserRecord {
        user_id,
        complete: orders.len().max(entries.len()) < MOST,
        orders,
        entries,
        journal: journal.into_iter().map(Into::into).collect(),
        block: block.map(Into::into),
    }))
}
