//! What every sale must end with, whatever happened on the way.

use std::collections::BTreeSet;

use super::{Answers, Shop, until};

impl Shop {
    /// Asserts that the consumer, which must be running, has read every event and set none aside.
    pub async fn expect_no_dead_letters(&self) {
        self.settle().await;
        let topic = self.topic("orders.v1");
        until("the consumer has read it all", async || topic.lag(&self.namespace).await == 0).await;
        assert_eq!(self.topic("orders.v1.dlq").read().await, []);
    }

    /// Asserts that exactly `total` buyers were told that they won, and that those very orders are confirmed,
    /// announced on Kafka, and pass the audit. It needs only the roles' own ways in, so it works under TLS too.
    pub async fn expect_sold_out(&self, voucher: &str, total: usize, answers: &Answers) {
        let winners = answers.winners();
        assert_eq!(winners.len(), total, "{:?}", answers.tally());
        let refused = answers.count("sold_out") + answers.count("already_ordered");
        assert_eq!(answers.count("accepted") + refused, answers.0.len(), "{:?}", answers.tally());

        let ids: BTreeSet<_> = winners.values().cloned().collect();
        let topic = self.topic("orders.v1");
        for kind in ["order.confirmed", "order.reserved"] {
            until(&format!("each winner's {kind} is on Kafka"), async || {
                let events = topic.read().await.into_iter();
                let events = events
                    .filter(|event| event.kind() == kind && event.json()["voucher_id"] == voucher);
                let announced: BTreeSet<_> = events.map(|event| event.key).collect();
                assert!(announced.is_subset(&ids), "{kind} for an order that no buyer was told of");
                announced == ids
            })
            .await;
        }

        let list = format!("/v1/vouchers/{voucher}/orders?limit=1000");
        let listed = self.api().get(&list).by_admin().await.expect(200).body;
        let orders = listed["items"].as_array().unwrap();
        assert_eq!(orders.len(), total);
        for order in orders {
            assert_eq!(order["status"], "confirmed");
            assert_eq!(order["id"], winners[order["user_id"].as_str().unwrap()]);
        }
        until("the voucher reads as sold out", async || {
            self.voucher(voucher).await["state"] == "sold_out"
        })
        .await;
        self.audit().await;
    }
}
