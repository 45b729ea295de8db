//! Reads Redis's copy of a sale without changing it, for the audit and for `resync`.

use std::collections::BTreeSet;

use redis::{
    Value,
    cluster_routing::{MultipleNodeRoutingInfo, RoutingInfo, SingleNodeRoutingInfo},
};
use seckill_domain::{
    History, Limits, Members, Quota, VoucherId,
    line::{Claim, LineGate, LineKind},
};

use crate::{BUYER_PREFIX, Error, Stock, connect::Connection, reserve::micros, sync::line_refusal};

const SCAN_PAGE: usize = 1_000;

/// What Redis believes about one voucher.
#[derive(Debug, Clone)]
pub struct SaleCopy {
    pub quota: Quota,
    pub cursor: i64,
    /// How many reservations the hash's buyers account for.
    pub buyers: i64,
}

impl Stock {
    /// `None` if Redis has no snapshot.
    pub async fn copy(&self, voucher: &VoucherId) -> Result<Option<SaleCopy>, Error> {
        const FIELDS: [&str; 18] = [
            "version",
            "free",
            "taken",
            "starts_at",
            "ends_at",
            "paused",
            "max_quantity",
            "max_rebuys",
            "members_scope",
            "members_until",
            "erasures",
            "line",
            "line_refusal",
            "history",
            "cursor",
            "replaced",
            "confirmed_at",
            "newest_order",
        ];
        let operation = "read a sale";
        let [sale, _] = self.keys(voucher);
        let mut read = redis::pipe();
        read.atomic().cmd("HMGET").arg(&sale).arg(&FIELDS).cmd("HLEN").arg(&sale);
        let (fields, length): (Vec<Option<String>>, i64) = self
            .breaker
            .call(operation, async |mut redis| read.query_async(&mut redis).await)
            .await?;
        if fields.iter().all(Option::is_none) {
            return Ok(None);
        }
        let text = |name| fields.get(FIELDS.iter().position(|field| *field == name)?)?.as_deref();
        let number = |name| text(name)?.parse::<i64>().ok();
        let copy = || {
            let (scope, until) = (text("members_scope")?, micros(text("members_until")?));
            let quota = Quota {
                version: number("version")?,
                free: number("free")?,
                taken: number("taken")?,
                starts_at: micros(text("starts_at")?),
                ends_at: micros(text("ends_at")?),
                paused: text("paused")? == "1",
                history: History(number("history")?),
                limits: Limits {
                    max_quantity: text("max_quantity")?.parse().ok()?,
                    max_rebuys: text("max_rebuys")?.parse().ok()?,
                    members: (!scope.is_empty()).then(|| Members { scope: scope.into(), until }),
                },
                erasures: number("erasures")?,
                line: LineGate {
                    kind: LineKind::named(text("line")?)?,
                    claim: [None, Some(Claim::Draw), Some(Claim::Entry)]
                        .into_iter()
                        .find(|claim| text("line_refusal") == Some(line_refusal(*claim)))?,
                },
            };
            let buyers = length - FIELDS.len() as i64 + number("replaced")?;
            Some(SaleCopy { quota, cursor: number("cursor")?, buyers })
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

    /// Every voucher that Redis has a key for, including any that a restored Postgres has forgotten.
    pub async fn vouchers(&self) -> Result<BTreeSet<VoucherId>, Error> {
        let mut vouchers = BTreeSet::new();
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
                vouchers.extend(
                    keys.iter().filter_map(|key| key.split(['{', '}']).nth(1)?.parse().ok()),
                );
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
