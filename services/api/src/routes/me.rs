//! Tells a caller what the api makes of their token.

use axum::Json;
use seckill_domain::{StoreId, UserId};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    App,
    auth::{Caller, Power},
};

const POWERS: [(Power, &str); 4] = [
    (Power::Admin, "admin"),
    (Power::Support, "support"),
    (Power::Pay, "pay"),
    (Power::Redeem, "redeem"),
];

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(read))
}

/// The holder of a token.
#[derive(Serialize, ToSchema)]
struct Me {
    #[schema(value_type = String, example = "alice")]
    user_id: UserId,
    /// Any of `admin`, `support`, `pay` and `redeem`, each for the `seckill:` scope of that name. An admin has
    /// `support` too, and a buyer has none.
    powers: Vec<&'static str>,
    /// The store at which they redeem. Null if the token names none.
    #[schema(value_type = Option<String>, required)]
    store: Option<StoreId>,
}

/// See who a token is for
///
/// It gives the user and the powers that the api reads from the token, so it also shows whether a login is set up well.
#[utoipa::path(get, path = "/v1/me", operation_id = "read_me", tag = "Users", security(("token" = [])),
    responses((status = 200, description = "The caller", body = Me)))]
async fn read(caller: Caller) -> Json<Me> {
    let powers = POWERS.into_iter().filter(|(power, _)| caller.has(*power)).map(|(_, name)| name);
    // A token that names several stores cannot redeem, and hears why when it tries.
    let store = caller.author().ok().and_then(|author| author.store);
    Json(Me { user_id: caller.account().user.clone(), powers: powers.collect(), store })
}
