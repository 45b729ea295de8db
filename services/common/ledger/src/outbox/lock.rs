//! The relay's transaction. It sees a row for each event, whether or not they are stored as a bundle.

use std::{
    collections::HashSet,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use jiff::Timestamp;
use seckill_domain::{Event, EventKind, History, TraceContext, loss::SealKey};
use seckill_schema::queries;
use tokio_postgres::Row;
use uuid::Uuid;

use super::{SHARDS, bundle};
use crate::{
    Error, Ledger,
    postgres::{
        barrier::Unproven,
        rows,
        tx::{Params, Tx, TxSettings},
    },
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
    /// `None` if there is no shard.
    seal: Option<(SealKey, History)>,
    /// The ids in each bundle that was read, and has been neither deleted nor unpacked.
    bundles: Mutex<Vec<Range<i64>>>,
}

impl Ledger {
    /// Takes the first `most` of the `wanted` shards that no other relay has.
    pub async fn lock_outbox(&self, wanted: &[i32], most: usize) -> Result<OutboxLock, Error> {
        let tx = self.begin_with_reads(TxSettings::RELAY).await?;
        let locked = tx.query(queries::OUTBOX_LOCK_SHARDS, &[&wanted, &(most as i64)]).await?;
        let seal =
            |row| Ok::<_, Error>((SealKey::new(rows::get(row, "seal_key")?), rows::history(row)?));
        Ok(OutboxLock {
            seal: locked.first().map(seal).transpose()?,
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
                let read = read(row, self.seal.as_ref())?;
                let ids = read[0].id..read[0].id + read.len() as i64;
                match read.len() > 1 {
                    true if !self.has_all_shards() => shared.push(ids.start),
                    true => self.bundles().push(ids),
                    false => {}
                }
                if shared.is_empty() {
                    events.extend(read);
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

/// The events of a stored row, under the ids that they would have if it were unpacked.
fn read(row: &Row, seal: Option<&(SealKey, History)>) -> Result<Vec<OutboxRow>, Error> {
    let texts = |name| rows::get::<Vec<&str>>(row, name);
    let (types, keys, payloads, parents) =
        (texts("types")?, texts("keys")?, texts("payloads")?, texts("traceparents")?);
    let event_ids: Vec<Uuid> = rows::get(row, "event_ids")?;
    let times: Vec<Timestamp> = rows::get(row, "times")?;
    let states: Vec<Option<&str>> = rows::get(row, "tracestates")?;
    let (first, parked): (i64, _) = (rows::get(row, "id")?, rows::get(row, "parked")?);
    let staff = rows::id_or_null(row, "staff")?;
    let one = |at: usize| {
        let mut event = types[at].parse().ok().map(|kind: EventKind| Event {
            id: event_ids[at],
            kind,
            key: keys[at].into(),
            payload: payloads[at].into(),
            time: times[at],
            trace: TraceContext { parent: parents[at].into(), state: states[at].map(Into::into) },
            staff: staff.clone(),
            seal: None,
        });
        if let Some((event, (key, history))) = event.as_mut().zip(seal) {
            event.seal = Some(key.seal(*history, event));
        }
        OutboxRow { id: first + at as i64, key: keys[at].into(), parked, event }
    };
    Ok((0..event_ids.len()).map(one).collect())
}
