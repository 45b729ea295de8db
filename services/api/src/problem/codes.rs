//! The stable code of each refusal and failure, with its status and its titles.

use serde::Serialize;
use utoipa::ToSchema;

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
            pub(super) fn facts(self) -> (&'static str, u16, &'static str, &'static str) {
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
    UserBlocked "user_blocked" 403 "This account is blocked" "该账号已被限制",
    VoucherNotFound "voucher_not_found" 404 "No such voucher" "优惠券不存在",
    OrderNotFound "order_not_found" 404 "No such order" "订单不存在",
    WebhookNotFound "webhook_not_found" 404 "No such webhook" "Webhook 不存在",
    TooManyWebhooks "too_many_webhooks" 409 "There are too many webhooks" "Webhook 数量已达上限",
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
    PaymentMismatch "payment_mismatch" 409 "The payment does not match the order" "支付信息与订单不符",
    OrderRedeemed "order_redeemed" 409 "The order has been redeemed" "订单已核销",
    AlreadyRedeemed "already_redeemed" 409 "The code has already been used" "券码已使用",
    RedemptionEnded "redemption_ended" 409 "The time to redeem has ended" "已过核销期限",
    CodeNotFound "code_not_found" 404 "No such code" "券码不存在",
    VoucherHasOrders "voucher_has_orders" 409 "The voucher has orders" "优惠券已有订单",
    LimitReached "limit_reached" 409 "You have reached the limit for this offer" "已达到限购上限",
    IdentityNeeded "identity_needed" 403 "This offer needs a verified identity" "请先完成身份验证",
    NoLine "no_line" 409 "The voucher has no such waiting list or draw" "该优惠券未开放排队或抽签",
    DrawPending "draw_pending" 409 "The draw has not been made yet" "尚未开奖",
    DrawCommitted "draw_committed" 409 "The draw can no longer be changed" "抽签已锁定，不能更改",
    EntryNotFound "entry_not_found" 404 "You have not entered" "尚未报名",
    Halted "halted" 409 "The shop has halted its tills" "核销已暂停",
    WrongStore "wrong_store" 409 "The voucher is not good in this store" "本门店不可使用",
    RedemptionNotStarted "redemption_not_started" 409 "The time to redeem has not begun" "尚未到核销时间",
    VoucherCancelled "voucher_cancelled" 409 "The offer was called off" "该优惠券已作废",
    RedemptionUndone "redemption_undone" 409 "This redemption was undone" "该核销已撤销",
    RedemptionNotFound "redemption_not_found" 404 "No such redemption" "核销记录不存在",
    TillNotFound "till_not_found" 404 "No such till" "收银设备不存在",
}
