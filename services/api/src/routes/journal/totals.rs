//! The journal's totals. Types and currencies are never added together.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use jiff::{civil::Date, tz::TimeZone};
use seckill_domain::{
    Currency, StoreId, VoucherId,
    journal::MovementKind,
    spreadsheet::{as_text, cell},
};
use seckill_ledger::Grouping;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    App,
    auth::Support,
    input::{ListForm, Params},
    problem::Problem,
    routes::spreadsheet,
};

const MOST_TOTALS: usize = 10_000;
const HEADER: &str = "day,store,voucher_id,type,count,quantity,amount,currency";

with_filters! {
    struct Question {
        /// Any of `day`, `store` and `voucher`, with commas between.
        #[param(example = "day,store")]
        by: Option<String>,
        /// The zone whose days count. It is required with `day`.
        #[param(example = "Asia/Shanghai")]
        time_zone: Option<String>,
    }
}

/// The sums of the entries that match.
#[derive(Serialize, ToSchema)]
pub(super) struct Totals {
    items: Vec<Total>,
}

/// The sum of some entries of one type and one currency.
#[derive(Serialize, ToSchema)]
struct Total {
    /// Null unless the sums are by day.
    #[schema(value_type = Option<String>, format = Date, required)]
    day: Option<Date>,
    /// Null unless the sums are by store, and for entries that have none.
    #[schema(value_type = Option<String>, required)]
    store: Option<StoreId>,
    /// Null unless the sums are by voucher.
    #[schema(value_type = Option<String>, required)]
    voucher_id: Option<VoucherId>,
    #[serde(rename = "type")]
    kind: MovementKind,
    /// Entries.
    count: i64,
    /// Units.
    quantity: i64,
    /// Null for orders that have no price.
    #[schema(required)]
    amount: Option<Sum>,
}

/// A sum of money.
#[derive(Clone, Copy, Serialize, ToSchema)]
struct Sum {
    /// In the currency's minor unit.
    #[schema(value_type = i64)]
    amount: i128,
    #[schema(value_type = String, example = "CNY")]
    currency: Currency,
}

/// Sum up the journal
///
/// Needs `seckill:support`. There is a sum for each type and currency, and for each value of what `by` names, up to
/// 10,000 in all. With `Accept: text/csv`, they come as CSV, with amounts in major units.
#[utoipa::path(get, path = "/v1/journal/totals", operation_id = "journal_totals", tag = "Journal", security(("token" = [])),
    params(Question),
    responses((status = 200, description = "The sums", content((Totals = "application/json"), (String = "text/csv")))))]
pub(super) async fn read(
    _: Support,
    State(app): State<App>,
    Params(question): Params<Question>,
    form: ListForm,
) -> Result<Response, Problem> {
    let (search, by) = (question.search(), question.grouping()?);
    let totals = app.throttle.run(app.ledger.journal_totals(&search, &by, MOST_TOTALS + 1)).await?;
    let totals = totals
        .ok_or_else(|| invalid("time_zone", "Postgres does not know this zone by this name"))?;
    if totals.len() > MOST_TOTALS {
        return Err(invalid(
            "by",
            "there are more than 10,000 sums; ask for a shorter period, or group by less",
        ));
    }
    let items: Vec<Total> = totals.into_iter().map(Total::from).collect();
    Ok(match form {
        ListForm::Csv { .. } => spreadsheet::file("totals", HEADER, items.iter().map(Total::cells)),
        _ => Json(Totals { items }).into_response(),
    })
}

fn invalid(field: &str, cause: &str) -> Problem {
    Problem::invalid(StatusCode::BAD_REQUEST, field, cause)
}

impl Question {
    fn grouping(&self) -> Result<Grouping, Problem> {
        let (zone, mut grouping) =
            (self.time_zone.as_deref().map(zone).transpose()?, Grouping::default());
        let no_zone = || {
            invalid("time_zone", "sums by day need the shop's zone, such as Asia/Shanghai or UTC")
        };
        for word in self.by.iter().flat_map(|by| by.split(',')).map(str::trim) {
            match word {
                "day" => grouping.day_in = Some(zone.clone().ok_or_else(no_zone)?),
                "store" => grouping.store = true,
                "voucher" => grouping.voucher = true,
                "" => {}
                _ => {
                    return Err(invalid(
                        "by",
                        "expected any of day, store and voucher, with commas between",
                    ));
                }
            }
        }
        Ok(grouping)
    }
}

/// Postgres would read CET as an offset with no summer time, and UTC+8 as one west of Greenwich.
fn zone(text: &str) -> Result<String, Problem> {
    let name = TimeZone::get(text.trim()).ok().and_then(|zone| zone.iana_name().map(String::from));
    name.filter(|name| name.contains('/') || name == "UTC").ok_or_else(|| {
        invalid("time_zone", "expected the name of a zone, such as Asia/Shanghai or UTC")
    })
}

impl From<seckill_ledger::Total> for Total {
    fn from(total: seckill_ledger::Total) -> Self {
        let seckill_ledger::Total { day, store, voucher, kind, entries, quantity, amount } = total;
        let amount = amount.map(|(amount, currency)| Sum { amount, currency });
        Self { day, store, voucher_id: voucher, kind, count: entries, quantity, amount }
    }
}

impl Total {
    fn cells(&self) -> Vec<String> {
        vec![
            cell(self.day),
            as_text(&cell(self.store.as_ref())),
            as_text(&cell(self.voucher_id.as_ref())),
            self.kind.as_str().into(),
            self.count.to_string(),
            self.quantity.to_string(),
            cell(self.amount.map(|sum| sum.currency.in_major_units(sum.amount))),
            cell(self.amount.map(|sum| sum.currency)),
        ]
    }
}
