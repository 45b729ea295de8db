//! One notifier at a time serves an endpoint, and settles with Postgres about once a second.
//!
//! A settlement stores the position and the failures before it in one transaction, so no event is ever in
//! neither Kafka's unread part nor the table. It also replaces the lease's token. So whoever has missed a
//! turn, or finds Postgres restored to an earlier one, loses the lease and starts again from what is stored.

use std::collections::BTreeMap;

use jiff::Timestamp;
use seckill_domain::{
    deadlines,
    loss::SealKey,
    webhook::{Bookmark, Notice, Pace, Secret, WebhookId},
};
use seckill_schema::queries;
use tokio_postgres::{Row, types::Json};
use uuid::Uuid;

use super::{FailedTry, failures};
use crate::{
    Error, Ledger,
    postgres::{
        rows,
        tx::{Params, Tx, TxSettings},
    },
};

const DUE_AT_ONCE: i64 = 256;

#[derive(Debug)]
pub struct Lease {
    pub id: WebhookId,
    token: Uuid,
    /// Of the terms that its holder has last seen.
    pub revision: i64,
}

/// An endpoint as its last holder left it.
pub struct Claimed {
    pub lease: Lease,
    pub created_at: Timestamp,
    pub bookmark: Bookmark,
    pub pace: Pace,
    pub seal_key: SealKey,
}

/// What has happened since the last settlement.
#[derive(Debug, Default)]
pub struct Settlement {
    /// By event. `None` means that a stored failure has been delivered.
    pub outcomes: BTreeMap<Uuid, Option<FailedTry>>,
    /// The stored failures that are being tried just now.
    pub under_way: Vec<Uuid>,
    /// The start of an outage that has ended.
    pub outage_since: Option<Timestamp>,
    pub last_success_at: Option<Timestamp>,
    pub last_error: Option<(String, Timestamp)>,
    pub sent_sample: Option<Uuid>,
    pub missed: i64,
    pub is_gone: bool,
    /// Its holder gives the endpoint up, for another to take at once.
    pub is_last: bool,
}

/// What to do until the next settlement.
#[derive(Debug)]
pub struct Assignment {
    pub url: String,
    pub types: Option<Vec<String>>,
    pub secrets: Vec<Secret>,
    pub is_stopped: bool,
    pub sample: Option<Uuid>,
    pub failures: i64,
    /// The failures to try again, the most overdue last, each with the retries that it has used.
    pub due: Vec<(Notice, i32)>,
    pub now: Timestamp,
}

impl Ledger {
    /// Takes over one endpoint that nobody serves, if there is any.
    pub async fn claim_webhook(&self) -> Result<Option<Claimed>, Error> {
        let token = Uuid::now_v7();
        let params: Params = &[&token, &deadlines::WEBHOOK_LEASE.as_secs_f64()];
        let found = self.write(queries::WEBHOOKS_CLAIM, params).await?;
        let Some(row) = found.first() else { return Ok(None) };
        let (id, revision) = (WebhookId(rows::get(row, "id")?), rows::get(row, "revision")?);
        Ok(Some(Claimed {
            lease: Lease { id, token, revision },
            created_at: rows::get(row, "created_at")?,
            bookmark: Bookmark {
                positions: rows::get::<Json<_>>(row, "positions")?.0,
                behind_since: rows::get(row, "behind_since")?,
            },
            pace: Pace {
                strikes: rows::get(row, "strikes")?,
                failing_since: rows::get(row, "failing_since")?,
                held_until: rows::get(row, "held_until")?,
            },
            seal_key: SealKey::new(rows::get(row, "seal_key")?),
        }))
    }

    /// `None` if the lease is lost, or the endpoint deleted. After an error, the lease is lost too.
    pub async fn settle_webhook(
        &self,
        lease: &mut Lease,
        bookmark: &Bookmark,
        pace: Pace,
        news: &Settlement,
    ) -> Result<Option<Assignment>, Error> {
        let (id, token) = (lease.id, Uuid::now_v7());
        let (error, error_at) = news.last_error.clone().unzip();
        let params: Params = &[
            &id.0,
            &lease.token,
            &(!news.is_last).then_some(token),
            &lease.revision,
            &Json(&bookmark.positions),
            &bookmark.behind_since,
            &news.missed,
            &pace.strikes,
            &pace.failing_since,
            &pace.held_until,
            &news.is_gone,
            &news.last_success_at,
            &error,
            &error_at,
            &news.sent_sample,
        ];
        let tx = self.begin(TxSettings::QUICK).await?;
        let Some(row) = tx.query(queries::WEBHOOKS_SETTLE, params).await?.pop() else {
            return tx.rollback().await.map(|()| None);
        };
        let mut assignment = assignment(&row)?;
        if !news.outcomes.is_empty() || news.outage_since.is_some() {
            assignment.failures = store_outcomes(&tx, id, news).await?;
        }
        if assignment.failures > 0 && !assignment.is_stopped {
            // While the endpoint is down, any one of them will do as a probe.
            let limit = if pace.is_down() { 1 } else { DUE_AT_ONCE };
            let params: Params = &[&id.0, &news.under_way, &pace.is_down(), &limit];
            for due in tx.query(queries::FAILURES_DUE, params).await?.iter().rev() {
                assignment.due.push((failures::notice(due)?, rows::get(due, "retries")?));
            }
        }
        tx.commit().await?;
        (lease.token, lease.revision) = (token, rows::get(&row, "revision")?);
        Ok(Some(assignment))
    }
}

/// Returns how many failures the endpoint has now.
async fn store_outcomes(tx: &Tx, id: WebhookId, news: &Settlement) -> Result<i64, Error> {
    let failed: Vec<_> = news.outcomes.values().flatten().collect();
    let delivered = news.outcomes.iter().filter(|(_, failed)| failed.is_none());
    let delivered: Vec<_> = delivered.map(|(event, _)| *event).collect();
    failures::put(tx, id, &failed).await?;
    tx.execute(queries::FAILURES_DELETE, &[&id.0, &delivered]).await?;
    if let Some(since) = news.outage_since {
        tx.execute(queries::FAILURES_WAKE, &[&id.0, &since]).await?;
    }
    rows::get(rows::only(&tx.query(queries::FAILURES_COUNT, &[&id.0]).await?)?, "failures")
}

fn assignment(row: &Row) -> Result<Assignment, Error> {
    let secrets = rows::get::<Vec<&str>>(row, "secrets")?.into_iter().map(str::parse);
    Ok(Assignment {
        url: rows::get(row, "url")?,
        types: rows::get(row, "types")?,
        secrets: secrets.collect::<Result<_, _>>().map_err(Error::Inconsistent)?,
        is_stopped: rows::get::<Option<&str>>(row, "stopped")?.is_some(),
        sample: rows::get(row, "sample")?,
        failures: rows::get(row, "failures")?,
        due: Vec::new(),
        now: rows::get(row, "settled_at")?,
    })
}
