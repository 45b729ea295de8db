//! The servers start, come back after a crash, keep to their folder, and leave nothing behind.

use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use seckill_sandbox::{Error, Postgres, Redis, Sandbox, Scratch};

#[tokio::test]
async fn slow_crashed_servers_return_on_their_ports_and_stopped_ones_are_gone() {
    let scratch = Scratch::new().unwrap();
    // As root this is a folder that the user who runs Postgres cannot enter.
    std::fs::set_permissions(scratch.path(), PermissionsExt::from_mode(0o700)).unwrap();
    let sandbox = Sandbox::start(&scratch.path().join("a name, with 空格"), Default::default())
        .await
        .unwrap();
    let Sandbox { postgres, redis, kafka, .. } = &sandbox;
    let listening = || {
        [postgres.address(), redis.address(), kafka.address()]
            .map(|at| TcpStream::connect(at).is_ok())
    };
    assert_eq!(listening(), [true; 3]);

    tokio::join!(postgres.kill(), redis.kill(), kafka.kill());
    assert_eq!(listening(), [false; 3]);
    tokio::try_join!(postgres.restart(), redis.restart(), kafka.restart()).unwrap();
    assert_eq!(listening(), [true; 3]);

    sandbox.stop().await;
    assert_eq!(listening(), [false; 3]);
}

#[tokio::test]
async fn a_folder_serves_one_start_at_a_time() {
    let scratch = Scratch::new().unwrap();
    let first = Redis::start(scratch.path(), &[]).await.unwrap();
    assert!(matches!(Redis::start(scratch.path(), &[]).await, Err(Error::InUse(_))));
    drop(first);
    Redis::start(scratch.path(), &[]).await.unwrap();
}

#[tokio::test]
async fn a_server_that_dies_by_itself_is_reported() {
    let scratch = Scratch::new().unwrap();
    let redis = Redis::start(scratch.path(), &[]).await.unwrap();
    kill(Pid::from_raw(redis.pid().unwrap().cast_signed()), Signal::SIGKILL).unwrap();
    assert!(matches!(redis.exited().await, Error::Exited { name: "Redis", .. }));
}

#[tokio::test]
async fn a_server_that_cannot_start_says_why() {
    let scratch = Scratch::new().unwrap();
    let error = Postgres::start(scratch.path(), &[("no_such_setting", "1")]).await.err().unwrap();
    assert!(
        error.to_string().contains("unrecognized configuration parameter \"no_such_setting\""),
        "{error}"
    );
}
