//! The outbox: events are appended with the change that they tell of, and deleted once Kafka has them.

mod backlog;
mod bundle;
mod floor;
mod keys;
mod lock;

use std::time::Duration;

use futures_util::future::try_join_all;
use seckill_domain::{Event, OrderId, UserId, history::Actor};
use seckill_schema::queries;
use tokio_postgres::Row;

pub(crate) use self::keys::Whereabouts;
pub use self::{
    backlog::{Backlog, BacklogCount},
    floor::FloorMark,
    lock::{OutboxLock, OutboxRow},
};
use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
};

/// Rows are spread over this many shards by key. Stored rows depend on it, so it cannot change.
pub const SHARDS: i32 = 16;

const VACUUM_TIMEOUT: Duration = Duration::from_secs(120);

/// An event that Kafka refused for good.
#[derive(Debug, Clone)]
pub struct ParkedEvent {
    pub id: i64,
    pub event_type: String,
    pub key: String,
    pub reason: String,
}

/// Takes the transaction of the change, so that an event and its change commit together or not at all.
pub(crate) async fn append(tx: &Tx, events: &[Event]) -> Result<(), Error> {
    let rows = events.chunk_by(|one, next| one.staff == next.staff);
    try_join_all(rows.flat_map(|row| row.chunks(bundle::MOST_EVENTS)).map(|row| insert(tx, row)))
        .await
        .map(drop)
}

async fn insert(tx: &Tx, events: &[Event]) -> Result<(), Error> {
    let staff = events[0].staff.as_ref().or(tx.actor.as_ref().and_then(Actor::staff));
    let params: Params = &[
        &column(events, |event| event.id),
        &column(events, |event| event.kind.as_str()),
        &column(events, |event| &event.key),
        &column(events, |event| &event.payload),
        &column(events, |event| event.time),
        &column(events, |event| &event.trace.parent),
        &column(events, |event| &event.trace.state),
        &SHARDS,
        &staff.map(UserId::as_str),
    ];
    tx.note_events();
    tx.execute(queries::OUTBOX_APPEND, params).await.map(drop)
}

impl Ledger {
    /// Waits until this process has committed an event since the last such wait.
    pub async fn appended(&self) {
        self.signals.appended.notified().await;
    }

    /// The highest committed id, or `None` if the outbox is empty.
    pub async fn newest_outbox_id(&self) -> Result<Option<i64>, Error> {
        rows::get(
            rows::only(&self.read(TxSettings::RELAY, queries::OUTBOX_NEWEST, &[]).await?)?,
            "max",
        )
    }

    /// Up to `most` of the reservations that have yet to be published from an outbox id up to `id`.
    pub async fn unsent_reservations(&self, id: i64, most: usize) -> Result<Vec<OrderId>, Error> {
        let query = queries::OUTBOX_UNSENT_RESERVATIONS;
        let found = self.read(TxSettings::BROWSE, query, &[&id, &(most as i64)]).await?;
        rows::each(&found, |row| rows::order_id(row, "event_id"))
    }

    pub async fn parked_events(&self) -> Result<Vec<ParkedEvent>, Error> {
        rows::each(&self.read(TxSettings::BROWSE, queries::OUTBOX_PARKED, &[]).await?, parked_event)
    }

    /// Up to `limit` rows that no relay sees, because they were put below the floor by hand.
    pub async fn hidden_events(&self, limit: i64) -> Result<Vec<ParkedEvent>, Error> {
        rows::each(
            &self.read(TxSettings::AUDIT, queries::AUDIT_HIDDEN_EVENTS, &[&limit]).await?,
            parked_event,
        )
    }

    /// Lets the relay try parked rows again.
    pub async fn unpark(&self, ids: &[i64]) -> Result<(), Error> {
        self.write(queries::OUTBOX_SET_PARKED, &[&ids, &None::<&str>]).await.map(drop)
    }

    /// Clears deleted rows away. Autovacuum comes once a minute at best, and until then every read
    /// of the oldest row steps over all of them. The file keeps its size.
    pub async fn vacuum_outbox(&self) -> Result<(), Error> {
        self.vacuum("SKIP_LOCKED, TRUNCATE false").await
    }

    /// Also gives the file's empty end back to the disk, which blocks the writers for a moment.
    pub async fn shrink_outbox(&self) -> Result<(), Error> {
        self.vacuum("SKIP_LOCKED").await
    }

    async fn vacuum(&self, options: &str) -> Result<(), Error> {
        let vacuum = format!("VACUUM ({options}) \"{}\".outbox", self.namespace);
        self.connection(VACUUM_TIMEOUT).await?.end("VACUUM", &vacuum).await
    }
}

fn parked_event(row: &Row) -> Result<ParkedEvent, Error> {
    Ok(ParkedEvent {
        id: rows::get(row, "id")?,
        event_type: rows::get(row, "type")?,
        key: rows::get(row, "key")?,
        reason: rows::get(row, "parked_reason")?,
    })
}
