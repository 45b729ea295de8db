//! No fault of the campaign loses anything that was told, so none may halt the shop.

use std::time::Duration;

use tokio::time::sleep;

use crate::crowd::Crowd;
use crate::support::until;

const PAUSE: Duration = Duration::from_millis(500);

impl Crowd<'_> {
    /// Runs `work`, and fails as soon as the shop halts, since `work` would then only wait in vain.
    /// Nobody lifts a halt here, so the last look also finds one that the others have missed.
    pub async fn without_a_halt<T>(&self, work: impl Future<Output = T>) -> T {
        let watch = async {
            loop {
                self.look_for_a_halt().await;
                sleep(PAUSE).await;
            }
        };
        let result = tokio::select! {
            result = work => result,
            never = watch => never,
        };
        until("an api says whether the shop is halted", async || self.look_for_a_halt().await)
            .await;
        result
    }

    /// Returns whether an answer came.
    async fn look_for_a_halt(&self) -> bool {
        let call = self.cluster.working_api(0).get("/v1/halt").by_admin();
        let answer = call.try_send().await.ok().filter(|answer| answer.status != 503);
        let Some(answer) = answer else { return false };
        let (seed, answer) = (self.cluster.seed, answer.expect(200));
        assert_eq!(answer.body["halted"], false, "seed {seed} halted the shop: {}", answer.text);
        true
    }
}
