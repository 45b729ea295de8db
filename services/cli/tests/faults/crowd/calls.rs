//! Single calls about orders. Each notes its answer in the history.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpStream, time::sleep};

use super::{Crowd, PROBE, Win};
use crate::history::{
    Change, Click, Errand, Heard, Request, Said, Told, Way, Wish, Word, person_of,
};
use crate::support::{Answer, Api, Call, SECRET, sign};

const MORE_TIME: SignedDuration = SignedDuration::from_secs(3);

/// It has its person's mail address, which a second account writes in another way.
fn buyer_token(user: &str) -> String {
    let email = format!("{}@shop.example", person_of(user));
    let email = if user.ends_with("~1") { format!(" {}", email.to_uppercase()) } else { email };
    sign(
        &json!({ "sub": user, "email": email, "exp": Timestamp::now().as_second() + 3600 }),
        SECRET,
    )
}

impl Crowd<'_> {
    /// Buys one unit, with no body.
    pub async fn click(&self, api: &Api, voucher: &str, user: &str) -> Told {
        self.order(api, voucher, user, &Wish::ONE).await
    }

    /// Sends a purchase or a grant.
    pub(super) async fn order(&self, api: &Api, voucher: &str, user: &str, wish: &Wish) -> Told {
        let mut body = json!({ "quantity": wish.quantity, "replaces": wish.replaces });
        let sent = Timestamp::now();
        let answer = if wish.is_grant {
            (body["user_id"], body["reason"]) = (user.into(), "Goodwill".into());
            let grant = api.post(&format!("/v1/vouchers/{voucher}/grants")).by_admin();
            self.run_errand("grant", grant.json(&body)).await
        } else {
            let buy =
                api.post(&format!("/v1/vouchers/{voucher}/orders")).bearer(&buyer_token(user));
            let buy = if *wish == Wish::ONE { buy } else { buy.json(&body) };
            buy.try_send().await.ok()
        };
        let (told, said) = answer
            .map_or((Told::Nothing, Said::default()), |it| (Told::by(&it), Said::by(&it.body)));
        let (voucher, user, wish) = (voucher.into(), user.into(), wish.clone());
        let click = Click {
            voucher,
            user,
            wish,
            sent,
            answered: Timestamp::now(),
            told: told.clone(),
            said,
        };
        self.history.borrow_mut().clicks.push(click);
        told
    }

    /// Sends a purchase, hangs up after `patience`, and then asks again or not.
    pub async fn hang_up(&self, side: usize, patience: Duration, asks_again: bool) {
        let (api, user, sent) = (self.cluster.working_api(side), self.new_name(), Timestamp::now());
        let voucher =
            self.stalls[side].borrow().offer.clone().map_or(PROBE.into(), |it| it.voucher);
        let request = format!(
            "POST /v1/vouchers/{voucher}/orders HTTP/1.1\r\nAuthorization: Bearer {}\r\n\r\n",
            buyer_token(&user)
        );
        // Another fault may take the api at any moment.
        if let Ok(mut stream) = TcpStream::connect(api.address).await
            && stream.write_all(request.as_bytes()).await.is_ok()
        {
            sleep(patience).await;
        }
        self.history.borrow_mut().clicks.push(Click {
            voucher: voucher.clone(),
            user: user.clone(),
            wish: Wish::ONE,
            sent,
            answered: Timestamp::now(),
            told: Told::HungUp,
            said: Said::default(),
        });
        if asks_again {
            self.click(&api, &voucher, &user).await;
        }
    }

    /// What is said of the order, unless a fault is in the way. The order must have been told before.
    pub async fn read(&self, api: &Api, order: &str) -> Option<Said> {
        let answer = self.ask("read", api.get(&format!("/v1/orders/{order}")).by_admin()).await?;
        self.hear(Word::of(Way::Read, &answer.body));
        Some(Said::by(&answer.body))
    }

    /// The id of the user's latest order, if their list shows one. It is for a user who buys only one voucher.
    pub async fn list(&self, api: &Api, user: &str) -> Option<String> {
        self.find("list", api.get("/v1/orders").by(user)).await
    }

    /// Looks for the order by its payment, as the support desk would.
    pub(super) async fn search(&self, api: &Api, win: &Win) {
        let search = api.get(&format!("/v1/orders?payment_reference={}", win.order));
        self.find("search", search.by_admin()).await;
    }

    async fn find(&self, route: &'static str, call: Call) -> Option<String> {
        let answer = self.ask(route, call).await?;
        let orders = answer.body["items"].as_array().unwrap();
        orders.iter().for_each(|order| self.hear(Word::of(Way::List, order)));
        orders.last().and_then(|order| order["id"].as_str()).map(Into::into)
    }

    pub(super) async fn read_history(&self, api: &Api, win: &Win) {
        let history = api.get(&format!("/v1/orders/{}/history", win.order)).by_admin();
        let Some(answer) = self.ask("history", history).await else { return };
        for entry in answer.body["items"].as_array().unwrap() {
            self.hear_of(Way::History, win, Said::status(entry["type"].as_str().unwrap()));
        }
    }

    pub(super) async fn cancel(&self, api: &Api, win: &Win) {
        self.step("cancel", win, api.step(&win.order, "cancel").by(&win.user)).await;
    }

    /// Gives more time to an order that has a time to pay.
    pub(super) async fn extend(&self, api: &Api, win: &Win) {
        let Some(pay_by) = self.read(api, &win.order).await.and_then(|it| it.pay_by) else {
            return;
        };
        let patch = api.patch(&format!("/v1/orders/{}", win.order)).by_admin();
        self.step("extend", win, patch.json(&json!({ "pay_by": pay_by + MORE_TIME }))).await;
    }

    async fn step(&self, route: &'static str, win: &Win, call: Call) {
        let Some(answer) = self.ask(route, call).await else { return };
        if answer.status == 200 {
            self.hear(Word::of(Way::Step, &answer.body));
        }
        self.hear_refusal(win, &answer);
    }

    /// As `ask`, for a change that the checker compares with what is stored.
    pub(super) async fn request(
        &self,
        route: &'static str,
        win: &Win,
        change: Change,
        call: Call,
    ) -> Option<Answer> {
        let (sent, answer) = (Timestamp::now(), self.run_errand(route, call).await);
        let heard = Heard::by(answer.as_ref());
        let request = Request { change, sent, answered: Timestamp::now(), heard };
        self.history.borrow_mut().requests.entry(win.order.clone()).or_default().push(request);
        answer.filter(is_decided).inspect(|answer| self.hear_refusal(win, answer))
    }

    /// Notes what the answer says of the order, if it is a refusal.
    pub(super) fn hear_refusal(&self, win: &Win, answer: &Answer) {
        let said = match answer.kind().trim_start_matches("order_") {
            change @ ("paid" | "cancelled" | "expired" | "refunded" | "redeemed") => change,
            "payment_mismatch" if answer.body["payment_reference"].is_string() => "paid",
            _ => return,
        };
        self.hear_of(Way::Refusal, win, Said::status(said));
    }

    /// The answer, if it is a success or a refusal.
    pub(super) async fn ask(&self, route: &'static str, call: Call) -> Option<Answer> {
        self.run_errand(route, call).await.filter(is_decided)
    }

    /// Only 503 and silence are a fault's doing. Any other failure is noted as a wrong answer.
    pub(super) async fn run_errand(&self, route: &'static str, call: Call) -> Option<Answer> {
        let (sent, answer) = (Timestamp::now(), call.try_send().await.ok());
        let served = answer.as_ref().filter(|answer| answer.status != 503);
        let errand =
            Errand { route, sent, answered: Timestamp::now(), is_served: served.is_some() };
        self.history.borrow_mut().errands.push(errand);
        // The checker knows whether the code had been replaced.
        let is_old_code = |answer: &Answer| (route, answer.kind()) == ("redeem", "code_not_found");
        if let Some(wrong) = served.filter(|answer| !is_decided(answer) && !is_old_code(answer)) {
            self.note_wrong(wrong);
        }
        answer
    }

    pub(super) fn note_wrong(&self, answer: &Answer) {
        let wrong = format!("at {}: {}", Timestamp::now(), answer.text);
        self.history.borrow_mut().wrong_answers.push(wrong);
    }

    pub(super) fn hear(&self, word: Word) {
        self.history.borrow_mut().words.push(word);
    }

    pub(super) fn hear_of(&self, way: Way, win: &Win, said: Said) {
        let [order, voucher, user] = [&win.order, &win.voucher, &win.user].map(String::clone);
        self.hear(Word { way, order, voucher, user, said, heard: Some(Timestamp::now()) });
    }
}

fn is_decided(answer: &Answer) -> bool {
    matches!(answer.status, 200..=202 | 409)
}
