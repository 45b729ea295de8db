//! What support and admins do to an order.

use axum::Router;
use jiff::{SignedDuration, Timestamp};
use seckill_client::Answer;
use seckill_domain::{MAX_QUANTITY, OrderId, published::Order, redemption::RedemptionId};
use serde_json::json;

use super::unused;
use crate::{
    access::Staff,
    locale::t,
    pages::{OWN_REFERENCE, Question, customers, with_form},
    trouble::Trouble,
    view::{Action, Control, Form, Secret, Text},
    visit::{Id, Outcome},
};

const USUAL_EXTENSION: SignedDuration = SignedDuration::from_mins(30);

pub(super) fn routes() -> Router {
    Router::new()
        .route("/orders/{id}/extend", with_form(extend))
        .route("/orders/{id}/pay", with_form(pay))
        .route("/orders/{id}/cancel", with_form(cancel))
        .route("/orders/{id}/refund", with_form(refund))
        .route("/orders/{id}/code", with_form(read_code))
        .route("/orders/{id}/new-code", with_form(replace_code))
        .route("/orders/{id}/undo", with_form(undo))
}

/// An order, and how the pages name it.
struct Subject {
    order: Order,
    name: String,
    path: String,
}

impl Subject {
    async fn read(staff: &Staff, id: OrderId) -> Result<Self, Trouble> {
        let (locale, order) = (&staff.locale, staff.api.order(id).await?);
        let voucher = staff.api.voucher(&order.voucher_id).await?.terms.name;
        let customer = customers::name(locale, &order.user_id);
        let name =
            t!(locale, "order-of", count = order.quantity, name = voucher, customer = customer);
        Ok(Self { order, name, path: format!("orders/{id}") })
    }

    fn question<'a>(&'a self, key: &'a str) -> Question<'a> {
        Question { key, subject: &self.name, back: &self.path }
    }
}

async fn extend(staff: Staff, Id(id): Id<OrderId>) -> Outcome {
    let (locale, subject) = (&staff.locale, Subject::read(&staff, id).await?);
    let present = subject.order.pay_by.unwrap_or_else(Timestamp::now);
    let usual = Timestamp::from_second(
        (present.max(Timestamp::now()) + USUAL_EXTENSION).as_second() / 60 * 60,
    );
    let mut form = Form::new(&staff, "extend");
    let pay_by = form.field("pay_by", Control::Time).initial_time(usual.ok()).required().moment();
    if pay_by.is_some_and(|at| at < present) {
        form.object("pay_by", t!(locale, "extend.too-early", time = locale.time(present)));
    }
    match (
        form.send(staff.api.patch(&subject.path).json(json!({ "pay_by": pay_by })).send()).await?,
        pay_by,
    ) {
        (Some(_), Some(at)) => {
            staff.done(&subject.path, t!(locale, "extend.done", time = locale.time(at)))
        }
        _ => subject.question("extend").ask_saying(
            &staff,
            t!(locale, "extend.says", time = locale.time(present)),
            form,
        ),
    }
}

async fn pay(staff: Staff, Id(id): Id<OrderId>) -> Outcome {
    if !staff.viewer.may("pay") {
        return Err(Trouble::Forbidden);
    }
    let (locale, subject) = (&staff.locale, Subject::read(&staff, id).await?);
    let mut form = Form::new(&staff, "pay");
    let reference = form.field("payment_reference", Control::Literal).required().line(255);
    let call =
        staff.api.post(&format!("orders/{id}/pay")).json(json!({ "payment_reference": reference }));
    let says = t!(locale, "pay.says", amount = locale.price(subject.order.total_price));
    match form.send(call.send()).await? {
        Some(_) => subject.question("pay").done(&staff),
        None => subject.question("pay").ask_saying(&staff, says, form),
    }
}

async fn cancel(staff: Staff, Id(id): Id<OrderId>) -> Outcome {
    let (locale, subject) = (&staff.locale, Subject::read(&staff, id).await?);
    let mut form = Form::new(&staff, "cancel").grave();
    let says = t!(locale, "cancel.says", count = unused(&subject.order));
    match form.send(staff.api.post(&format!("orders/{id}/cancel")).send()).await? {
        Some(_) => subject.question("cancel").done(&staff),
        None => subject.question("cancel").ask_saying(&staff, says, form),
    }
}

