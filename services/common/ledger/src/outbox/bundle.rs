//! A row holds the events that a transaction appends together. One with several is called a bundle.
//!
//! A bundle is only ever read or deleted whole. For anything else it is unpacked first: it becomes a row
//! for each event, under ids that were kept free, so that every event keeps its place in the order.

use seckill_schema::queries;

use super::SHARDS;
use crate::{Error, postgres::tx::Tx};

/// The step of the outbox's sequence.
pub(super) const MOST_EVENTS: usize = 1_024;

/// Ids that are not those of a bundle are ignored.
pub(super) async fn unpack(tx: &Tx, ids: &[i64]) -> Result<(), Error> {
    if !ids.is_empty() {
        tx.execute(queries::OUTBOX_UNPACK, &[&ids, &SHARDS]).await?;
    }
    Ok(())
}
