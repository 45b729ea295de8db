//! Many buyers at once, and what each was told.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::{StreamExt, stream};

use super::{Answer, Shop, eventually};

const IN_FLIGHT: usize = 128;

/// `buyer-0`, `buyer-1` and so on.
pub fn buyers(numbers: Range<usize>) -> Vec<String> {
    numbers.map(|number| format!("buyer-{number}")).collect()
}

/// Each click's buyer and answer, in the order of the answers, and how many 503s came before those.
#[derive(Default)]
pub struct Answers(pub Vec<(String, Answer)>, usize);

impl Answers {
    /// How many answers there were of each [`Answer::kind`].
    pub fn tally(&self) -> BTreeMap<&str, usize> {
        let mut tally = BTreeMap::new();
        for (_, answer) in &self.0 {
            *tally.entry(answer.kind()).or_default() += 1;
        }
        tally
    }

    pub fn count(&self, kind: &str) -> usize {
        self.tally().get(kind).copied().unwrap_or(0)
    }

    /// How many requests were answered 503 and sent again.
    pub fn retried(&self) -> usize {
        self.1
    }

    /// Buyer to order id, for those who were told that they have an order. Asserts that nobody was told two ids.
    pub fn winners(&self) -> BTreeMap<String, String> {
        let mut winners = BTreeMap::new();
        for (user, answer) in &self.0 {
            let id = match answer.kind() {
                "accepted" => answer.field("id"),
                "already_ordered" => answer.field("order_id"),
                _ => continue,
            };
            assert_eq!(
                *winners.entry(user.clone()).or_insert(id.clone()),
                id,
                "{user} was told two order ids"
            );
        }
        winners
    }

    pub fn and(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self.1 += later.1;
        self
    }
}

impl Shop {
    /// Sends one click for each entry of `users`, spread over the running apis. A 503 is repeated,
    /// and counted in [`Answers::retried`].
    pub async fn rush(&self, voucher: &str, users: &[String]) -> Answers {
        self.rush_at(IN_FLIGHT, voucher, users).await
    }

    /// [`Shop::rush`] with this many requests in flight.
    pub async fn rush_at(&self, in_flight: usize, voucher: &str, users: &[String]) -> Answers {
        let apis = self.apis();
        assert!(!apis.is_empty(), "no api is running");
        let retried = AtomicUsize::new(0);
        let clicks = users.iter().zip(apis.iter().cycle()).map(async |(user, api)| {
            let answer = eventually("an answer other than 503 comes", async || {
                let answer = api.buy(voucher, user).await;
                retried.fetch_add(usize::from(answer.status == 503), Ordering::Relaxed);
                Some(answer).filter(|answer| answer.status != 503)
            });
            (user.clone(), answer.await)
        });
        let answers = stream::iter(clicks).buffer_unordered(in_flight).collect().await;
        let answers = Answers(answers, retried.into_inner());
        if answers.retried() > 0 {
            eprintln!("the rush on {voucher} retried {} answers of 503", answers.retried());
        }
        answers
    }
}
