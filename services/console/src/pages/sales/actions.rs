//! What an admin does to a sale.

use axum::{Router, routing::post};
use seckill_client::Answer;
use seckill_domain::{MAX_TOTAL, UserId, VoucherId, line::drand::Round, published::Voucher};
use serde_json::{Value, json};

use crate::{
    access::{Admin, Staff},
    api::shaped,
    locale::t,
    pages::{Question, with_form},
    trouble::Trouble,
    view::{Control, Form},
    visit::{Id, Outcome},
};

pub(super) fn routes() -> Router {
    let switch = |paused: bool, news: &'static str| {
        post(async move |Admin(staff): Admin, Id(id): Id<VoucherId>| {
            staff
                .api
                .patch(&format!("vouchers/{id}"))
                .json(json!({ "paused": paused }))
                .send()
                .await?;
            staff.done(&format!("sales/{id}"), staff.locale.say(news))
        })
    };
    Router::new()
        .route("/sales/{id}/pause", switch(true, "pause-sale.done"))
        .route("/sales/{id}/resume", switch(false, "resume-sale.done"))
        .route("/sales/{id}/restock", with_form(restock))
        .route("/sales/{id}/grant", with_form(grant))
        .route("/sales/{id}/seed", with_form(seed))
        .route("/sales/{id}/call-off", with_form(call_off))
        .route("/sales/{id}/delete", with_form(delete))
}

/// The form knows the total that it adds to, so a repeat adds nothing more.
async fn restock(Admin(staff): Admin, Id(id): Id<VoucherId>) -> Outcome {
    let (locale, path) = (&staff.locale, format!("sales/{id}"));
    let answer = staff.api.get(&format!("vouchers/{id}")).send().await?;
    let voucher: Voucher = shaped(&answer.body)?;
    let (total, mut form) = (voucher.terms.total, Form::new(&staff, "restock"));
    let units = form
        .field("units", Control::Number)
        .required()
        .whole(1..=(MAX_TOTAL - total).max(1))
        .unwrap_or_default();
    let is_as_shown = form.is_as_shown("total", total);
    // The answer to an earlier try was lost, or a colleague has had the same idea.
    if form.is_ready() && form.peek("total") == (total - units).to_string() {
        return staff.done(&path, t!(locale, "restock.already", count = units, total = total));
    }
    let add = async {
        if !is_as_shown {
            return Err(Trouble::Invalid("", t!(locale, "restock.changed", total = total)));
        }
        let call = staff
            .api
            .patch(&format!("vouchers/{id}"))
            .header("if-match", answer.etag.as_deref().unwrap_or_default());
        call.json(json!({ "total": total + units })).send().await
    };
    if let Some(added) = form.send(add).await? {
        let total = added.body["total"].as_i64().unwrap_or_default();
        return staff.done(&path, t!(locale, "restock.done", count = units, total = total));
    }
    let says = t!(locale, "restock.says", total = total, left = voucher.available);
    Question { key: "restock", subject: &voucher.terms.name, back: &path }
        .ask_saying(&staff, says, form)
}

async fn grant(Admin(staff): Admin, Id(id): Id<VoucherId>) -> Outcome {
    let (locale, voucher) = (&staff.locale, staff.api.voucher(&id).await?);
    let mut form = Form::new(&staff, "grant");
    let user = form
        .field("user_id", Control::Literal)
        .initial(staff.query.get("user"))
        .required()
        .parsed::<UserId>();
    let most = voucher.terms.max_quantity.into();
    let quantity = (most > 1)
        .then(|| form.field("quantity", Control::Number).initial(1).required().whole(1..=most));
    let reason = form.field("reason", Control::Text).required().line(1_000);
    let body = json!({ "user_id": user, "quantity": quantity.flatten(), "reason": reason });
    if let Some(order) = form.send(grant_after_dead_order(&staff, &id, body)).await? {
        let order = order.body["id"].as_str().ok_or(Trouble::Broken)?;
        return staff.done(&format!("orders/{order}"), locale.say("grant.done"));
    }
    let key = if voucher.terms.price.is_some_and(|price| price.amount == 0) {
        "grant.free"
    } else {
        "grant.says"
    };
    let says = t!(locale, key, price = locale.price(voucher.terms.price), left = voucher.available);
    Question { key: "grant", subject: &voucher.terms.name, back: &format!("sales/{id}") }
        .ask_saying(&staff, says, form)
}

