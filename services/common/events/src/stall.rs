//! Notices a subscription that has stopped receiving without reporting an error.
//!
//! librdkafka remembers each partition's leader epoch. If the topic is replaced too quickly for it to
//! see the topic missing, the new epochs look outdated, and it can wait for ever. A new client mends that.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

/// Well above the time for which a report of the group's progress can be out of date.
const PATIENCE: Duration = Duration::from_secs(6);

/// Since when each partition has had messages waiting and delivered none.
#[derive(Default)]
pub(crate) struct Stalls<Partition = i32>(BTreeMap<Partition, Instant>);

impl<Partition: Copy + Ord> Stalls<Partition> {
    pub(crate) fn delivered(&mut self, partitions: impl Iterator<Item = Partition>) {
        for id in partitions {
            self.0.remove(&id);
        }
    }

    /// Takes the partitions that have messages waiting now, and names one that has stalled.
    pub(crate) fn behind(
        &mut self,
        partitions: impl Iterator<Item = Partition>,
        now: Instant,
    ) -> Option<Partition> {
        self.0 = partitions.map(|id| (id, self.0.get(&id).copied().unwrap_or(now))).collect();
        self.0.iter().find(|(_, since)| now - **since > PATIENCE).map(|(id, _)| *id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_partition_that_is_silent_throughout_has_stalled() {
        let (mut stalls, start) = (Stalls::default(), Instant::now());
        assert_eq!(stalls.behind(0..3, start), None);
        assert_eq!(stalls.behind(1..3, start + PATIENCE), None);
        stalls.delivered(1..2);
        assert_eq!(stalls.behind(0..3, start + PATIENCE * 2), Some(2));
    }
}
