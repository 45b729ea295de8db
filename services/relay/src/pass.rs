//! One walk over the outbox, a page and a transaction at a time.
//!
//! Ids commit out of order, so each pass starts from the oldest row. Within a pass a cursor is safe
//! because the pass stops at the newest id that was committed when it began. A key's next event is
//! only written after its previous one has committed, so for every row below that bound, the older
//! rows of its key were already visible, and the cursor cannot have skipped them. The cursor keeps a
//! long backlog linear when deleted rows cannot be vacuumed.
//!
//! A relay that has all the shards reads a page in one snapshot. If its pass ends there, it needs no bound.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use seckill_events::{Kafka, Producer};
use seckill_ledger::{Ledger, OutboxRow};

use crate::{Error, publish::Round};

const PAGE_ROWS: usize = 4_000;
/// A page in which one key has many events takes many rounds. Past this, they wait for the next pass.
const PAGE_TIME: Duration = Duration::from_millis(500);

/// Bounds the memory of a pass during an outage.
const MAX_HELD_BACK: usize = 200_000;

pub(crate) struct Pass {
    after: i64,
    up_to: Option<i64>,
    shards: Vec<i32>,
    /// Keys with a row that the cursor has left behind. Their later rows wait for another pass.
    held_back: HashSet<String>,
    /// Names a partition whose events this pass has left for later.
    pub leaderless: Option<seckill_events::Error>,
}

pub(crate) struct Page {
    pub published: usize,
    /// Whether the outbox has another page.
    pub more: bool,
    pub outage: Option<seckill_events::Error>,
}

impl Pass {
    pub(crate) fn new(up_to: Option<i64>, shards: Vec<i32>) -> Self {
        Self { after: i64::MIN, up_to, shards, held_back: HashSet::new(), leaderless: None }
    }

    /// Whether it may go on to a second page.
    pub(crate) fn has_bound(&self) -> bool {
        self.up_to.is_some()
    }

    pub(crate) async fn publish_page(
        &mut self,
        ledger: &Ledger,
        most_shards: usize,
        kafka: &Kafka,
        producer: &Producer,
    ) -> Result<Page, Error> {
        let lock = ledger.lock_outbox(&self.shards, most_shards).await?;
        if !self.has_bound() && !lock.has_all_shards() {
            // Its page could then take several reads.
            lock.commit().await?;
            return Ok(Page { published: 0, more: true, outage: None });
        }
        // The cursor says nothing about a shard that an earlier page did not cover.
        self.shards = lock.shards().to_vec();
        let mut rows = match self.shards.is_empty() {
            true => Vec::new(),
            false => lock.page(self.after, self.up_to.unwrap_or(i64::MAX), PAGE_ROWS).await?,
        };
        let mut page = Page { published: 0, more: rows.len() >= PAGE_ROWS, outage: None };
        self.after = rows.last().map_or(self.after, |row| row.id);

        let deadline = Instant::now() + PAGE_TIME;
        while !rows.is_empty() && page.outage.is_none() && Instant::now() < deadline {
            let (oldest, later) = self.oldest_of_each_key(rows);
            let round = Round::publish(oldest, &lock, kafka, producer).await?;
            page.published += round.published;
            self.held_back.extend(round.unpublished_keys);
            self.leaderless = round.leaderless.or(self.leaderless.take());
            (rows, page.outage) = (later, round.outage);
        }
        self.held_back.extend(rows.into_iter().map(|row| row.key));
        lock.commit().await?;
        page.more &= self.held_back.len() < MAX_HELD_BACK;
        Ok(page)
    }

    /// Only a key's oldest event may be in flight: a later one could succeed where it times out.
    fn oldest_of_each_key(&mut self, mut rows: Vec<OutboxRow>) -> (Vec<OutboxRow>, Vec<OutboxRow>) {
        rows.retain(|row| {
            if row.parked {
                self.held_back.insert(row.key.clone());
            }
            !self.held_back.contains(&row.key)
        });
        let mut seen = HashSet::with_capacity(rows.len());
        let is_first: Vec<bool> = rows.iter().map(|row| seen.insert(row.key.as_str())).collect();
        let mut is_first = is_first.into_iter();
        rows.into_iter().partition(|_| is_first.next() == Some(true))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_takes_the_oldest_of_each_key_and_nothing_behind_a_parked_row() {
        let rows =
            [(1, "a", false), (2, "b", true), (3, "a", false), (4, "b", false), (5, "c", false)];
        let rows =
            rows.map(|(id, key, parked)| OutboxRow { id, key: key.into(), parked, event: None });
        let (oldest, later) = Pass::new(None, Vec::new()).oldest_of_each_key(rows.into());
        let ids = |rows: Vec<OutboxRow>| rows.iter().map(|row| row.id).collect::<Vec<_>>();
        assert_eq!((ids(oldest), ids(later)), (vec![1, 5], vec![3]));
    }
}
