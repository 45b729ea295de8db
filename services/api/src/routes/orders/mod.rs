//! The routes of orders: reading them, their changes, their history, their codes, and their buyer's record and erasure.

mod change;
mod code;
mod erasure;
mod export;
mod history;
mod lists;
mod payment;
mod read;
mod redemption;
mod unpaid;
mod user;

use utoipa_axum::{router::OpenApiRouter, routes};

use crate::App;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(lists::search))
        .routes(routes!(lists::of_voucher))
        .routes(routes!(read::read, unpaid::extend))
        .routes(routes!(unpaid::cancel))
        .routes(routes!(payment::pay))
        .routes(routes!(payment::refund))
        .routes(routes!(history::read))
        .routes(routes!(code::read))
        .routes(routes!(code::replace))
        .routes(routes!(code::look_up))
        .routes(routes!(redemption::redeem))
        .routes(routes!(redemption::undo))
        .routes(routes!(user::read))
        .routes(routes!(erasure::erase))
}
