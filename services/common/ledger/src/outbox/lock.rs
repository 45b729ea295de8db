//! The relay's transaction. It sees a row for each event, whether or not they are stored as a bundle.

use std::{
    collections::HashSet,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use jiff::Timestamp;
use seckill_domain::{Event, EventKind, TraceContext};
use seckill_schema::queries;
use tokio_postgres::Row;
use uuid::Uuid;

use super::{SHARDS, bundle};
use crate::{
    Error, Ledger,
    barrier::Unproven,
    rows,
    tx::{Params, Tx, TxSettings},
};

/// An event as the relay reads it.
#[derive(Debug)]
pub struct OutboxRow {
    pub id: i64,
    pub key: String,
    pub parked: bool,
    /// `None` if this build knows no topic for the row's type.
    pub event: Option<Event>,
}

/// Some shards of the outbox, which no other relay reads until this is committed or dropped.
pub struct OutboxLock {
    ledger: Ledger,
    tx: Tx,
    shards: Vec<i32>,
    /// The ids in each bundle that was read, and has been neither deleted nor unpacked.
    bundles: Mutex<Vec<Range<i64>>>,
}

impl Ledger {
    /// Takes the first `most` of the `wanted` shards that no other relay has.
    pub async fn lock_outbox(&self, wanted: &[i32], most: usize) -> Result<OutboxLock, Error> {
        let tx = self.begin_with_reads(TxSettings::RELAY).await?;
        let locked = tx.query(queries::OUTBOX_LOCK_SHARDS, &[&wanted, &(most as i64)]).await?;
        Ok(OutboxLock {
            shards: rows::each(&locked, |row| rows::get(row, "shard"))?,
            ledger: self.clone(),
            tx,
            bundles: Mutex::default(),
        })
    }
}

impl OutboxLock {
    pub fn shards(&self) -> &[i32] {
        &self.shards
    }

    pub fn has_all_shards(&self) -> bool {
        self.shards.len() == SHARDS as usize
    }

    /// The oldest events with `after < id <= up_to`, once they would survive a fail-over. The last
    /// bundle may take their number past `limit`.
    pub async fn page(
        &self,
        after: i64,
        up_to: i64,
        limit: usize,
    ) -> Result<Vec<OutboxRow>, Error> {
        let (mut events, mut after) = (Vec::new(), after);
        loop {
            let params: Params = &[&self.shards, &after, &up_to, &((limit - events.len()) as i64)];
            let found = Unproven::read(&self.tx, queries::OUTBOX_PAGE, params).await?;
            // Bundles may have events of other relays' shards. From the first one on, the page is then
            // unpacked and read again.
            let mut shared = Vec::new();
            for row in &found.prove(&self.ledger).await? {
                match bundle::ids(row)? {
                    Some(ids) if !self.has_all_shards() => shared.push(ids.start),
                    Some(ids) => {
                        events.extend(bundle::read(row, ids.clone())?);
                        self.bundles().push(ids);
                    }
                    None if shared.is_empty() => events.push(OutboxRow::read(row)?),
                    None => {}
                }
            }
            let Some(first) = shared.first() else { return Ok(events) };
            after = first - 1;
            // A transaction of its own, so that the other relays need not wait for this one's page.
            let tx = self.ledger.on_spare_connection().begin(TxSettings::RELAY).await?;
            bundle::unpack(&tx, &shared).await?;
            tx.commit().await?;
        }
    }

    /// Unpacks every bundle of the page that has other events too.
    pub async fn delete(&self, ids: &[i64]) -> Result<(), Error> {
        let mut ids: HashSet<i64> = ids.iter().copied().collect();
        let (whole, partial): (Vec<_>, Vec<_>) =
            self.bundles().drain(..).partition(|bundle| bundle.clone().all(|id| ids.contains(&id)));
        bundle::unpack(&self.tx, &first_ids(&partial)).await?;
        for id in whole.into_iter().flat_map(|bundle| bundle.skip(1)) {
            ids.remove(&id);
        }
        self.tx.execute(queries::OUTBOX_DELETE, &[&Vec::from_iter(ids)]).await.map(drop)
    }

    pub async fn park(&self, id: i64, reason: &str) -> Result<(), Error> {
        let bundles = std::mem::take(&mut *self.bundles());
        bundle::unpack(&self.tx, &first_ids(&bundles)).await?;
        self.tx.execute(queries::OUTBOX_SET_PARKED, &[&&[id][..], &reason]).await.map(drop)
    }

    pub async fn commit(self) -> Result<(), Error> {
        self.tx.commit().await
    }

    fn bundles(&self) -> MutexGuard<'_, Vec<Range<i64>>> {
        self.bundles.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn first_ids(bundles: &[Range<i64>]) -> Vec<i64> {
    bundles.iter().map(|bundle| bundle.start).collect()
}

impl OutboxRow {
    pub(super) fn new(
        id: i64,
        event_id: Uuid,
        type_name: &str,
        key: &str,
        payload: &str,
        time: Timestamp,
        trace: TraceContext,
    ) -> Self {
        let event = EventKind::of_stored(type_name).map(|kind| Event {
            id: event_id,
            kind,
            unknown_type: matches!(kind, EventKind::Unknown(_)).then(|| type_name.to_owned()),
            key: key.to_owned(),
            payload: payload.to_owned(),
            time,
            trace,
            staff: None,
        });
        Self { id, key: key.to_owned(), parked: false, event }
    }

    fn read(row: &Row) -> Result<Self, Error> {
        let Self { id, key, event, .. } = Self::new(
            rows::get(row, "id")?,
            rows::get(row, "event_id")?,
            rows::get(row, "type")?,
            rows::get(row, "key")?,
            rows::get(row, "payload")?,
            rows::get(row, "occurred_at")?,
            TraceContext {
                parent: rows::get(row, "traceparent")?,
                state: rows::get(row, "tracestate")?,
            },
        );
        let (staff, parked) = (rows::id_or_null(row, "staff")?, rows::get(row, "parked")?);
        Ok(Self { id, key, parked, event: event.map(|event| Event { staff, ..event }) })
    }
}
