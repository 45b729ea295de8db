//! The block list. A block stops new purchases at once, and leaves the buyer's orders alone.

use axum::{Json, extract::State, http::StatusCode};
use jiff::Timestamp;
use seckill_domain::UserId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    App,
    auth::Admin,
    input::{IdInPath, JsonBody, Line, Params, Time},
    problem::Problem,
    routes::page::{Page, Paging},
};

/// The terms of a block.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BlockTerms {
    /// Without it, the block lasts until it is lifted.
    #[schema(value_type = Option<String>, format = DateTime)]
    until: Option<Time>,
    /// For the shop's own staff. The buyer never sees it.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 1000)]
    reason: Option<Line<1_000>>,
}

/// A buyer who may not buy.
#[derive(Serialize, ToSchema)]
pub(super) struct Block {
    #[schema(value_type = String)]
    user_id: UserId,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    reason: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

impl From<seckill_ledger::Block> for Block {
    fn from(
        seckill_ledger::Block { user, until, reason, created_at }: seckill_ledger::Block,
    ) -> Self {
        Self { user_id: user, until, reason, created_at }
    }
}

/// List the blocks in force
///
/// Needs `seckill:admin`.
#[utoipa::path(get, path = "/v1/blocked-users", operation_id = "list_blocks", tag = "Blocks", security(("token" = [])),
    params(Paging), responses((status = 200, description = "A page of blocks", body = Page<Block>)))]
pub(super) async fn list(
    _: Admin,
    State(app): State<App>,
    Params(paging): Params<Paging>,
) -> Result<Json<Page<Block>>, Problem> {
    let blocks = app.ledger.block_page(paging.after()?.as_ref(), paging.limit.0 + 1).await?;
    Ok(Page::of(blocks.into_iter().map(|block| (block.user.clone(), block.into())), paging.limit))
}

/// Block a buyer
///
/// Needs `seckill:admin`. It replaces any earlier block.
#[utoipa::path(put, path = "/v1/blocked-users/{user_id}", operation_id = "block", tag = "Blocks", security(("token" = [])),
    params(("user_id" = String, Path, example = "mallory")), request_body = Option<BlockTerms>,
    responses((status = 200, description = "The block", body = Block)))]
pub(super) async fn block(
    _: Admin,
    State(app): State<App>,
    IdInPath(user): IdInPath<UserId>,
    JsonBody(terms): JsonBody<BlockTerms>,
) -> Result<Json<Block>, Problem> {
    let (until, reason) = (terms.until.map(|time| time.0), terms.reason.map(|line| line.0));
    Ok(Json(app.ledger.block(&user, until, reason.as_deref()).await?.into()))
}

/// Lift a block
///
/// Needs `seckill:admin`.
#[utoipa::path(delete, path = "/v1/blocked-users/{user_id}", operation_id = "unblock", tag = "Blocks",
    security(("token" = [])), params(("user_id" = String, Path, example = "mallory")),
    responses((status = 204, description = "The buyer is not blocked")))]
pub(super) async fn unblock(
    _: Admin,
    State(app): State<App>,
    IdInPath(user): IdInPath<UserId>,
) -> Result<StatusCode, Problem> {
    app.ledger.unblock(&user).await?;
    Ok(StatusCode::NO_CONTENT)
}
