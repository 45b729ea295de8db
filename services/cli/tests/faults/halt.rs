//! No fault of the campaign loses anything that was told, so only an admin may halt the shop.

use std::time::Duration;

use tokio::time::sleep;

use crate::crowd::Crowd;

const PAUSE: Duration = Duration::from_millis(500);

impl Crowd<'_> {
    /// Runs `work`, and fails as soon as the shop halts by itself, since `work` would then only wait in vain.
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
        // The admin may have lifted one between two looks.
        let unasked =
            self.cluster.shop.count("halts WHERE actor IS NULL OR until = 'infinity'").await;
        assert_eq!(unasked, 0, "seed {} halted the shop", self.cluster.seed);
        result
    }

    async fn look_for_a_halt(&self) {
        let call = self.cluster.working_api(0).get("/v1/halt").by_admin();
        let answer = call.try_send().await.ok().filter(|answer| answer.status != 503);
        let Some(answer) = answer else { return };
        let (seed, answer) = (self.cluster.seed, answer.expect(200));
        let is_asked_for = answer.body["halted"] == false || answer.body["by"].is_string();
        assert!(is_asked_for, "seed {seed} halted the shop: {}", answer.text);
    }
}
