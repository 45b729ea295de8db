//! Reads Redis's copy of a sale without changing it, for the audit and for `resync`.

use std::collections::BTreeMap;

use redis::{
    Value,
    cluster_routing::{MultipleNodeRoutingInfo, RoutingInfo, SingleNodeRoutingInfo},
};
use seckill_domain::{History, OrderId, SNAPSHOT, VoucherId};

use crate::{BUYER_PREFIX, Error, Stock, connect::Connection};

const SCAN_PAGE: usize = 1_000;

/// What `sync.lua` keeps in a sale's hash beside the snapshot and the buyers.
const OWN_FIELDS: [&str; 6] =
    ["read_at", "history", "confirmed_at", "cursor", "newest_order", "replaced"];

/// What Redis believes about one voucher.
#[derive(Debug, Clone)]
pub struct SaleCopy {
    /// As `Voucher::snapshot` gives it.
    pub snapshot: Vec<(&'static str, String)>,
    pub history: History,
    pub version: i64,
    pub erasures: i64,
    pub cursor: i64,
    pub newest_order: Option<OrderId>,
    /// How many reservations the hash's buyers account for.
    pub buyers: i64,
}

impl Stock {
    /// `None` if Redis has no snapshot.
    pub async fn copy(&self, voucher: &VoucherId) -> Result<Option<SaleCopy>, Error> {
        let operation = "read a sale";
        let names = SNAPSHOT.iter().map(|field| field.0).chain(OWN_FIELDS).collect::<Vec<_>>();
        let [sale, _] = self.keys(voucher);
        let mut read = redis::pipe();
        read.atomic().cmd("HMGET").arg(&sale).arg(&names).cmd("HLEN").arg(&sale);
        let (values, length): (Vec<Option<String>>, i64) = self
            .breaker
            .call(operation, async |mut redis| read.query_async(&mut redis).await)
            .await?;
        let fields: BTreeMap<&str, String> =
            names.iter().zip(values).filter_map(|(name, value)| Some((*name, value?))).collect();
        if fields.is_empty() {
            return Ok(None);
        }
        let number = |name| fields.get(name)?.parse::<i64>().ok();
        let copy = || {
            let snapshot = SNAPSHOT.iter().map(|field| field.0);
            Some(SaleCopy {
                snapshot: snapshot
                    .filter_map(|name| Some((name, fields.get(name)?.clone())))
                    .collect(),
                history: History(number("history")?),
                version: number("version")?,
                erasures: number("erasures")?,
                cursor: number("cursor")?,
                newest_order: fields.get("newest_order")?.parse().ok(),
                buyers: length - fields.len() as i64 + number("replaced")?,
            })
        };
        copy().map(Some).ok_or(Error::Garbled { operation })
    }

    /// A page of user ids with their order ids, as stored, and the cursor of the next page. Start
    /// from 0; a 0 in return ends the scan.
    pub async fn buyer_page(
        &self,
        voucher: &VoucherId,
        cursor: u64,
    ) -> Result<(u64, Vec<(String, String)>), Error> {
        let [sale, _] = self.keys(voucher);
        let mut scan = redis::cmd("HSCAN");
        scan.arg(sale).arg(cursor).arg("COUNT").arg(SCAN_PAGE);
        let (next, fields): (u64, Vec<(String, String)>) = self
            .breaker
            .call("scan a sale", async |mut redis| scan.query_async(&mut redis).await)
            .await?;
        let buyers = fields.into_iter().filter_map(|(field, order)| {
            Some((
                field.strip_prefix(BUYER_PREFIX)?.to_owned(),
                order.split(' ').next()?.to_owned(),
            ))
        });
        Ok((next, buyers.collect()))
    }

    /// Every voucher that Redis has keys for, with those keys. It includes any that a restored Postgres
    /// has forgotten.
    pub async fn vouchers(&self) -> Result<BTreeMap<VoucherId, Vec<String>>, Error> {
        let mut vouchers = BTreeMap::<_, Vec<_>>::new();
        for node in self.breaker.call("list the primaries", primaries).await? {
            let mut cursor = 0;
            loop {
                let mut scan = redis::cmd("SCAN");
                scan.arg(cursor).arg("MATCH").arg(format!("{}:{{*", self.namespace));
                scan.arg("COUNT").arg(SCAN_PAGE);
                let page = async |redis| match (redis, node.clone()) {
                    (Connection::Cluster(mut cluster), Some(node)) => {
                        let reply =
                            cluster.route_command(scan, RoutingInfo::SingleNode(node)).await?;
                        Ok(redis::from_redis_value(reply)?)
                    }
                    (mut redis, _) => scan.query_async(&mut redis).await,
                };
                let (next, keys): (u64, Vec<String>) =
                    self.breaker.call("scan the keys", page).await?;
                for key in keys {
                    if let Some(id) = key.split(['{', '}']).nth(1).and_then(|id| id.parse().ok()) {
                        vouchers.entry(id).or_default().push(key);
                    }
                }
                if next == 0 {
                    break;
                }
                cursor = next;
            }
        }
        Ok(vouchers)
    }
}

/// The servers that hold keys. A single server needs no route.
async fn primaries(redis: Connection) -> redis::RedisResult<Vec<Option<SingleNodeRoutingInfo>>> {
    let Connection::Cluster(mut cluster) = redis else { return Ok(vec![None]) };
    let everywhere = RoutingInfo::MultiNode((MultipleNodeRoutingInfo::AllMasters, None));
    let replies: Vec<(String, Value)> =
        redis::from_redis_value(cluster.route_command(redis::cmd("PING"), everywhere).await?)?;
    let routes = replies.into_iter().filter_map(|(address, _)| {
        let (host, port) = address.rsplit_once(':')?;
        Some(Some(SingleNodeRoutingInfo::ByAddress { host: host.into(), port: port.parse().ok()? }))
    });
    Ok(routes.collect())
}
