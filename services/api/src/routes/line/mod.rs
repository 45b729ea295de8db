//! The routes of waiting lists and draws.

mod draw;
mod entries;
mod list;

use utoipa_axum::{router::OpenApiRouter, routes};

use crate::App;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(entries::enter, list::list))
        .routes(routes!(entries::read, entries::leave))
        .routes(routes!(draw::read, draw::make))
}
