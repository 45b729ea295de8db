//! The pages. One that has a form takes GET to show it and POST to carry it out, and no GET changes anything.

pub(crate) mod assets;
mod books;
mod customers;
mod download;
mod draw;
mod halt;
mod journal;
mod orders;
mod preferences;
mod sales;
mod search;
mod sign_in;
mod till;
mod tills;
mod webhooks;

use axum::{
    Router,
    handler::Handler,
    routing::{MethodRouter, get},
};

pub(crate) use self::draw::Rankings;
use crate::{
    locale::t,
    trouble::Trouble,
    view::{Form, Page, Text},
    visit::{Outcome, Visit},
};

/// The start of each reference that the console gives to a refund or a redemption.
const OWN_REFERENCE: &str = "console-";
/// The rows of a list on one page.
const PAGE_SIZE: &str = "25";

pub(crate) fn routes() -> Router {
    let parts = [
        assets::routes(),
        books::routes(),
        customers::routes(),
        draw::routes(),
        halt::routes(),
        journal::routes(),
        orders::routes(),
        preferences::routes(),
        sales::routes(),
        search::routes(),
        sign_in::routes(),
        till::routes(),
        tills::routes(),
        webhooks::routes(),
    ];
    let routes = parts.into_iter().fold(Router::new(), Router::merge);
    // Reloading a page that a form has given asks for the form's target.
    routes.fallback(async || Trouble::NotFound).method_not_allowed_fallback(async |visit: Visit| {
        visit.go_to(visit.here.rsplit_once('/').map_or("", |(above, _)| above))
    })
}

fn with_form<H: Handler<T, ()>, T: 'static>(handler: H) -> MethodRouter {
    get(handler.clone()).post(handler)
}

/// A page that says what an action will do, and asks for it to be confirmed.
struct Question<'a> {
    /// The message of the title. Its attribute `says` is the explanation.
    key: &'a str,
    /// What it is about, and the page of that.
    subject: &'a str,
    back: &'a str,
}

impl Question<'_> {
    fn page(&self, visit: &Visit) -> Page {
        Page::new(visit.locale.say(self.key)).narrow().back(self.subject, self.back)
    }

    fn ask(&self, visit: &Visit, form: Form) -> Outcome {
        let says = t!(visit.locale, &format!("{}.says", self.key), name = self.subject);
        self.ask_saying(visit, says, form)
    }

    fn ask_saying(&self, visit: &Visit, says: String, form: Form) -> Outcome {
        Ok(self.page(visit).add(Text(says)).form(form.cancel_to(self.back)).show(visit))
    }

    /// Goes back, and says what the attribute `done` does.
    fn done(&self, visit: &Visit) -> Outcome {
        visit.done(self.back, t!(visit.locale, &format!("{}.done", self.key), name = self.subject))
    }
}
