//! The reader of the log may go away, as when a log shipper crashes.

use crate::support::Shop;

#[tokio::test]
async fn a_role_whose_log_pipe_has_closed_stops_on_sigterm() {
    let shop = Shop::migrated().await;
    // grep leaves at the first line, which closes the pipe.
    let script = r#"
        mkfifo log
        seckill relay 2> log &
        trap 'kill -KILL $! 2> /dev/null || true' EXIT
        grep -m 1 listening log
        kill -TERM $!
        while [ $SECONDS -lt 60 ] && kill -0 $! 2> /dev/null; do sleep 0.1; done
        if kill -0 $! 2> /dev/null; then echo "it still runs"; exit 1; fi
        wait $!
    "#;
    shop.shell(script).await.expect_code(0);
}
