//! A bundle is one row with all the events of a transaction. It costs Postgres a fraction of a row for each.
//!
//! A bundle is only ever read or deleted whole. For anything else it is unpacked first: it becomes a row
//! for each event, under ids that were kept free, so that every event keeps its place in the order.

use std::ops::Range;

use jiff::Timestamp;
use seckill_domain::TraceContext;
use seckill_schema::queries;
use tokio_postgres::Row;
use uuid::Uuid;

use super::{OutboxRow, SHARDS};
use crate::{Error, rows, tx::Tx};

/// The step of the outbox's sequence.
pub(super) const MOST_EVENTS: usize = 1_024;
/// Fewer events are hardly cheaper as a bundle.
pub(super) const FEWEST_EVENTS: usize = 4;

/// The ids of a row's events, if the row is a bundle.
pub(super) fn ids(row: &Row) -> Result<Option<Range<i64>>, Error> {
    let (id, events): (i64, i32) = (rows::get(row, "id")?, rows::get(row, "events")?);
    Ok((events > 1).then_some(id..id + i64::from(events)))
}

/// The rows that a bundle would be unpacked into.
pub(super) fn read(row: &Row, ids: Range<i64>) -> Result<impl Iterator<Item = OutboxRow>, Error> {
    let texts = |name| rows::get::<Vec<&str>>(row, name);
    let (types, keys, payloads, parents) =
        (texts("types")?, texts("keys")?, texts("payloads")?, texts("traceparents")?);
    let event_ids: Vec<Uuid> = rows::get(row, "event_ids")?;
    let times: Vec<Timestamp> = rows::get(row, "times")?;
    let states: Vec<Option<&str>> = rows::get(row, "tracestates")?;
    Ok(ids.enumerate().map(move |(at, id)| {
        let trace = TraceContext { parent: parents[at].into(), state: states[at].map(Into::into) };
        OutboxRow::new(id, event_ids[at], types[at], keys[at], payloads[at], times[at], trace)
    }))
}

/// Ids that are not those of a bundle are ignored.
pub(super) async fn unpack(tx: &Tx, ids: &[i64]) -> Result<(), Error> {
    if !ids.is_empty() {
        tx.execute(queries::OUTBOX_UNPACK, &[&ids, &SHARDS]).await?;
    }
    Ok(())
}

/// Gives each waiting event of these keys a row of its own, so that it can be changed.
pub(crate) async fn unpack_keys(tx: &Tx, keys: &[String]) -> Result<(), Error> {
    let found = tx.query(queries::OUTBOX_BUNDLES_OF_KEYS, &[&keys]).await?;
    unpack(tx, &rows::each::<_, Vec<i64>>(&found, |row| rows::get(row, "id"))?).await
}
