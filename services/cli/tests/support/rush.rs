//! Many buyers at once, and what each was told.

use std::collections::BTreeMap;
use std::ops::Range;

use futures_util::{StreamExt, stream};

use super::{Answer, Shop};

const IN_FLIGHT: usize = 128;

/// `buyer-0`, `buyer-1` and so on.
pub fn buyers(numbers: Range<usize>) -> Vec<String> {
    numbers.map(|number| format!("buyer-{number}")).collect()
}

/// Each click's buyer and answer, in the order of the answers.
#[derive(Default)]
pub struct Answers(pub Vec<(String, Answer)>);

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
        self
    }
}

impl Shop {
    /// Sends one click for each entry of `users`, spread over the running apis. A 503 is repeated.
    pub async fn rush(&self, voucher: &str, users: &[String]) -> Answers {
        self.rush_at(IN_FLIGHT, voucher, users).await
    }

    /// [`Shop::rush`] with this many requests in flight.
    pub async fn rush_at(&self, in_flight: usize, voucher: &str, users: &[String]) -> Answers {
        let apis = self.apis();
        assert!(!apis.is_empty(), "no api is running");
        let clicks = users
            .iter()
            .zip(apis.iter().cycle())
            .map(async |(user, api)| (user.clone(), api.buy(voucher, user).patiently().await));
        Answers(stream::iter(clicks).buffer_unordered(in_flight).collect().await)
    }
}
