//! Looks whether the topics are set up as seckill needs them. It changes nothing.

use rdkafka::admin::{AdminClient, AdminOptions, ConfigResource, ResourceSpecifier};
use seckill_domain::Topic;

use crate::{
    Error, Kafka,
    client::blocking,
    inspect::{FIRST_TIMEOUT, TIMEOUT},
    partitions::Partitions,
    properties::Kind,
    topics::SEGMENTS_IN_RETENTION,
};

const HOUR_MS: i64 = 3_600_000;

impl Kafka {
    /// A sentence for each thing that is wrong or risky. It fails if Kafka cannot be asked, or
    /// lacks a topic.
    pub async fn findings(&self) -> Result<Vec<String>, Error> {
        let (mut admin, context) = self.client::<AdminClient<_>>(Kind::Admin)?;
        let failed = |error| context.failed("describe the topics", error);
        let mut findings = Vec::new();
        for name in Topic::ALL.map(|topic| self.topic(topic)) {
            let (topic, found) = (name.clone(), admin);
            let counted;
            (counted, admin) =
                blocking(move || (Partitions::fetch(found.inner(), &topic, FIRST_TIMEOUT), found))
                    .await;
            let copies = counted.map_err(failed)?.ok_or(Error::MissingTopic(name.clone()))?;
            let options = AdminOptions::new().request_timeout(Some(TIMEOUT));
            let described =
                admin.describe_configs([&ResourceSpecifier::Topic(&name)], &options).await;
            let config = described.map_err(failed)?.pop().and_then(Result::ok);
            let found = judge(copies, config.filter(|config| !config.entries.is_empty()));
            findings.extend(found.into_iter().map(|finding| format!("the topic {name} {finding}")));
        }
        blocking(move || drop(admin)).await;
        Ok(findings)
    }
}

fn judge(
    Partitions { brokers, replicas, .. }: Partitions,
    config: Option<ConfigResource>,
) -> Vec<String> {
    let mut findings = Vec::new();
    if replicas == 1 && brokers > 1 {
        findings.push("has a replication factor of 1, so it needs every broker; use 3".into());
    }
    let Some(config) = config else {
        findings.push("was not checked, as this login may not read its settings".into());
        return findings;
    };
    let text = |name| config.get(name).and_then(|entry| entry.value.as_deref());
    let number = |name| text(name).and_then(|value| value.parse::<i64>().ok());
    match number("min.insync.replicas") {
        Some(least) if least > replicas as i64 => findings.push(format!(
            "has min.insync.replicas={least} and a replication factor of {replicas}, so Kafka may \
             refuse every write"
        )),
        Some(1) if replicas > 2 => findings.push(
            "has min.insync.replicas=1, so one broker's failure can lose events; use 2".into(),
        ),
        _ => {}
    }
    if text("unclean.leader.election.enable") == Some("true") {
        findings.push("has unclean.leader.election.enable=true, which can lose events".into());
    }
    if text("cleanup.policy").is_some_and(|policy| policy.contains("compact")) {
        findings.push(
            "has cleanup.policy=compact, which drops all but a key's last event; use delete".into(),
        );
    }
    if let Some(retention) = number("retention.ms").filter(|ms| (0..HOUR_MS).contains(ms)) {
        findings.push(format!("has retention.ms={retention}, so a short outage loses events"));
    }
    if let (Some(retention @ HOUR_MS..), Some(segment)) =
        (number("retention.ms"), number("segment.ms"))
        && segment > (retention / 4).max(4 * HOUR_MS)
    {
        findings.push(format!(
            "has segment.ms={segment}, so an erased id stays that much longer than the retention; \
             set it to {}",
            retention / SEGMENTS_IN_RETENTION as i64
        ));
    }
    findings
}
