//! Carries out a change of an order. Each change is safe to repeat.

use std::time::Duration;

use axum::Json;
use seckill_domain::{Claim, Order, OrderChange, OrderRefusal, OrderStatus};
use seckill_ledger::{Changed, Confirmation};
use seckill_telemetry::metrics;

use crate::{App, auth::Caller, problem::Problem, request};

/// Confirms a reserved order here, in place of the consumer, if the caller is willing to wait. The
/// consumer later ignores the order's message as a repeat.
pub(super) async fn ensure_confirmed(
    app: &App,
    order: Order,
    wait: Duration,
) -> Result<Order, Problem> {
    if wait.is_zero() || order.status != OrderStatus::Reserved {
        return Ok(order);
    }
    let confirm = |trace| app.ledger.confirm_now(Claim::of(&order, trace));
    let outcome = request::in_span("INSERT orders outbox", confirm).await;
    if let Confirmation::Confirmed { waited } = outcome? {
        metrics().confirmed(&order.voucher_id, waited.as_secs_f64());
    }
    Ok(app.reads.order(order.id).await?)
}

pub(super) async fn change(
    app: &App,
    caller: &Caller,
    order: Order,
    change: OrderChange,
) -> Result<Json<Order>, Problem> {
    let ledger = app.ledger_of(caller);
    let apply = |trace| ledger.change_order(order.clone(), &change, trace);
    match request::in_span("UPDATE orders", apply).await? {
        Changed::Moved { order, released } => {
            match change {
                OrderChange::Extend { .. } => metrics().staff_action("extend"),
                _ => metrics().order_changed(&order.voucher_id, order.status),
            }
            for voucher in &released {
                crate::routes::sync(app, voucher).await;
            }
            Ok(Json(order))
        }
        Changed::AlreadyDone(order) => Ok(Json(order)),
        Changed::Refused(refusal)
            if matches!(change, OrderChange::Cancel | OrderChange::Extend { .. }) =>
        {
            Err(refusal.into())
        }
        Changed::Refused(refusal) => {
            let recorded = recorded_payment(app, order, refusal).await?;
            Err(Problem::from(refusal).with(|details| details.payment_reference = recorded))
        }
    }
}

/// The payment may have been recorded since `seen` was read. Once there, it never changes.
async fn recorded_payment(
    app: &App,
    seen: Order,
    refusal: OrderRefusal,
) -> Result<Option<String>, Problem> {
    let is_paid = matches!(
        refusal,
        OrderRefusal::Paid
            | OrderRefusal::Refunded
            | OrderRefusal::PaymentMismatch
            | OrderRefusal::PaymentUnnamed
    );
    match seen.payment_reference {
        None if is_paid => Ok(app.reads.order(seen.id).await?.payment_reference),
        recorded => Ok(recorded),
    }
}
