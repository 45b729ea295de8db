//! Carries out a change of an order, with what may have to come before and after it.

use std::time::Duration;

use axum::Json;
use seckill_domain::{
    ChangeRequest, Claim, EventKind, Order, OrderChange, OrderRefusal, OrderStatus, Outcome,
};
use seckill_telemetry::metrics;

use crate::{
    App,
    auth::Caller,
    problem::{Code, Problem},
    request,
};

/// Confirms a reserved order here if the caller is willing to wait, and says whether it did.
pub(super) async fn confirm(
    app: &App,
    caller: &Caller,
    order: &Order,
    wait: Duration,
) -> Result<bool, Code> {
    let is_wanted = !wait.is_zero() && order.status == OrderStatus::Reserved;
    if is_wanted {
        app.changes.confirm(caller, Claim::of(order, request::trace())).await?;
    }
    Ok(is_wanted)
}

/// The order after the change, or after the earlier request that this one repeats.
pub(super) async fn change(
    app: &App,
    caller: &Caller,
    request: ChangeRequest,
    wait: Duration,
) -> Result<Json<Order>, Problem> {
    let mut outcome = apply(app, caller, request.clone()).await?;
    if outcome.result == Err(OrderRefusal::NotConfirmedYet)
        && confirm(app, caller, &outcome.order, wait).await?
    {
        outcome = apply(app, caller, request.clone()).await?;
    }
    let Outcome { mut order, result: Err(mut refusal), .. } = outcome else {
        return Ok(Json(outcome.order));
    };
    // The answer must be true: an order that is refused as over, because its voucher is, has ended.
    if order.status.is_live() && matches!(refusal, OrderRefusal::Expired | OrderRefusal::Cancelled)
    {
        let end = ChangeRequest::of(&order, OrderChange::End, request.author);
        order = match apply(app, caller, end).await {
            Ok(ended) if !ended.order.status.is_live() => ended.order,
            // The refused payment is in the journal by now, and `busy` would say that nothing was changed.
            Ok(_) | Err(Code::Busy) if matches!(request.change, OrderChange::Pay(_)) => {
                return Err(Code::OutcomeUnknown.into());
            }
            Ok(_) => return Err(Code::Busy.into()),
            Err(code) => return Err(code.into()),
        };
        // It may have ended in another way meanwhile, such as by its own time to pay.
        refusal = OrderRefusal::of_status(order.status);
    }
    let problem = Problem::from(refusal);
    match (&request.change, refusal) {
        (_, OrderRefusal::OwnPayment | OrderRefusal::NotConfirmedYet) => return Err(problem),
        (OrderChange::Pay(payment), _)
            if order.payment_reference.as_ref() != Some(&payment.reference) =>
        {
            metrics().refused_payment(&order.voucher_id, problem.code.name());
        }
        (OrderChange::Pay(_) | OrderChange::Refund(_), _) => {}
        _ => return Err(problem),
    }
    Err(problem.with(|details| details.payment_reference = order.payment_reference))
}

async fn apply(app: &App, caller: &Caller, request: ChangeRequest) -> Result<Outcome, Code> {
    let is_extension = matches!(request.change, OrderChange::Extend { .. });
    let outcome = app.changes.apply(caller, request).await?;
    match outcome.result {
        Ok(Some(EventKind::OrderUpdated)) => {
            metrics().staff_action(if is_extension { "extend" } else { "replace_code" })
        }
        Ok(Some(EventKind::OrderPartlyRefunded)) => metrics().staff_action("partial_refund"),
        Ok(Some(_)) => metrics().order_changed(&outcome.order.voucher_id, outcome.order.status),
        Ok(None) | Err(_) => {}
    }
    Ok(outcome)
}
