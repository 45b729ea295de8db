//! One endpoint's way through the topics of events.
//!
//! Its caller stores the positions, so it joins no group and commits nothing. While nobody takes events
//! from it, it holds only librdkafka's bounded queue. Every few seconds it compares its positions with what
//! the topics have, which shows its lag, new partitions, and messages that Kafka has dropped.
//!
//! The rdkafka crate does not give a topic's id. So a replaced topic is known by a partition that has shrunk, or
//! that has a newer message than any that was read at an offset that was read.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::BoxFuture};
use jiff::Timestamp;
use rdkafka::{
    Message, Offset, TopicPartitionList,
    consumer::{Consumer, StreamConsumer},
};
use seckill_domain::{
    Event, Topic,
    loss::SealKey,
    webhook::{Bookmark, Position},
};

use crate::{
    Error, Kafka,
    client::{Closing, Context},
    cloud_event::{self, Envelope},
    extents::{Extent, Extents, Place},
    properties::Kind,
    stall::Stalls,
    trouble::Trouble,
};

const SURVEY_PAUSE: Duration = Duration::from_secs(2);
/// Kafka finds a message by the relay's clock, and events have their times from Postgres's. So a new
/// endpoint starts this much too early, and skips what is older than itself.
const CLOCK_MARGIN: Duration = Duration::from_secs(600);

pub struct Feed {
    kafka: Kafka,
    inspector: crate::Inspector,
    /// The names of [`Topic::OF_EVENTS`].
    topics: Vec<String>,
    /// Older events are skipped.
    since: Timestamp,
    /// So are those that it has not sealed, since anyone may write to a topic.
    key: SealKey,
    /// The `behind_since` that it began with.
    began_at: Timestamp,
    lanes: BTreeMap<Place, Lane>,
    /// `None` until the next survey.
    client: Option<Closing<StreamConsumer<Context>>>,
    survey: BoxFuture<'static, Survey>,
    stalls: Stalls<Place>,
    /// Since the last survey, a message was wanted and none was there.
    has_run_dry: bool,
    missed: i64,
    unsealed: u64,
}

/// The state of one partition.
struct Lane {
    /// The first offset that has not been read.
    next: i64,
    end: i64,
    /// See [`Position::newest_ms`].
    newest_ms: i64,
    /// The events that were handed out and are not finished, by offset.
    unfinished: BTreeMap<i64, Timestamp>,
    /// What is older than this has been read.
    read_up_to: Timestamp,
    /// The last survey could not see it, so it may have anything.
    is_in_doubt: bool,
}

struct Survey {
    /// Each lane's `next` and `end` before it began.
    before: BTreeMap<Place, (i64, i64)>,
    extents: Result<Extents, Error>,
}

/// Keeps the bookmark before an event until it is given to [`Feed::finish`].
pub struct Receipt(Place, i64);

pub enum News<T> {
    Event(Receipt, T),
    /// Whether the feed works. After a failure it tries again by itself.
    Health(Result<(), Error>),
}

impl Kafka {
    /// The events from `since` on that come after `bookmark`.
    pub fn feed(&self, since: Timestamp, bookmark: Bookmark, key: SealKey) -> Result<Feed, Error> {
        let topics: Vec<_> = Topic::OF_EVENTS.map(|topic| self.topic(topic)).into();
        let began_at = bookmark.behind_since.unwrap_or(since);
        let lanes = bookmark.positions.into_iter().filter_map(|at| {
            let topic = topics.iter().position(|name| *name == at.topic)?;
            Some(((topic, at.partition), Lane::new(at.next, at.end, at.newest_ms, began_at)))
        });
        let mut feed = Feed {
            kafka: self.clone(),
            inspector: self.inspector()?,
            lanes: lanes.collect(),
            topics,
            since,
            key,
            began_at,
            client: None,
            survey: std::future::pending().boxed(),
            stalls: Stalls::default(),
            has_run_dry: false,
            missed: 0,
            unsealed: 0,
        };
        feed.plan_survey(Duration::ZERO);
        Ok(feed)
    }
}

