//! Direct access to the shop's Postgres schema and Redis keys, to look and to tamper. It speaks no TLS.

use std::collections::BTreeMap;

use redis::aio::MultiplexedConnection;
use seckill_ledger::{Ledger, Settings};
use tokio::sync::{MappedMutexGuard, MutexGuard};
use tokio_postgres::{Client, NoTls, Row};

use super::wait::PATIENCE;
use super::{Shop, shared_servers, until};

impl Shop {
    /// A new connection whose search path is the shop's schema, for a test that holds a transaction open.
    pub async fn connect(&self) -> Client {
        let (client, connection) =
            tokio_postgres::connect(self.setting("SECKILL_DATABASE_URL"), NoTls).await.unwrap();
        tokio::spawn(connection);
        let setup = format!(
            "SET search_path = {}; SET statement_timeout = {}",
            self.namespace,
            PATIENCE.as_millis()
        );
        client.batch_execute(&setup).await.unwrap();
        client
    }

    /// The product's own access to Postgres, for a test that must choose what one transaction does.
    pub fn ledger(&self) -> Ledger {
        let database_url = self.setting("SECKILL_DATABASE_URL").into();
        let settings =
            Settings { database_url, database_pool_size: 1, allow_unsafe_postgres: false };
        Ledger::new(&settings, &self.namespace.parse().unwrap()).unwrap()
    }

    async fn db(&self) -> MappedMutexGuard<'_, Client> {
        let mut db = self.db.lock().await;
        if db.as_ref().is_none_or(Client::is_closed) {
            *db = Some(self.connect().await);
        }
        MutexGuard::map(db, |db| db.as_mut().unwrap())
    }

    /// Runs one or more statements.
    pub async fn execute(&self, sql: &str) {
        self.db().await.batch_execute(sql).await.unwrap_or_else(|error| panic!("{sql}: {error:?}"));
    }

    pub async fn query(&self, sql: &str) -> Vec<Row> {
        self.db().await.query(sql, &[]).await.unwrap_or_else(|error| panic!("{sql}: {error:?}"))
    }

    /// The one `bigint` that `sql` selects.
    pub async fn number(&self, sql: &str) -> i64 {
        self.query(sql).await[0].get(0)
    }

    /// `rows` is a table, with or without a `WHERE`.
    pub async fn count(&self, rows: &str) -> i64 {
        self.number(&format!("SELECT count(*) FROM {rows}")).await
    }

    pub async fn redemptions(&self) -> i64 {
        self.count("order_history WHERE movement = 'redemption'").await
    }

    /// Buyer to order id, for a voucher's orders that are confirmed and nothing more yet.
    pub async fn confirmed_orders(&self, voucher: &str) -> BTreeMap<String, String> {
        let sql = format!(
            "SELECT user_id, id::text FROM orders WHERE voucher_id = '{voucher}' AND status = 'confirmed'"
        );
        self.query(&sql).await.iter().map(|row| (row.get(0), row.get(1))).collect()
    }

    /// Waits until every reservation has its order and Kafka has every event.
    pub async fn settle(&self) {
        let in_flight = "SELECT (SELECT count(*) FROM order_states WHERE status = 'reserved')
                              + (SELECT count(*) FROM outbox WHERE parked_reason IS NULL)";
        until("nothing is in flight", async || self.number(in_flight).await == 0).await;
    }

    pub async fn redis(&self) -> MultiplexedConnection {
        let config = redis::AsyncConnectionConfig::new()
            .set_connection_timeout(Some(PATIENCE))
            .set_response_timeout(Some(PATIENCE));
        let client = redis::Client::open(self.setting("SECKILL_REDIS_URL")).unwrap();
        client.get_multiplexed_async_connection_with_config(&config).await.unwrap()
    }

    /// Runs one Redis command.
    pub async fn redis_command<T: redis::FromRedisValue>(&self, words: &[&str]) -> T {
        redis::cmd(words[0]).arg(&words[1..]).query_async(&mut self.redis().await).await.unwrap()
    }

    /// `pg_dump` of the shop's schema, on the shared server.
    pub async fn dump(&self) -> String {
        let schema = format!("--schema={}", self.namespace);
        shared_servers().await.postgres.run_client("pg_dump", &[&schema]).await.unwrap()
    }

    /// The names and the whole contents of all the shop's keys.
    pub async fn redis_contents(&self) -> String {
        let script = "local all = {}
            for _, key in ipairs(redis.call('KEYS', ARGV[1])) do
                local kind = redis.call('TYPE', key).ok
                assert(kind == 'hash' or kind == 'zset', kind)
                local values = kind == 'hash' and redis.call('HGETALL', key) or redis.call('ZRANGE', key, 0, -1)
                all[#all + 1] = key .. ' ' .. table.concat(values, ' ')
            end
            return table.concat(all, ' ')";
        self.redis_command(&["EVAL", script, "0", &format!("{}:*", self.namespace)]).await
    }

    /// `name` is `sale` or `holds`.
    pub fn redis_key(&self, voucher: &str, name: &str) -> String {
        format!("{}:{{{voucher}}}:v2:{name}", self.namespace)
    }

    /// Waits until Redis has Postgres's newest snapshot of the voucher, and all its buyers.
    pub async fn redis_catches_up(&self, voucher: &str) {
        let quota = format!("SELECT version, taken FROM quota WHERE voucher_id = '{voucher}'");
        until("Redis has caught up", async || {
            let row = self.query(&quota).await.remove(0);
            let stored: (Option<i64>, Option<i64>) = self
                .redis_command(&["HMGET", &self.redis_key(voucher, "sale"), "version", "cursor"])
                .await;
            stored == (row.get(0), row.get(1))
        })
        .await;
    }

    /// Deletes all the shop's keys in one step, which to the shop is the same as `FLUSHALL`. Returns how many.
    pub async fn flush_redis(&self) -> usize {
        let script = "local keys = redis.call('KEYS', ARGV[1]) for _, key in ipairs(keys) do redis.call('DEL', key) end return #keys";
        self.redis_command(&["EVAL", script, "0", &format!("{}:*", self.namespace)]).await
    }
}

/// A statement that queues an event of this type for each `key` that `keys` selects. `columns` gives
/// further columns and their values.
pub fn queue_events(kind: &str, keys: &str, payload: &str, columns: &[(&str, &str)]) -> String {
    let (names, values): (String, String) =
        columns.iter().map(|(name, value)| (format!(", {name}"), format!(", {value}"))).unzip();
    format!(
        "INSERT INTO outbox (event_ids, times, shard, types, keys, payloads, traceparents, tracestates{names})
         OVERRIDING SYSTEM VALUE
         SELECT ARRAY[gen_random_uuid()], ARRAY[now()], (hashtext(key) & 65535) % 16, ARRAY['seckill.{kind}'],
                ARRAY[key], ARRAY[{payload}], ARRAY[''], ARRAY[NULL::text]{values}
         FROM ({keys}) AS keys (key)"
    )
}
