//! The routes of a sale: its voucher, buying, grants, blocks and the halt.

mod blocks;
mod buy;
mod grant;
mod halt;
mod outcome;
mod vouchers;

use utoipa_axum::{router::OpenApiRouter, routes};

pub(super) use blocks::Block;
pub(super) use buy::attempt;
pub(super) use outcome::refusal;
pub(crate) use vouchers::StatsReader;
pub use vouchers::check_new_voucher;

use crate::App;

pub(super) fn routes() -> OpenApiRouter<App> {
    vouchers::routes()
        .routes(routes!(buy::buy))
        .routes(routes!(grant::grant))
        .routes(routes!(blocks::list))
        .routes(routes!(blocks::block, blocks::unblock))
        .routes(routes!(halt::read, halt::halt, halt::resume))
}
