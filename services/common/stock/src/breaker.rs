//! The circuit breaker around Redis.
//!
//! A failed call drops the connection, and a new one is made in the background. Until then every
//! call fails at once, so buyers do not each wait for a timeout when Redis is dead. The redis
//! crate's own connection manager is not used, because it stays connected to a server that has
//! stopped answering or is no longer the primary.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::Duration,
};

use redis::{ErrorKind, RedisResult};
use tokio::time::Instant;

use crate::{
    Error,
    connect::{Connection, Target},
};

const RETRY_PAUSE: Duration = Duration::from_millis(250);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// With Sentinel or a cluster, the library gives up on a slow node after this time or more. Its error does
/// not always say that it was a timeout, but a refusal comes sooner.
const SLOW_TRY: Duration = Duration::from_millis(500);

pub(crate) struct Breaker {
    target: Target,
    state: Mutex<Result<Arc<Connection>, Arc<Error>>>,
}

impl Breaker {
    pub(crate) async fn start(target: Target) -> Arc<Self> {
        let state = connect(&target).await;
        let down = state.is_err();
        let breaker = Arc::new(Self { target, state: Mutex::new(state) });
        if down {
            tokio::spawn(reconnect(Arc::downgrade(&breaker)));
        }
        breaker
    }

    pub(crate) async fn call<T, F: Future<Output = RedisResult<T>>>(
        self: &Arc<Self>,
        operation: &'static str,
        work: impl FnOnce(Connection) -> F,
    ) -> Result<T, Error> {
        let used = self.state().clone().map_err(Error::Bypassed)?;
        let error = match tokio::time::timeout(self.target.timeout, work((*used).clone())).await {
            Ok(Ok(reply)) => return Ok(reply),
            // One voucher's damaged key is no reason to bypass Redis for the others.
            Ok(Err(source)) if is_about_the_data(&source) => {
                return Err(Error::Failed { operation, source });
            }
            Ok(Err(source)) => Error::Failed { operation, source },
            Err(_) => Error::Silent { operation },
        };
        let mut state = self.state();
        // A late failure of an older connection says nothing about the present one.
        if state.as_ref().is_ok_and(|current| Arc::ptr_eq(current, &used)) {
            *state = Err(Arc::new(error.clone()));
            tokio::spawn(reconnect(Arc::downgrade(self)));
        }
        Err(error)
    }

    fn state(&self) -> MutexGuard<'_, Result<Arc<Connection>, Arc<Error>>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_about_the_data(error: &redis::RedisError) -> bool {
    matches!(error.kind(), ErrorKind::Parse | ErrorKind::UnexpectedReturnType)
        || error.code() == Some("WRONGTYPE")
}

async fn reconnect(breaker: Weak<Breaker>) {
    loop {
        tokio::time::sleep(RETRY_PAUSE).await;
        let Some(breaker) = breaker.upgrade() else { return };
        let state = connect(&breaker.target).await;
        let up = state.is_ok();
        *breaker.state() = state;
        if up {
            return;
        }
    }
}

async fn connect(target: &Target) -> Result<Arc<Connection>, Arc<Error>> {
    let operation = "connect";
    let attempt = async || {
        let mut connection = target.connect().await?;
        redis::cmd("PING").exec_async(&mut connection).await?;
        Ok(Arc::new(connection))
    };
    let (deadline, mut error) = (Instant::now() + CONNECT_TIMEOUT, Error::Silent { operation });
    loop {
        let began = Instant::now();
        match tokio::time::timeout_at(deadline, attempt()).await {
            Ok(Ok(connection)) => return Ok(connection),
            Ok(Err(source)) => error = Error::Failed { operation, source },
            Err(_) => break,
        }
        if began.elapsed() < SLOW_TRY {
            break;
        }
    }
    Err(Arc::new(error))
}