impl Feed {
    /// Waits for the next survey, or if it `reads`, for the next event that `pick` makes something of.
    /// `now` is by the events' clock. Cancelling loses nothing.
    pub async fn next<T>(
        &mut self,
        reads: bool,
        now: Timestamp,
        pick: impl Fn(Event) -> Option<T>,
    ) -> News<T> {
        let survey = loop {
            // A long run of skipped messages must not keep the caller from its other work.
            tokio::task::consume_budget().await;
            let Some(client) = self.client.as_deref().filter(|_| reads) else {
                break (&mut self.survey).await;
            };
            let receive = async {
                if let Some(waiting) = tokio::task::unconstrained(client.recv()).now_or_never() {
                    return waiting;
                }
                self.has_run_dry = true;
                client.recv().await
            };
            let received = tokio::select! {
                biased;
                survey = &mut self.survey => break survey,
                received = receive => received.map(|message| {
                    let topic = self.topics.iter().position(|name| name == message.topic());
                    let place = topic.map(|topic| (topic, message.partition()));
                    let event = cloud_event::event(&message, &Envelope::of(&message));
                    (place, message.offset(), message.timestamp().to_millis(), event)
                }),
            };
            match received {
                Ok((Some(place), offset, sent_ms, event)) => {
                    if let Some(picked) = self.take(place, offset, sent_ms, event, now, &pick) {
                        return News::Event(Receipt(place, offset), picked);
                    }
                }
                Ok((None, ..)) => {}
                Err(error) => {
                    let trouble = Trouble::of(&error);
                    if trouble != Trouble::Routine {
                        let error = client.context().failed("deliver messages", error);
                        self.client.take_if(|_| trouble == Trouble::Lasting);
                        return News::Health(Err(error));
                    }
                }
            }
        };
        let health = self.apply(survey, now);
        self.plan_survey(SURVEY_PAUSE);
        News::Health(health)
    }

    pub fn finish(&mut self, Receipt(place, offset): Receipt) {
        if let Some(lane) = self.lanes.get_mut(&place) {
            lane.unfinished.remove(&offset);
        }
    }

    pub fn has_unread(&self) -> bool {
        self.lanes.values().any(|lane| lane.next < lane.end)
    }

    /// How many messages Kafka was found to have dropped unread, since the last call.
    pub fn take_missed(&mut self) -> i64 {
        std::mem::take(&mut self.missed)
    }

    /// How many messages that looked like events had no true seal, since the last call.
    pub fn take_unsealed(&mut self) -> u64 {
        std::mem::take(&mut self.unsealed)
    }

    pub fn bookmark(&self) -> Bookmark {
        let positions = self.lanes.iter().map(|((topic, partition), lane)| Position {
            topic: self.topics[*topic].clone(),
            partition: *partition,
            next: lane.unfinished.keys().next().copied().unwrap_or(lane.next),
            end: lane.end,
            newest_ms: lane.newest_ms,
        });
        let waiting = self.lanes.values().flat_map(|lane| {
            let unread = (lane.is_in_doubt || lane.next < lane.end).then_some(lane.read_up_to);
            lane.unfinished.values().copied().chain(unread)
        });
        let behind_since = waiting.chain(self.lanes.is_empty().then_some(self.began_at)).min();
        Bookmark { positions: positions.collect(), behind_since }
    }

    fn take<T>(
        &mut self,
        place: Place,
        offset: i64,
        sent_ms: Option<i64>,
        event: Option<Event>,
        now: Timestamp,
        pick: impl Fn(Event) -> Option<T>,
    ) -> Option<T> {
        self.stalls.delivered(std::iter::once(place));
        let lane = self.lanes.get_mut(&place)?;
        (lane.next, lane.end) = (offset + 1, lane.end.max(offset + 1));
        lane.newest_ms = lane.newest_ms.max(sent_ms.unwrap_or_default());
        let event = event.filter(|event| event.time >= self.since)?;
        if self.key.sealed_in(&event).is_none() {
            self.unsealed += 1;
            return None;
        }
        let time = event.time.min(now);
        lane.read_up_to = lane.read_up_to.max(time);
        let picked = pick(event)?;
        lane.unfinished.insert(offset, time);
        Some(picked)
    }