/// It always names its quantity, so the money is what the page said, also if a unit is used meanwhile.
async fn refund(staff: Staff, Id(id): Id<OrderId>) -> Outcome {
    if !staff.is_admin() && !staff.viewer.may("pay") {
        return Err(Trouble::Forbidden);
    }
    let (locale, subject) = (&staff.locale, Subject::read(&staff, id).await?);
    let (order, left) = (&subject.order, unused(&subject.order));
    let worth = |count: i32| locale.price(order.price.map(|price| price.times(count)));
    let choice = |count: i32| {
        (count.to_string(), t!(locale, "refund.choice", count = count, amount = worth(count)))
    };

    let mut form = Form::new(&staff, "refund").grave();
    let quantity = form.field("quantity", Control::Select((1..=left).map(choice).collect()));
    let quantity =
        quantity.initial(left).required().whole(1..=MAX_QUANTITY).unwrap_or_default() as i32;
    let reason = form.field("reason", Control::Text).line(1_000);
    let reference = form.field("reference", Control::Literal).line(255);
    let body = json!({
        "quantity": quantity,
        "reason": reason,
        "reference": reference.unwrap_or_else(|| format!("{OWN_REFERENCE}{}", form.id())),
        "restock": form.check("restock", true),
        "payment_reference": order.payment_reference,
    });
    let payment = order.payment_reference.as_deref().unwrap_or_default();
    let (call, is_own_reference) =
        (staff.api.post(&format!("orders/{id}/refund")), form.peek("reference").is_empty());
    let refund = async {
        call.json(body).send().await.map_err(|trouble| match trouble {
            // The answer to an earlier try was lost, and the form has been changed since.
            Trouble::Refused(it)
                if is_own_reference && it.field.as_deref() == Some("reference") =>
            {
                Trouble::Invalid("", locale.say("refund.already"))
            }
            other => other,
        })
    };
    if form.send(refund).await?.is_some() {
        let done = t!(
            locale,
            "refund.done",
            count = quantity,
            amount = worth(quantity),
            payment = payment
        );
        return staff.done(&subject.path, done);
    }
    subject.question("refund").ask_saying(
        &staff,
        t!(locale, "refund.says", left = left, payment = payment),
        form,
    )
}

/// The api notes each reading in the order's history, so it takes a form.
async fn read_code(staff: Staff, Id(id): Id<OrderId>) -> Outcome {
    let subject = Subject::read(&staff, id).await?;
    let mut form = Form::new(&staff, "code");
    match form.send(staff.api.get(&format!("orders/{id}/code")).send()).await? {
        Some(answer) => show_code(&staff, &subject, "the-code", &answer),
        None => subject.question("code").ask(&staff, form),
    }
}

async fn replace_code(staff: Staff, Id(id): Id<OrderId>) -> Outcome {
    let subject = Subject::read(&staff, id).await?;
    let mut form = Form::new(&staff, "new-code").grave();
    let is_as_shown = form.is_as_shown("version", subject.order.version);
    // Each call makes another code, which would end the one that the customer has just been given.
    let replace = async {
        match is_as_shown {
            true => staff.api.post(&format!("orders/{id}/code/replace")).send().await,
            false => Err(Trouble::Invalid("", staff.locale.say("new-code.changed"))),
        }
    };
    match form.send(replace).await? {
        Some(answer) => show_code(&staff, &subject, "the-new-code", &answer),
        None => subject.question("new-code").ask(&staff, form),
    }
}

fn show_code(staff: &Staff, subject: &Subject, key: &str, answer: &Answer) -> Outcome {
    let (locale, code) = (&staff.locale, answer.body["code"].as_str().ok_or(Trouble::Broken)?);
    let page = subject.question(key).page(staff).add(Text(locale.say("the-code.says")));
    let page = page.add(Secret::new(code).with_qr_code(locale.say("the-code.picture"), code));
    Ok(page.add(Action::main(locale.say("finish"), &subject.path)).show(staff))
}

async fn undo(staff: Staff, Id(id): Id<OrderId>) -> Outcome {
    let redemption = staff.query.get("redemption").parse::<RedemptionId>().ok();
    let redemption = redemption.filter(|it| it.order == id).ok_or(Trouble::NotFound)?;
    let subject = Subject::read(&staff, id).await?;
    let mut form = Form::new(&staff, "undo");
    let reason = form.field("reason", Control::Text).line(1_000);
    let call =
        staff.api.post(&format!("redemptions/{redemption}/undo")).json(json!({ "reason": reason }));
    match form.send(call.send()).await? {
        Some(_) => subject.question("undo").done(&staff),
        None => subject.question("undo").ask(&staff, form),
    }
}
