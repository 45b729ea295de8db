//! Every refusal and failure, as RFC 9457 `application/problem+json` with a stable code.

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use seckill_domain::{OrderId, OrderRefusal, OrderStatus, Refusal, line::LineKind};
use seckill_telemetry::{chain, trace_id};
use serde::Serialize;
use utoipa::ToSchema;

use crate::request;

pub(crate) const CONTENT_TYPE: &str = "application/problem+json";

macro_rules! codes {
    ($($code:ident $name:literal $status:literal $english:literal $chinese:literal,)*) => {
        /// What went wrong. Programs should branch on this, and expect new codes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
        #[serde(rename_all = "snake_case")]
        #[expect(clippy::enum_variant_names, reason = "the variants are named as the codes are")]
        pub(crate) enum Code { $($code),* }

        impl Code {
            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$code => $name),* }
            }

            /// The `type`, the usual status, and the titles in English and Chinese.
            fn facts(self) -> (&'static str, u16, &'static str, &'static str) {
                match self {
                    $(Self::$code => (concat!("urn:seckill:problem:", $name), $status, $english, $chinese)),*
                }
            }
        }
    };
}

codes! {
    SoldOut "sold_out" 409 "Sold out" "库存不足",
    AlreadyOrdered "already_ordered" 409 "You have already ordered this voucher" "不能重复购买",
    NotStarted "not_started" 409 "The sale has not started" "秒杀尚未开始",
    Ended "ended" 409 "The sale has ended" "秒杀已经结束",
    Paused "paused" 409 "The sale is paused" "秒杀已暂停",
    NotConfirmedYet "not_confirmed_yet" 409 "The order is not confirmed yet" "订单尚未确认",
    OrderExpired "order_expired" 409 "The order has expired" "订单已过期",
    OrderCancelled "order_cancelled" 409 "The order was cancelled" "订单已取消",
    OrderPaid "order_paid" 409 "The order is already paid" "订单已支付",
    OrderNotPaid "order_not_paid" 409 "The order is not paid" "订单尚未支付",
    OrderRefunded "order_refunded" 409 "The order was refunded" "订单已退款",
    VoucherExists "voucher_exists" 409 "A voucher with this id exists" "优惠券已存在",
    TotalBelowSold "total_below_sold" 409 "The total is below the units sold" "总量不能低于已售数量",
    Unauthenticated "unauthenticated" 401 "A valid token is required" "请先登录",
    Forbidden "forbidden" 403 "You may not do this" "没有权限",
    UserBlocked "user_blocked" 403 "You may not buy" "该用户已被限制购买",
    VoucherNotFound "voucher_not_found" 404 "No such voucher" "优惠券不存在",
    OrderNotFound "order_not_found" 404 "No such order" "订单不存在",
    InvalidRequest "invalid_request" 400 "The request is not valid" "请求无效",
    RouteNotFound "route_not_found" 404 "No such route" "接口不存在",
    MethodNotAllowed "method_not_allowed" 405 "The route does not take this method" "不支持该请求方法",
    EditConflict "edit_conflict" 412 "The voucher was edited meanwhile" "优惠券已被他人修改",
    Internal "internal" 500 "Something went wrong on our side" "服务器内部错误",
    RateLimited "rate_limited" 429 "Too many requests" "请求过于频繁",
    Busy "busy" 503 "Too busy; nothing was changed" "系统繁忙，请稍后重试",
    OutcomeUnknown "outcome_unknown" 503 "The outcome is unknown; repeat the request" "结果未知，请重试以确认",
    NotEnoughLeft "not_enough_left" 409 "Fewer units are left than you asked for" "剩余数量不足",
    MembersOnly "members_only" 403 "The sale is for members only" "仅限会员购买",
    PaymentMismatch "payment_mismatch" 409 "The order was paid with another payment" "支付单号与订单不符",
    OrderRedeemed "order_redeemed" 409 "The order has been redeemed" "订单已核销",
    AlreadyRedeemed "already_redeemed" 409 "The code has already been used" "券码已使用",
    RedemptionEnded "redemption_ended" 409 "The time to redeem has ended" "已过核销期限",
    CodeNotFound "code_not_found" 404 "No such code" "券码不存在",
    VoucherHasOrders "voucher_has_orders" 409 "The voucher has orders" "优惠券已有订单",
    UpgradeInProgress "upgrade_in_progress" 409 "This is off until the upgrade is finished" "升级尚未完成，暂不可用",
    NoLine "no_line" 409 "The voucher has no such line" "该优惠券未开放排队或抽签",
    DrawPending "draw_pending" 409 "The draw has not been made yet" "尚未开奖",
    DrawCommitted "draw_committed" 409 "The draw can no longer be changed" "抽签已锁定，不能更改",
    EntryNotFound "entry_not_found" 404 "You have not entered" "尚未报名",
}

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
    /// With `already_ordered`: the buyer's latest order.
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
    /// With `not_enough_left`: the units that are left.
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
        let problem =
            Code::InvalidRequest.because(cause).with(|details| details.field = Some(field.into()));
        Self { status: status.as_u16(), ..problem }
    }

    /// For a field of the body whose value cannot be used.
    pub(crate) fn unprocessable(field: &str, cause: impl ToString) -> Self {
        Self::invalid(StatusCode::UNPROCESSABLE_ENTITY, field, cause)
    }

    pub(crate) fn not_enough_left(available: i64) -> Self {
        Self::from(Code::NotEnoughLeft).with(|details| details.available = Some(available))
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
            Refusal::NotEnoughLeft { available } => Self::not_enough_left(available),
        }
    }
}

impl From<OrderRefusal> for Problem {
    fn from(refusal: OrderRefusal) -> Self {
        Self::from(match refusal {
            OrderRefusal::NotConfirmedYet => Code::NotConfirmedYet,
            OrderRefusal::NotPaid => Code::OrderNotPaid,
            OrderRefusal::Paid => Code::OrderPaid,
            OrderRefusal::Cancelled => Code::OrderCancelled,
            OrderRefusal::Expired => Code::OrderExpired,
            OrderRefusal::Refunded => Code::OrderRefunded,
            OrderRefusal::Redeemed => Code::OrderRedeemed,
            OrderRefusal::PaymentMismatch => Code::PaymentMismatch,
            OrderRefusal::Free => {
                return Code::OrderPaid.because("the order is free, and needs no payment");
            }
            OrderRefusal::LessTime => {
                return Self::unprocessable(
                    "pay_by",
                    "the order already has more time to pay than that",
                );
            }
        })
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
            // The rate limit is a whole number a second, so one second always frees a place.
            Code::RateLimited | Code::Busy | Code::OutcomeUnknown => {
                headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"))
            }
            _ => None,
        };
        response
    }
}