    /// What was sent up to this time is of no interest.
    fn horizon_ms(&self) -> i64 {
        (self.since - CLOCK_MARGIN).as_millisecond()
    }

    fn plan_survey(&mut self, pause: Duration) {
        let before =
            self.lanes.iter().map(|(place, lane)| (*place, (lane.next, lane.end))).collect();
        let newest: BTreeMap<_, _> =
            self.lanes.iter().map(|(place, lane)| (*place, lane.newest_ms)).collect();
        let horizon_ms = self.horizon_ms();
        let time_ms = move |place: Place| newest.get(&place).copied().unwrap_or(horizon_ms);
        let (inspector, topics) = (self.inspector.clone(), self.topics.clone());
        self.survey = Box::pin(async move {
            tokio::time::sleep(pause).await;
            Survey { before, extents: inspector.extents(topics, time_ms).await }
        });
    }

    /// Starts the lanes of replaced topics afresh, and drops those whose partitions are gone.
    fn forget_replaced(&mut self, before: &BTreeMap<Place, (i64, i64)>, extents: &Extents) {
        let replaced = before.iter().filter_map(|(place, (next, end))| {
            let extent = extents.get(place)?.as_ref()?;
            (extent.end < *end || extent.first_later < *next).then_some(place.0)
        });
        let (replaced, horizon_ms) = (replaced.collect::<BTreeSet<_>>(), self.horizon_ms());
        self.lanes.retain(|place, lane| {
            let exists = extents.contains_key(place);
            if !exists || replaced.contains(&place.0) {
                self.missed += lane.end - lane.next;
                *lane = Lane::new(0, 0, horizon_ms, lane.read_up_to);
                self.client = None;
            }
            exists
        });
    }

    fn apply(&mut self, survey: Survey, now: Timestamp) -> Result<(), Error> {
        self.lanes.values_mut().for_each(|lane| lane.is_in_doubt = true);
        let (extents, horizon_ms) = (survey.extents?, self.horizon_ms());
        self.forget_replaced(&survey.before, &extents);
        for (place, extent) in extents {
            let Some(Extent { start, end, first_later }) = extent else { continue };
            let lane = self.lanes.entry(place).or_insert_with(|| {
                self.client = None;
                let next = if survey.before.is_empty() { first_later.max(start) } else { start };
                Lane::new(next, end, horizon_ms, self.began_at)
            });
            if lane.next < start {
                self.missed += start - std::mem::replace(&mut lane.next, start);
                self.client = None;
            }
            (lane.end, lane.is_in_doubt) = (lane.end.max(end), false);
            if lane.next >= end {
                lane.read_up_to = now;
            }
        }
        let has_run_dry = std::mem::take(&mut self.has_run_dry);
        let behind =
            self.lanes.iter().filter(|(_, lane)| !lane.is_in_doubt && lane.next < lane.end);
        let starved = behind.map(|(place, _)| *place).filter(|_| has_run_dry);
        let stalled = self.stalls.behind(starved, Instant::now());
        if self.client.is_none() || stalled.is_some() {
            self.stalls = Stalls::default();
            self.client = Some(self.connect()?);
        }
        stalled.map_or(Ok(()), |(_, partition)| Err(Error::Stalled(partition)))
    }

    fn connect(&self) -> Result<Closing<StreamConsumer<Context>>, Error> {
        let (client, context) = self.kafka.client(Kind::Feed { group: self.kafka.group() })?;
        let client = Closing::<StreamConsumer<_>>::new(client);
        let mut starts = TopicPartitionList::new();
        let listed = self.lanes.iter().try_for_each(|((topic, partition), lane)| {
            starts.add_partition_offset(&self.topics[*topic], *partition, Offset::Offset(lane.next))
        });
        let assigned = listed.and_then(|()| client.assign(&starts));
        assigned.map(|()| client).map_err(|error| context.failed("assign the partitions", error))
    }
}

impl Lane {
    fn new(next: i64, end: i64, newest_ms: i64, read_up_to: Timestamp) -> Self {
        Self { next, end, newest_ms, unfinished: BTreeMap::new(), read_up_to, is_in_doubt: true }
    }
}