/// The api wants the order that a grant replaces to be named, and its refusal says which that is.
async fn grant_after_dead_order(
    staff: &Staff,
    id: &VoucherId,
    mut body: Value,
) -> Result<Answer, Trouble> {
    let call = |body: &Value| {
        staff
            .api
            .post(&format!("vouchers/{id}/grants"))
            .header("prefer", "wait=3")
            .json(body.clone())
    };
    match call(&body).send().await {
        Err(Trouble::Refused(refusal))
            if refusal.order_status.is_some_and(|status| !status.is_live()) =>
        {
            body["replaces"] = json!(refusal.order_id);
            call(&body).send().await
        }
        other => other,
    }
}

async fn seed(Admin(staff): Admin, Id(id): Id<VoucherId>) -> Outcome {
    let (locale, voucher) = (&staff.locale, staff.api.voucher(&id).await?);
    let source = voucher.terms.seed_source.as_deref().ok_or(Trouble::NotFound)?;
    let question =
        Question { key: "seed", subject: &voucher.terms.name, back: &format!("sales/{id}") };
    let mut form = Form::new(&staff, "seed").grave();
    let (says, body) = match Round::named_by(source) {
        Some(round) => {
            let signature = form.field("signature", Control::Literal).required().line(500);
            (t!(locale, "seed.of-drand", number = round.number), json!({ "signature": signature }))
        }
        None => {
            // A slip cannot be mended afterwards, and it would make the draw look rigged.
            let seed = form.field("seed", Control::Literal).required().line(500);
            let again = form.field("seed_again", Control::Literal).required().line(500);
            if again.is_some() && again != seed {
                form.object("seed_again", locale.say("seed.differs"));
            }
            (t!(locale, "seed.says", source = source), json!({ "seed": seed }))
        }
    };
    match form.send(staff.api.post(&format!("vouchers/{id}/draw")).json(body).send()).await? {
        Some(_) => question.done(&staff),
        None => question.ask_saying(&staff, says, form),
    }
}

async fn call_off(Admin(staff): Admin, Id(id): Id<VoucherId>) -> Outcome {
    let (locale, voucher) = (&staff.locale, staff.api.voucher(&id).await?);
    let question =
        Question { key: "call-off", subject: &voucher.terms.name, back: &format!("sales/{id}") };
    let mut form = Form::new(&staff, "call-off").grave();
    let reason = form.field("reason", Control::Text).required().line(1_000);
    let call = staff.api.post(&format!("vouchers/{id}/cancel")).json(json!({ "reason": reason }));
    let sold = voucher.terms.total - voucher.available - voucher.written_off;
    match form.send(call.send()).await? {
        Some(_) => question.done(&staff),
        None => question.ask_saying(
            &staff,
            t!(locale, "call-off.says", name = question.subject, sold = sold),
            form,
        ),
    }
}

async fn delete(Admin(staff): Admin, Id(id): Id<VoucherId>) -> Outcome {
    let mut form = Form::new(&staff, "delete-voucher").grave();
    if form.send(staff.api.delete(&format!("vouchers/{id}")).send()).await?.is_some() {
        return staff.done("sales", staff.locale.say("delete-voucher.done"));
    }
    let name = staff.api.voucher(&id).await?.terms.name;
    Question { key: "delete-voucher", subject: &name, back: &format!("sales/{id}") }
        .ask(&staff, form)
}
