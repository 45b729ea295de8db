//! Counts the events that wait for the relay, without reading a long backlog again and again.
//!
//! A count remembers the outbox as stretches of ids. The relay takes rows from the front and new ones come at the
//! end, so only those two places are read each time. The stretches between them take turns, and a change
//! in one is followed into the next.

use seckill_schema::queries;

use crate::{
    Error, Ledger,
    postgres::{
        rows,
        tx::{Tx, TxSettings},
    },
};

const STRETCH_ROWS: i64 = 250;
const MOST_PARKED: i64 = 1_000;

#[derive(Debug, Clone, Copy)]
pub struct Backlog {
    pub waiting: i64,
    pub oldest_seconds: f64,
    /// Counted up to 1,000.
    pub parked: i64,
}

/// What the counts so far have found.
#[derive(Debug)]
pub struct BacklogCount {
    most: i64,
    /// Each begins where the one before it ends.
    stretches: Vec<Stretch>,
    turn: usize,
}

#[derive(Debug)]
struct Stretch {
    last_id: i64,
    rows: i64,
    waiting: i64,
    oldest_seconds: f64,
}

impl Ledger {
    pub async fn backlog(&self, count: &mut BacklogCount) -> Result<Backlog, Error> {
        let tx = self.begin(TxSettings::SNAPSHOT).await?;
        count.update(&tx).await?;
        let parked = tx.query(queries::OUTBOX_COUNT_PARKED, &[&MOST_PARKED]).await?;
        tx.rollback().await?;
        let oldest = count.stretches.iter().find(|stretch| stretch.waiting > 0);
        Ok(Backlog {
            waiting: count.waiting().min(count.most),
            oldest_seconds: oldest.map_or(0.0, |stretch| stretch.oldest_seconds),
            parked: rows::get(rows::only(&parked)?, "parked")?,
        })
    }
}

impl BacklogCount {
    /// It counts no further than `most` events.
    pub fn up_to(most: i64) -> Self {
        Self { most, stretches: Vec::new(), turn: 0 }
    }

    fn waiting(&self) -> i64 {
        self.stretches.iter().map(|stretch| stretch.waiting).sum()
    }

    async fn update(&mut self, tx: &Tx) -> Result<(), Error> {
        // The last one is read afresh with whatever follows it, which also finds rows that committed late.
        self.stretches.pop();
        let fresh = self.recount_from(tx, 0).await?;
        if fresh < self.stretches.len() {
            self.turn += 1;
            self.recount_from(tx, fresh + self.turn % (self.stretches.len() - fresh)).await?;
        }
        while self.waiting() < self.most {
            let after = self.start_of(self.stretches.len());
            let Some(next) = read(tx, after, i64::MAX, STRETCH_ROWS).await? else { break };
            let is_last = next.rows < STRETCH_ROWS;
            self.stretches.push(next);
            if is_last {
                break;
            }
        }
        Ok(())
    }

    /// Goes on until a stretch still has the events that it had, and gives the index of the next.
    async fn recount_from(&mut self, tx: &Tx, mut index: usize) -> Result<usize, Error> {
        while let Some(&Stretch { last_id, waiting, .. }) = self.stretches.get(index) {
            let Some(now) = read(tx, self.start_of(index), last_id, i64::MAX).await? else {
                self.stretches.remove(index);
                continue;
            };
            let is_same = now.waiting == waiting && waiting > 0;
            self.stretches[index] = Stretch { last_id, ..now };
            index += 1;
            if is_same {
                break;
            }
        }
        Ok(index)
    }

    fn start_of(&self, index: usize) -> i64 {
        self.stretches[..index].last().map_or(i64::MIN, |before| before.last_id)
    }
}

/// `None` if there is no such row.
async fn read(tx: &Tx, after: i64, up_to: i64, limit: i64) -> Result<Option<Stretch>, Error> {
    let found = tx.query(queries::OUTBOX_STRETCH, &[&after, &up_to, &limit]).await?;
    let row = rows::only(&found)?;
    let Some(last_id) = rows::get(row, "last_id")? else { return Ok(None) };
    Ok(Some(Stretch {
        last_id,
        rows: rows::get(row, "rows")?,
        waiting: rows::get(row, "waiting")?,
        oldest_seconds: rows::get(row, "oldest_seconds")?,
    }))
}
