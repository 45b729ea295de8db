//! Every refusal and failure, as RFC 9457 `application/problem+json` with a stable code.

mod codes;
mod of_orders;
mod of_vouchers;

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use seckill_domain::{OrderId, OrderStatus, Refusal, line::LineKind};
use seckill_telemetry::{chain, trace_id};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use self::codes::Code;
use crate::request;

pub(crate) const CONTENT_TYPE: &str = "application/problem+json";

/// A refusal or a failure.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub(crate) struct Problem {
    /// `urn:seckill:problem:` and the code.
    r#type: &'static str,
    /// For people: English, or Chinese by `Accept-Language`.
    title: &'static str,
    status: u16,
    pub(crate) code: Code,
    // Boxed, because most problems have none and every handler's result has room for a problem.
    #[serde(flatten)]
    #[schema(inline, value_type = Details)]
    details: Option<Box<Details>>,
}

#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub(crate) struct Details {
    /// The cause, for developers.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub detail: Option<String>,
    /// With `invalid_request`: the field, parameter or header at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub field: Option<String>,
    /// With `already_ordered`: the buyer's latest order. With `limit_reached`: their live order in the
    /// group, unless it is another account that is in the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = "uuid", nullable = false)]
    pub order_id: Option<OrderId>,
    /// With `already_ordered`: where that order stands. Absent only if Postgres could not be asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub order_status: Option<OrderStatus>,
    /// With `not_started`: when the sale opens.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub starts_at: Option<Timestamp>,
    /// With `not_enough_left`: the units that are left on sale. For a refund or a redemption, the order's
    /// units that are neither used nor refunded.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub available: Option<i64>,
    /// With a refused payment or refund: the payment that the order has, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub payment_reference: Option<String>,
    /// With `already_redeemed`: when the code was used.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub redeemed_at: Option<Timestamp>,
    /// With `redemption_not_started`: the first moment for redemption.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub redeem_from: Option<Timestamp>,
    /// With a refused purchase or entry: the line that the voucher has, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub line: Option<LineKind>,
}

impl Code {
    pub(crate) fn because(self, detail: impl ToString) -> Problem {
        Problem::from(self).with(|details| details.detail = Some(detail.to_string()))
    }
}

impl Problem {
    pub(crate) fn with(mut self, fill: impl FnOnce(&mut Details)) -> Self {
        fill(self.details.get_or_insert_default());
        self
    }

    pub(crate) fn invalid(status: StatusCode, field: &str, cause: impl ToString) -> Self {
        let problem = Code::InvalidRequest.because(cause).with_status(status);
        problem.with(|details| details.field = Some(field.into()))
    }

    pub(crate) fn with_status(self, status: StatusCode) -> Self {
        Self { status: status.as_u16(), ..self }
    }

    /// For a field of the body whose value cannot be used.
    pub(crate) fn unprocessable(field: &str, cause: impl ToString) -> Self {
        Self::invalid(StatusCode::UNPROCESSABLE_ENTITY, field, cause)
    }

    /// Tells a buyer who is refused that there is a line to enter.
    pub(crate) fn with_line(self, line: LineKind) -> Self {
        if line == LineKind::Off { self } else { self.with(|details| details.line = Some(line)) }
    }

    pub(crate) fn into_details(self) -> Details {
        *self.details.unwrap_or_default()
    }
}

impl From<Code> for Problem {
    fn from(code: Code) -> Self {
        let (r#type, status, title, _) = code.facts();
        Self { r#type, title, status, code, details: None }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::TooMany { max_quantity } => Self::unprocessable(
                "quantity",
                format!("the voucher's max_quantity is {max_quantity}"),
            ),
            Refusal::NoLine => Code::NoLine.into(),
            Refusal::DrawPending => Code::DrawPending.into(),
            Refusal::Ended => Code::Ended.into(),
            Refusal::NotStarted { starts_at } => {
                Self::from(Code::NotStarted).with(|details| details.starts_at = Some(starts_at))
            }
            Refusal::Paused => Code::Paused.into(),
            Refusal::MembersOnly => Code::MembersOnly.into(),
            Refusal::SoldOut => Code::SoldOut.into(),
            Refusal::NotEnoughLeft { available } => {
                Self::from(Code::NotEnoughLeft).with(|details| details.available = Some(available))
            }
        }
    }
}

impl From<&seckill_ledger::Error> for Code {
    fn from(error: &seckill_ledger::Error) -> Self {
        match error {
            seckill_ledger::Error::OutcomeUnknown(_) => Self::OutcomeUnknown,
            error if error.is_transient() => Self::Busy,
            _ => Self::Internal,
        }
    }
}

impl From<seckill_ledger::Error> for Problem {
    fn from(error: seckill_ledger::Error) -> Self {
        let (code, trace) = (Code::from(&error), request::trace());
        let (error, trace_id) = (chain(&error), trace_id(&trace));
        // The probe of Postgres reports an outage once, for all the requests that it fails.
        match code {
            Code::Busy => tracing::debug!(error, trace_id, "a request was shed"),
            _ => tracing::error!(error, trace_id, "a request failed"),
        }
        code.into()
    }
}

impl IntoResponse for Problem {
    fn into_response(mut self) -> Response {
        if request::wants_chinese() {
            self.title = self.code.facts().3;
        }
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        if status == StatusCode::NOT_FOUND && self.code != Code::RouteNotFound {
            request::note_absence();
        }
        let mut body = Vec::with_capacity(256);
        serde_json::to_writer(&mut body, &self).expect("a problem holds only text and numbers");
        let mut response = Response::new(body.into());
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(CONTENT_TYPE));
        match self.code {
            Code::Unauthenticated => {
                headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            // The rate limit allows at least one request a second, so a wait of one second is
            // enough.
            Code::RateLimited | Code::Busy | Code::OutcomeUnknown => {
                headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"))
            }
            _ => None,
        };
        response
    }
}
