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

/// A halt that is in force can only be widened to the tills, so a form that was opened before it replaces no reason.
async fn halt(Admin(staff): Admin) -> Outcome {
    let (locale, in_force) = (&staff.locale, staff.viewer.halt.as_ref());
    let key = if in_force.is_some() { "halt-tills-too" } else { "halt" };
    let question = Question { key, subject: &locale.say("sales"), back: "" };
    let mut form = Form::new(&staff, key).grave();
    let is_as_shown = form.is_as_shown("was_halted", in_force.is_some());
    let body = match in_force {
        Some(halt)
            if halt.tills || form.is_sent() && !is_as_shown && form.peek("tills").is_empty() =>
        {
            return staff.done("", locale.say("halt.already"));
        }
        Some(halt) => json!({ "reason": halt.reason, "tills": true }),
        None => {
            let reason = form.field("reason", Control::Text).required().line(1_000);
            json!({ "reason": reason, "tills": form.check("tills", false).then_some(true) })
        }
    };
    match form.send(staff.api.call(Method::PUT, "halt").json(body).send()).await? {
        Some(_) => question.done(&staff),
        None => question.ask(&staff, form),
    }
}

async fn resume(Admin(staff): Admin) -> Outcome {
    let (locale, halt) = (&staff.locale, staff.viewer.halt.as_ref());
    let question = Question { key: "resume", subject: &locale.say("sales"), back: "" };
    let mut form = Form::new(&staff, "resume");
    // After a failure the api wants the request again, also if the halt is gone by then.
    let is_as_shown =
        halt.is_none_or(|it| form.is_as_shown("halt", json!([it.since, it.reason, it.tills])));
    // seckill halts by itself when it has lost orders, and lifting that halt accepts the loss.
    let is_after_loss = halt.is_some_and(|halt| halt.by.is_none());
    if is_after_loss {
        form.field("accepts_loss", Control::Check).required().parsed::<String>();
    }
    let lift = async {
        match is_as_shown {
            true => staff.api.delete("halt").send().await,
            false => Err(Trouble::Invalid("", locale.say("resume.changed"))),
        }
    };
    match form.send(lift).await? {
        None if is_after_loss => {
            question.ask_saying(&staff, locale.say("resume.after-loss"), form.grave())
        }
        None if halt.is_some() || form.is_sent() => question.ask(&staff, form),
        _ => question.done(&staff),
    }
}
