//! The faults that the pair of Postgres servers exists to stage really happen.

use std::time::Duration;

use seckill_sandbox::{PostgresPair, Scratch};
use tokio::time::timeout;

const LONG_ENOUGH_TO_ANSWER: Duration = Duration::from_secs(2);

#[tokio::test]
async fn slow_a_commit_waits_for_the_standby_and_one_that_never_reached_it_is_lost() {
    let scratch = Scratch::new().unwrap();
    let pair = PostgresPair::start(scratch.path()).await.unwrap();
    pair.primary().sql("CREATE TABLE notes AS SELECT 'kept' AS note").await.unwrap();

    // Twice, so that each node is once rebuilt from the other.
    for _ in 0..2 {
        pair.cut_replication().await.unwrap();
        let interrupt = async {
            let cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep' \
                 AND backend_type = 'client backend'";
            while pair.primary().sql(cancel).await.unwrap().is_empty() {}
        };
        let insert = pair.primary().sql("INSERT INTO notes VALUES ('lost')");
        let both = timeout(Duration::from_secs(90), async { tokio::join!(insert, interrupt) });
        both.await.expect("the commit did not wait").0.unwrap();
        assert_eq!(pair.primary().sql("TABLE notes").await.unwrap(), "kept\nlost");

        pair.crash_primary().await;
        pair.promote().await.unwrap();
        assert_eq!(pair.primary().sql("TABLE notes").await.unwrap(), "kept");
        pair.rebuild_standby().await.unwrap();
    }
}

#[tokio::test]
async fn slow_a_frozen_server_answers_nobody_until_it_is_thawed() {
    let scratch = Scratch::new().unwrap();
    let pair = PostgresPair::start(scratch.path()).await.unwrap();

    let frozen = pair.standby().freeze().unwrap();
    assert!(timeout(LONG_ENOUGH_TO_ANSWER, pair.standby().sql("SELECT 1")).await.is_err());
    // The process that receives from the primary was there before the freeze.
    let mut write = Box::pin(pair.primary().sql("CREATE TABLE notes ()"));
    assert!(timeout(LONG_ENOUGH_TO_ANSWER, &mut write).await.is_err());

    drop(frozen);
    write.await.unwrap();
}
