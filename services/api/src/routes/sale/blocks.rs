//! The block list. A block stops a user's new purchases at once and their powers within 2 s. It
//! leaves their orders alone.

use axum::{Json, extract::State, http::StatusCode};
use jiff::Timestamp;
use seckill_domain::{Stops, UserId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    App,
    auth::{Admin, require},
    input::{IdInPath, JsonBody, Line, NoBody, Params, Time},
    problem::{Code, Problem},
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
    /// Without it, both. Give it where a customer and a member of staff have the same id.
    stops: Option<Stops>,
}

/// A user who may not buy, or has lost their powers.
#[derive(Serialize, ToSchema)]
pub(crate) struct Block {
    #[schema(value_type = String)]
    user_id: UserId,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    reason: Option<String>,
    /// Absent if the block stops both.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    stops: Option<Stops>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

impl From<seckill_ledger::Block> for Block {
    fn from(block: seckill_ledger::Block) -> Self {
        let seckill_ledger::Block { user, until, reason, stops, created_at } = block;
        Self { user_id: user, until, reason, stops, created_at }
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

/// Block a user
///
/// Needs `seckill:admin`. The user can no longer buy, and within 2 s loses any powers of staff or of a
/// till. Nobody can block themselves. It replaces any earlier block.
#[utoipa::path(put, path = "/v1/blocked-users/{user_id}", operation_id = "block", tag = "Blocks", security(("token" = [])),
    params(("user_id" = String, Path, example = "mallory")), request_body = Option<BlockTerms>,
    responses(
        (status = 200, description = "The block", body = Block),
        (status = 409, description = "`user_blocked`: `stops` would lift a part of the block in force")))]
pub(super) async fn block(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(user): IdInPath<UserId>,
    JsonBody(terms): JsonBody<BlockTerms>,
) -> Result<Json<Block>, Problem> {
    let own_id = &admin.account().user;
    let is_oneself = if terms.stops == Some(Stops::Buying) {
        admin.as_customer() == Some(&user)
    } else {
        *own_id == user
    };
    require(!is_oneself, "nobody can block themselves")?;
    app.blocks.check_afresh(own_id).await?;
    let (until, reason) = (terms.until.map(|time| time.0), terms.reason.map(|line| line.0));
    let block = app.edits.block(&user, until, reason.as_deref(), terms.stops).await?;
    app.blocks.forget(&user);
    let refusal = || {
        let problem = Code::UserBlocked.because("this would lift a part of the block in force; leave `stops` out, or lift that block first");
        problem.with_status(StatusCode::CONFLICT)
    };
    Ok(Json(block.ok_or_else(refusal)?.into()))
}

/// Lift a block
///
/// Needs `seckill:admin`.
#[utoipa::path(delete, path = "/v1/blocked-users/{user_id}", operation_id = "unblock", tag = "Blocks",
    security(("token" = [])), params(("user_id" = String, Path, example = "mallory")),
    responses((status = 204, description = "The user is not blocked")))]
pub(super) async fn unblock(
    Admin(admin): Admin,
    State(app): State<App>,
    IdInPath(user): IdInPath<UserId>,
    _: NoBody,
) -> Result<StatusCode, Problem> {
    // Otherwise an admin could lift their own block before this api has heard of it.
    app.blocks.check_afresh(&admin.account().user).await?;
    app.edits.unblock(&user).await?;
    Ok(StatusCode::NO_CONTENT)
}
