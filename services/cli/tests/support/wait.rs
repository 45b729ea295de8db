//! Polling with a deadline.

use std::time::Duration;

/// Generous, because the tests must pass on a small machine that is busy with other things.
pub const PATIENCE: Duration = Duration::from_secs(90);
/// The pauses double, so a short wait ends soon and a long one leaves the processor to other tests.
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Polls `check` until it is true. `what` completes the sentence "waited until ...".
pub async fn until(what: &str, mut check: impl AsyncFnMut() -> bool) {
    eventually(what, async || check().await.then_some(())).await;
}

/// Polls `check` until it has a value.
pub async fn eventually<T>(what: &str, check: impl AsyncFnMut() -> Option<T>) -> T {
    within(PATIENCE, what, check).await
}

/// [`eventually`], with a deadline of its own.
pub async fn within<T>(
    limit: Duration,
    what: &str,
    mut check: impl AsyncFnMut() -> Option<T>,
) -> T {
    let poll = async {
        let mut pause = FIRST_PAUSE;
        loop {
            if let Some(value) = check().await {
                return value;
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    };
    tokio::time::timeout(limit, poll)
        .await
        .unwrap_or_else(|_| panic!("waited {limit:?} until {what}, in vain"))
}
