//! The librdkafka properties of each kind of client: seckill's own, and then the operator's.
//!
//! librdkafka refuses some pairs of values, such as a poll interval below the session timeout. So
//! if the operator sets one value of such a pair, seckill adjusts its default for the other.

use rdkafka::ClientConfig;

use crate::Settings;

/// Shorter than the time for which Postgres lets a relay's transaction idle.
const DELIVERY_TIMEOUT_MS: u64 = seckill_domain::deadlines::DELIVERY.as_millis() as u64;
/// The broker's minimum. The partitions of a killed member wait this long.
const SESSION_TIMEOUT_MS: u64 = 6_000;
const HEARTBEAT_MS: u64 = 500;
/// If a member is stuck on Postgres for this long, its partitions go to another member, which may
/// be able to work. It joins again at its next poll. Applying its messages twice changes nothing.
const POLL_INTERVAL_MS: u64 = 12_000;
const RECONNECT_MAX_MS: u64 = 1_000;
const FETCH_BYTES: u64 = 2 << 20;
/// What librdkafka keeps free in a response for the protocol's own fields.
const FRAMING_BYTES: u64 = 512;
/// librdkafka's default.
const MESSAGE_BYTES: u64 = 1_000_000;

/// Pairs of names for one property. With both set, either value might win.
const ALIASES: [(&str, &str); 2] =
    [("bootstrap.servers", "metadata.broker.list"), ("linger.ms", "queue.buffering.max.ms")];

#[derive(Debug, Clone, Copy)]
pub(crate) enum Kind<'a> {
    Admin,
    Producer,
    /// A member of the consumer group.
    Member {
        group: &'a str,
    },
    /// Reads the group's offsets without joining it.
    Inspector {
        group: &'a str,
    },
    /// Reads a topic to its end. librdkafka wants a group even so, and nothing is committed to it.
    Reader {
        group: &'a str,
    },
    /// Follows topics from given offsets. It names the one group that the login is sure to be allowed,
    /// and neither joins it nor commits to it.
    Feed {
        group: &'a str,
    },
}

pub(crate) fn config(settings: &Settings, kind: Kind) -> ClientConfig {
    let mut config = ClientConfig::new();
    let reconnect_ms = RECONNECT_MAX_MS.max(settings.number("reconnect.backoff.ms").unwrap_or(0));
    config
        .set("bootstrap.servers", &settings.kafka_brokers)
        .set("client.id", "seckill")
        // A topic that a broker makes by itself would have the wrong partitions and replicas.
        .set("allow.auto.create.topics", "false")
        .set("reconnect.backoff.max.ms", reconnect_ms.to_string())
        .set("socket.connection.setup.timeout.ms", "5000")
        .set("socket.timeout.ms", "10000")
        .set("socket.keepalive.enable", "true")
        .set("topic.metadata.refresh.interval.ms", "5000")
        .set("topic.metadata.propagation.max.ms", "2000");
    match kind {
        Kind::Admin => &mut config,
        Kind::Producer => config
            .set("enable.idempotence", "true")
            .set("acks", "all")
            .set("partitioner", "murmur2_random")
            .set("message.timeout.ms", DELIVERY_TIMEOUT_MS.to_string())
            .set("linger.ms", "2"),
        Kind::Member { group } => member(settings, config.set("group.id", group)),
        Kind::Inspector { group } => {
            config.set("group.id", group).set("enable.auto.commit", "false")
        }
        Kind::Reader { group } => config
            .set("group.id", format!("{group}.reader"))
            .set("enable.auto.commit", "false")
            .set("enable.partition.eof", "true")
            .set("auto.offset.reset", "earliest")
            .set("fetch.queue.backoff.ms", "10")
            .set("fetch.wait.max.ms", "50"),
        Kind::Feed { group } => config
            .set("group.id", group)
            .set("enable.auto.commit", "false")
            .set("enable.auto.offset.store", "false")
            // Any other value would skip dropped messages in silence.
            .set("auto.offset.reset", "error")
            .set("fetch.queue.backoff.ms", "50")
            // An endpoint that is down keeps this queue full, with one fetch more.
            .set("queued.min.messages", "2000")
            .set("queued.max.messages.kbytes", "4096"),
    };
    if !matches!(kind, Kind::Admin | Kind::Producer) {
        config.set("fetch.max.bytes", fetch_bytes(settings).to_string());
    }
    for (ours, theirs) in ALIASES {
        if settings.property(theirs).is_some() {
            config.remove(ours);
        }
    }
    settings.pass_through(&mut config);
    config
}

fn member<'a>(settings: &Settings, config: &'a mut ClientConfig) -> &'a mut ClientConfig {
    let session_ms = settings.number("session.timeout.ms").unwrap_or_else(|| {
        let heartbeat_ms = settings.number("heartbeat.interval.ms").unwrap_or(HEARTBEAT_MS);
        SESSION_TIMEOUT_MS.max(heartbeat_ms.saturating_mul(2))
    });
    // Under the newer group protocol these two are the broker's to set.
    if !settings.property("group.protocol").is_some_and(|it| it.eq_ignore_ascii_case("consumer")) {
        config
            .set("session.timeout.ms", session_ms.to_string())
            .set("heartbeat.interval.ms", HEARTBEAT_MS.to_string());
    }
    config
        .set("auto.offset.reset", "earliest")
        // Only offsets that `Batch::finish` has stored are ever committed.
        .set("enable.auto.offset.store", "false")
        .set("enable.auto.commit", "true")
        .set("auto.commit.interval.ms", "500")
        .set("max.poll.interval.ms", POLL_INTERVAL_MS.max(session_ms).to_string())
        .set("fetch.queue.backoff.ms", "10")
        .set("queued.max.messages.kbytes", "4096")
}

fn fetch_bytes(settings: &Settings) -> u64 {
    let room = settings.number("receive.message.max.bytes").unwrap_or(u64::MAX);
    let largest = settings.number("message.max.bytes").unwrap_or(MESSAGE_BYTES);
    FETCH_BYTES.min(room.saturating_sub(FRAMING_BYTES)).max(largest)
}
