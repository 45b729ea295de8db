//! Looks whether Redis is set up as seckill needs it. It writes nothing.
//!
//! A finding is never a reason to stop, since the sale is correct without Redis.

use std::{collections::BTreeSet, sync::LazyLock};

use redis::{ErrorKind, InfoDict, RedisError, RedisResult, Script};

use crate::{Error, Stock, connect::Connection};

const OLDEST_VERSION: u32 = 7;
const SCRIPTS: [&str; 2] = [seckill_lua::RESERVE, seckill_lua::SYNC];

/// Replies with those of the commands in ARGV that this login may not run on KEYS[1]. Some versions
/// check the number of arguments too, so it tries several.
static FORBIDDEN: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local forbidden, key = {}, KEYS[1]
        for _, command in ipairs(ARGV) do
            for count = 4, 0, -1 do
                local known, allowed =
                    pcall(redis.acl_check_cmd, command, unpack({key, key, key, key}, 1, count))
                if known and not allowed then table.insert(forbidden, command) end
                if known then break end
            end
        end
        return forbidden",
    )
});

impl Stock {
    /// A sentence for each thing that is wrong or risky. It fails if Redis cannot be asked.
    pub async fn findings(&self) -> Result<Vec<String>, Error> {
        let mut findings = BTreeSet::new();
        match self.ask("describe itself", describe).await? {
            Ok(nodes) => findings.extend(nodes.iter().flat_map(Node::findings)),
            Err(error) => findings.extend([format!(
                "Redis refuses INFO, so its version and maxmemory-policy are unknown ({error})"
            )]),
        }
        let key = format!("{}:{{check}}:sale", self.namespace);
        match self.ask("check the scripts", |redis| forbidden_commands(redis, &key)).await? {
            Ok(commands) if commands.is_empty() => {}
            Ok(commands) => findings.extend([format!(
                "Redis does not let this login run {}, which seckill needs",
                commands.join(", ")
            )]),
            Err(error) => findings.extend([format!(
                "Redis does not run seckill's scripts on the keys {}:*, so every buyer goes to \
                 Postgres ({error})",
                self.namespace
            )]),
        }
        Ok(findings.into_iter().collect())
    }

    /// The inner error means that Redis refused the command. Redis did answer, so that does not
    /// open the circuit breaker.
    async fn ask<T, F: Future<Output = RedisResult<T>>>(
        &self,
        operation: &'static str,
        question: impl FnOnce(Connection) -> F,
    ) -> Result<Result<T, RedisError>, Error> {
        let work = async |redis| match question(redis).await {
            Err(error) if is_refusal(&error) => Ok(Err(error)),
            answer => answer.map(Ok),
        };
        self.breaker.call(operation, work).await
    }
}

fn is_refusal(error: &RedisError) -> bool {
    matches!(error.kind(), ErrorKind::Server(_) | ErrorKind::Extension)
        && !matches!(error.code(), Some("LOADING" | "BUSY" | "TRYAGAIN"))
}

async fn forbidden_commands(mut redis: Connection, key: &str) -> RedisResult<Vec<String>> {
    for script in SCRIPTS {
        Script::new(script).load_async(&mut redis).await?;
    }
    let calls = SCRIPTS.iter().flat_map(|script| script.split("redis.call(").skip(1));
    let mut commands: BTreeSet<&str> = calls.filter_map(|call| call.split('\'').nth(1)).collect();
    // The client sends it only while a slot moves, so nothing else would show in time that it is missing.
    commands.extend(matches!(redis, Connection::Cluster(_)).then_some("ASKING"));
    FORBIDDEN.key(key).arg(Vec::from_iter(commands)).invoke_async(&mut redis).await
}

struct Node {
    info: InfoDict,
    reached_as_cluster: bool,
}

async fn describe(mut redis: Connection) -> RedisResult<Vec<Node>> {
    let reached_as_cluster = matches!(redis, Connection::Cluster(_));
    let reply = redis::cmd("INFO").query_async(&mut redis).await?;
    let texts = match reached_as_cluster {
        true => redis::from_redis_value::<Vec<(String, String)>>(reply)?,
        false => vec![(String::new(), redis::from_redis_value(reply)?)],
    };
    let node =
        |(_, text): &(String, String)| Node { info: InfoDict::new(text), reached_as_cluster };
    Ok(texts.iter().map(node).collect())
}

impl Node {
    fn findings(&self) -> Vec<String> {
        let field = |name| self.info.get::<String>(name).unwrap_or_default();
        let (version, policy) = (field("redis_version"), field("maxmemory_policy"));
        let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        let mut findings = Vec::new();
        if major.is_some_and(|major| major < OLDEST_VERSION) {
            findings.push(format!("Redis is version {version}; use {OLDEST_VERSION} or later"));
        }
        if !["", "noeviction"].contains(&policy.as_str()) && field("maxmemory") != "0" {
            findings.push(format!(
                "Redis has maxmemory-policy {policy}, so it may drop a sale and send its buyers \
                 to Postgres; set it to noeviction"
            ));
        }
        if !self.reached_as_cluster && field("role") == "slave" {
            findings.push("Redis is a replica; give its primary in SECKILL_REDIS_URL".into());
        }
        if !self.reached_as_cluster && field("cluster_enabled") == "1" {
            findings.push("Redis is a cluster; write redis+cluster in SECKILL_REDIS_URL".into());
        }
        findings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_version_and_a_cluster_taken_for_one_server_are_named() {
        let findings =
            |info| Node { info: InfoDict::new(info), reached_as_cluster: false }.findings();
        assert_eq!(findings("redis_version:6.2.14"), ["Redis is version 6.2.14; use 7 or later"]);
        assert!(findings("redis_version:10.0.1\r\ncluster_enabled:0").is_empty());
        assert!(findings("cluster_enabled:1")[0].contains("redis+cluster"));
    }
}
