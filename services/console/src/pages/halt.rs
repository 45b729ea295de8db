//! Halting the shop, and lifting the halt.

use axum::Router;
use reqwest::Method;
use serde_json::json;

use super::{Question, with_form};
use crate::{
    access::Admin,
    trouble::Trouble,
    view::{Control, Form},
    visit::Outcome,
};

pub(super) fn routes() -> Router {
    Router::new().route("/halt", with_form(halt)).route("/resume", with_form(resume))
}

async fn halt(Admin(staff): Admin) -> Outcome {
    let question = Question { key: "halt", subject: &staff.locale.say("sales"), back: "" };
    let mut form = Form::new(&staff, "halt").grave();
    let reason = form.field("reason", Control::Text).required().line(1_000);
    // An empty box must not start the tills that someone else has halted meanwhile.
    let tills = form.check("tills", false).then_some(true);
    let call =
        staff.api.call(Method::PUT, "halt").json(json!({ "reason": reason, "tills": tills }));
    match form.send(call.send()).await? {
        Some(_) => question.done(&staff),
        None => question.ask(&staff, form),
    }
}

async fn resume(Admin(staff): Admin) -> Outcome {
    let locale = &staff.locale;
    let question = Question { key: "resume", subject: &locale.say("sales"), back: "" };
    let Some(halt) = &staff.viewer.halt else { return question.done(&staff) };
    let mut form = Form::new(&staff, "resume");
    let this_halt = json!([halt.since, halt.reason, halt.tills]).to_string();
    let is_same = staff.posted().is_some_and(|typed| typed.get("halt") == this_halt);
    form.keep("halt", &this_halt);
    // seckill halts by itself when it has lost orders, and lifting that halt accepts the loss.
    let is_after_loss = halt.by.is_none();
    if is_after_loss {
        form.field("accepts_loss", Control::Check).required().parsed::<String>();
    }
    let lift = async {
        match is_same {
            true => staff.api.delete("halt").send().await,
            false => Err(Trouble::Invalid("", locale.say("resume.changed"))),
        }
    };
    match form.send(lift).await? {
        Some(_) => question.done(&staff),
        None if is_after_loss => {
            question.ask_saying(&staff, locale.say("resume.after-loss"), form.grave())
        }
        None => question.ask(&staff, form),
    }
}
