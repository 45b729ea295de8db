//! The OpenAPI 3.1 document: what the handlers say of themselves, and what holds for all of them.

use serde_json::{Value, json};
use utoipa::OpenApi;

use crate::{problem, routes};

const GROWING_ENUMS: &[&str] = &[
    "Code",
    "EntryStatus",
    "LineKind",
    "MovementKind",
    "OrderStatus",
    "Source",
    "VoucherState",
    "WebhookState",
];

#[derive(OpenApi)]
#[openapi(
    info(
        title = "seckill",
        description = "Sells a limited stock of vouchers to a crowd. It never oversells, and never takes a win back."
    ),
    components(schemas(problem::Problem, seckill_domain::history::HistoryEntry, seckill_domain::journal::MovementKind)),
    tags(
        (name = "Vouchers", description = "What is on sale"),
        (name = "Orders", description = "Buying, and the life of an order"),
        (name = "Line", description = "Waiting lists and draws"),
        (name = "Redemption", description = "Codes, and using them at the till"),
        (name = "Tills", description = "Devices that redeem codes with a key of their own"),
        (name = "Journal", description = "The money and the goods that have moved"),
        (name = "Blocks", description = "Users who may not buy, or have lost their powers"),
        (name = "Webhooks", description = "Telling the shop's back end of every change"),
        (name = "Halt", description = "Stopping the whole shop"),
        (name = "Users", description = "Personal data")
    )
)]
struct Frame;

/// The document, as it is served and as it is kept in `schema/openapi.json`.
pub fn openapi_json() -> String {
    let mut document = json!(Frame::openapi().merge_from(routes::described().into_openapi()));
    document["components"]["securitySchemes"]["token"] = json!({
        "type": "http",
        "scheme": "bearer",
        "bearerFormat": "JWT",
        "description": "`sub` is the user id. The scopes, a string or an array, may list `seckill:admin`, `seckill:support`, `seckill:pay`, `seckill:redeem`, `seckill:store:ID` and `seckill:delegate`. They are in the claims that the operator names, or else in `scope` if the shared secret signed the token. A paired till sends its key in place of a JWT."
    });
    suit_generated_clients(&mut document["components"]["schemas"]);
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    paths
        .filter_map(Value::as_object_mut)
        .flatten()
        .for_each(|(method, operation)| add_common_parts(operation, method != "get"));
    document["paths"]["/healthz"]["get"] = json!({
        "operationId": "healthz",
        "summary": "Check that the process is alive",
        "responses": { "200": { "description": "It is", "content": { "text/plain": { "schema": { "type": "string" } } } } }
    });
    format!("{document:#}\n")
}

/// Gives each page the named type of its items, and opens the enums that a release may add values to.
fn suit_generated_clients(schemas: &mut Value) {
    // A struct that is flattened into another is no concern of theirs.
    for name in ["Problem", "Voucher"] {
        let schema = &mut schemas[name];
        if let Some(Value::Array(parts)) = schema.as_object_mut().and_then(|it| it.remove("allOf"))
        {
            let fields = parts.iter().filter_map(|part| part["properties"].as_object().cloned());
            let required = parts.iter().filter_map(|part| part["required"].as_array().cloned());
            schema["properties"] = Value::Object(fields.flatten().collect());
            schema["required"] = required.flatten().collect();
            schema["type"] = "object".into();
            // A default says how a stored value is read, and nothing about an answer.
            for field in
                schema["properties"].as_object_mut().into_iter().flat_map(|it| it.values_mut())
            {
                field.as_object_mut().map(|field| field.remove("default"));
            }
        }
    }
    for (name, schema) in schemas.as_object_mut().into_iter().flatten() {
        if let Some(item) = name.strip_prefix("Page_") {
            schema["title"] = format!("{item}Page").into();
            schema["properties"]["items"]["items"] =
                json!({ "$ref": format!("#/components/schemas/{item}") });
        }
        if GROWING_ENUMS.contains(&name.as_str())
            && let Some(values) = schema.as_object_mut().and_then(|schema| schema.remove("enum"))
        {
            schema["examples"] = values.clone();
            schema["x-extensible-enum"] = values;
        }
    }
}

fn add_common_parts(operation: &mut Value, changes: bool) {
    let needs_token = operation
        .get("security")
        .and_then(Value::as_array)
        .is_some_and(|ways| !ways.contains(&json!({})));
    let has_body = operation.get("requestBody").is_some();
    let parameters = operation.get("parameters").and_then(Value::as_array);
    let waits = parameters.into_iter().flatten().any(|parameter| parameter["name"] == "Prefer");
    let common = [
        (true, "400", "`invalid_request`: a parameter, a header or the JSON cannot be read"),
        (needs_token, "401", "`unauthenticated`"),
        (
            needs_token,
            "403",
            "`forbidden`, or `user_blocked` if a block has taken the caller's powers",
        ),
        (true, "413", "`invalid_request`: the body is larger than 64 KiB"),
        (has_body, "415", "`invalid_request`: the body is not `application/json`"),
        (changes, "422", "`invalid_request`: a field is missing, unknown or out of range"),
        (needs_token, "429", "`rate_limited`"),
        (true, "500", "`internal`"),
        (
            true,
            "503",
            "`busy`: nothing was changed. `outcome_unknown`: repeat the request to find out",
        ),
    ];
    let Some(responses) = operation["responses"].as_object_mut() else { return };
    for (_, status, description) in common.into_iter().filter(|(applies, ..)| *applies) {
        responses.entry(status).or_insert_with(|| json!({ "description": description }));
    }
    for (_, response) in responses.iter_mut().filter(|(status, _)| waits && status.starts_with('2'))
    {
        response["headers"]["Preference-Applied"] = json!({
            "description": "`wait=N`, if `Prefer` asked for a wait: the most seconds that were granted",
            "schema": { "type": "string" }
        });
    }
    for (status, response) in responses.iter_mut().filter(|(status, _)| status.as_str() >= "400") {
        response["content"] = json!({ problem::CONTENT_TYPE: { "schema": { "$ref": "#/components/schemas/Problem" } } });
        if status == "429" || status == "503" {
            response["headers"]["Retry-After"] =
                json!({ "description": "Seconds", "schema": { "type": "integer" } });
        }
    }
    if let Some(parameters) =
        operation.get_mut("parameters").and_then(Value::as_array_mut).filter(|_| needs_token)
    {
        parameters.push(json!({
            "name": "Seckill-User",
            "in": "header",
            "description": "With the scope `seckill:delegate`: the buyer to act as, in percent-encoded UTF-8",
            "schema": { "type": "string" }
        }));
    }
}
