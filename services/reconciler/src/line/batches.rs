//! Lets small lines and draws share a transaction, without letting one of them hold up the others.

use futures_util::future::BoxFuture;
use seckill_domain::VoucherId;
use seckill_ledger::Error;

/// Bounds how many gates one transaction keeps locked.
const MOST_VOUCHERS: usize = 100;

/// One voucher's share of the work.
#[derive(Clone)]
pub(super) struct Task<T> {
    pub voucher: VoucherId,
    pub size: i64,
    pub input: T,
}

/// Keeps the order. A task that is larger than `most_size` gets a batch to itself.
pub(super) fn pack<T>(tasks: Vec<Task<T>>, most_size: i64) -> Vec<Vec<Task<T>>> {
    let (mut batches, mut size) = (Vec::<Vec<_>>::new(), 0);
    for task in tasks {
        size += task.size;
        match batches.last_mut().filter(|last| size <= most_size && last.len() < MOST_VOUCHERS) {
            Some(last) => last.push(task),
            None => {
                size = task.size;
                batches.push(vec![task]);
            }
        }
    }
    batches
}

/// Does the work of a batch, and goes on without the vouchers that are locked or whose rows are damaged.
/// Returns the results of the others, and the last error.
pub(super) async fn run<'a, T: Clone, R>(
    batch: Vec<Task<T>>,
    work: impl Fn(Vec<Task<T>>) -> BoxFuture<'a, Result<Vec<R>, Error>>,
) -> (Vec<R>, Option<Error>) {
    let (mut pending, mut results, mut failure) = (vec![batch], Vec::new(), None);
    while let Some(mut batch) = pending.pop() {
        match work(batch.clone()).await {
            Ok(done) => results.extend(done),
            Err(Error::Locked(stuck)) => {
                batch.retain(|task| !stuck.contains(&task.voucher));
                pending.extend((!batch.is_empty()).then_some(batch));
                failure = Some(Error::Locked(stuck));
            }
            Err(error) if !error.is_transient() && batch.len() > 1 => {
                let half = batch.split_off(batch.len() / 2);
                pending.extend([half, batch]);
            }
            Err(error) => failure = Some(error),
        }
    }
    (results, failure)
}
