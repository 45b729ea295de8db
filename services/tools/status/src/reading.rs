//! One reading of the api: which vouchers to show, and the statistics of only those.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use anyhow::Context;
use jiff::Timestamp;
use seckill_client::{Client, Page};
use seckill_domain::VoucherId;
use seckill_terminal::UsageError;
use serde::{Deserialize, Serialize};

/// The groups of states, in the order shown. A voucher keeps its place when it sells out, because
/// its backlog is still of interest. Scheduled vouchers come last, so that a large catalogue of
/// them does not push a running sale off the list.
const LIVE_STATES: [&[&str]; 3] = [&["open", "sold_out"], &["paused"], &["scheduled"]];

#[derive(Clone, Copy)]
pub enum Selection<'a> {
    Live { limit: usize },
    Named(&'a [VoucherId]),
}

pub struct Reading {
    pub sales: Vec<(Voucher, Stats)>,
    /// Whether the limit left out a live sale.
    pub more: bool,
}

#[derive(Deserialize, Serialize)]
pub struct Voucher {
    pub id: VoucherId,
    pub name: String,
    /// Text, so that a state that a newer api adds is shown as it is.
    pub state: String,
    pub total: i64,
    pub available: i64,
    #[serde(skip_serializing)]
    pub created_at: Timestamp,
}

#[derive(Deserialize)]
pub struct Stats {
    /// By status.
    pub orders: BTreeMap<String, i64>,
    /// By status.
    pub units: BTreeMap<String, i64>,
    pub redeemed: i64,
    pub revenue: BTreeMap<String, serde_json::Number>,
    pub waiting: i64,
    pub as_of: Timestamp,
}

pub async fn take(client: &Client, selection: Selection<'_>) -> anyhow::Result<Reading> {
    let (vouchers, more) = match selection {
        Selection::Live { limit } => live(client, limit).await?,
        Selection::Named(ids) => (named(client, ids).await?, false),
    };
    let mut sales = Vec::new();
    // One at a time, because that is how the api serves them during a rush.
    for voucher in vouchers {
        let answer = client.get(&format!("/v1/vouchers/{}/stats", voucher.id)).await?;
        // It may have been deleted since it was listed.
        if answer.code() != "voucher_not_found" {
            let stats = answer.read();
            let stats =
                stats.with_context(|| format!("cannot read the sales of {}", voucher.id))?;
            sales.push((voucher, stats));
        }
    }
    Ok(Reading { sales, more })
}

async fn named(client: &Client, ids: &[VoucherId]) -> anyhow::Result<Vec<Voucher>> {
    let mut vouchers = Vec::new();
    for id in ids {
        let answer = client.get(&format!("/v1/vouchers/{id}")).await?;
        if answer.code() == "voucher_not_found" {
            return Err(UsageError(format!("there is no voucher {id}")).into());
        }
        vouchers.push(answer.read().with_context(|| format!("cannot read the voucher {id}"))?);
    }
    Ok(vouchers)
}

/// The first `limit` vouchers that have not ended, and whether there are more.
async fn live(client: &Client, limit: usize) -> anyhow::Result<(Vec<Voucher>, bool)> {
    let (mut vouchers, mut seen, mut more) = (Vec::new(), HashSet::new(), false);
    for states in LIVE_STATES {
        let mut group = Vec::new();
        for state in states {
            let path = format!("/v1/vouchers?state={state}&sort=-created_at&limit={limit}");
            let page: Page<Voucher> =
                client.get(&path).await?.read().context("cannot list the vouchers")?;
            more |= page.next_cursor.is_some();
            // A voucher whose state changes between two requests is in both pages.
            group.extend(page.items.into_iter().filter(|voucher| seen.insert(voucher.id.clone())));
        }
        group.sort_by_key(|voucher| Reverse(voucher.created_at));
        vouchers.append(&mut group);
        if vouchers.len() > limit || (more && vouchers.len() == limit) {
            vouchers.truncate(limit);
            return Ok((vouchers, true));
        }
    }
    Ok((vouchers, more))
}
