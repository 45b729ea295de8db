//! The deliveries that have failed and are set aside.

use jiff::Timestamp;
use seckill_domain::{
    TraceContext, UserId,
    webhook::{Notice, Subject, WebhookId},
};
use seckill_schema::queries::{self, Query};
use tokio_postgres::Row;
use uuid::Uuid;

use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
};

#[derive(Debug)]
pub struct FailedTry {
    pub notice: Notice,
    pub error: String,
    /// How many of its retries it has used, the next one included.
    pub retries: i32,
    /// `None` if it is given up.
    pub next_at: Option<Timestamp>,
    /// By `Retry-After`.
    pub not_before: Option<Timestamp>,
}

#[derive(Debug)]
pub struct StoredFailure {
    pub notice: Notice,
    pub attempts: i32,
    pub failed_at: Timestamp,
    pub last_error: String,
    pub next_at: Option<Timestamp>,
}

impl Ledger {
    /// In order of their events' ids.
    pub async fn failure_page(
        &self,
        id: WebhookId,
        after: Option<Uuid>,
        limit: usize,
    ) -> Result<Vec<StoredFailure>, Error> {
        let params: Params = &[&id.0, &after.unwrap_or_default(), &(limit as i64)];
        rows::each(&self.read(TxSettings::BROWSE, queries::FAILURES_PAGE, params).await?, |row| {
            Ok(StoredFailure {
                notice: notice(row)?,
                attempts: rows::get(row, "attempts")?,
                failed_at: rows::get(row, "failed_at")?,
                last_error: rows::get(row, "last_error")?,
                next_at: rows::get(row, "next_at")?,
            })
        })
    }

    /// Makes the failures of these events due now, or all if there is no list, and counts them.
    pub async fn retry_failures(
        &self,
        id: WebhookId,
        events: Option<&[Uuid]>,
    ) -> Result<Option<u64>, Error> {
        self.change_failures(id, queries::FAILURES_RETRY, &[&id.0, &events]).await
    }

    /// Forgets what was given up or missed, and counts the former.
    pub async fn discard_failures(&self, id: WebhookId) -> Result<Option<u64>, Error> {
        self.change_failures(id, queries::FAILURES_DISCARD, &[&id.0]).await
    }

    /// `None` if there is no such endpoint.
    pub(super) async fn change_failures(
        &self,
        id: WebhookId,
        query: Query,
        params: Params<'_>,
    ) -> Result<Option<u64>, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let exists = !tx.query(queries::WEBHOOKS_LOCK, &[&id.0]).await?.is_empty();
        let changed = tx.execute(query, params).await?;
        tx.execute(queries::FAILURES_COUNT, &[&id.0]).await?;
        tx.commit().await?;
        Ok(exists.then_some(changed))
    }

    /// Call it after the user's orders and entries are renamed. A failure that is stored before the
    /// lock is renamed here, and one that is stored after it takes its user from those.
    pub(crate) async fn rename_in_failures(
        &self,
        user: &UserId,
        alias: &UserId,
    ) -> Result<(), Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        tx.execute(queries::WEBHOOKS_LOCK, &[&None::<Uuid>]).await?;
        tx.execute(queries::FAILURES_RENAME, &[&user.as_str(), &alias.as_str()]).await?;
        tx.commit().await
    }
}

/// No event may be in `tries` twice.
pub(super) async fn put(tx: &Tx, id: WebhookId, tries: &[&FailedTry]) -> Result<(), Error> {
    let notices = column(tries, |it| &it.notice);
    let alias = UserId::for_erased();
    let params: Params = &[
        &id.0,
        &column(&notices, |it| it.id),
        &column(&notices, |it| &it.kind),
        &column(&notices, |it| it.time),
        &column(&notices, |it| &it.fields),
        &column(&notices, |it| it.user.as_ref().map(UserId::as_str)),
        &column(&notices, |it| it.subject.order.map(|order| order.0)),
        &column(&notices, |it| it.subject.entry_of.as_ref().map(|voucher| voucher.as_str())),
        &column(&notices, |it| &it.trace.parent),
        &column(&notices, |it| &it.trace.state),
        &column(tries, |it| &it.error),
        &column(tries, |it| it.retries),
        &column(tries, |it| it.next_at),
        &column(tries, |it| it.not_before),
        &alias.as_str(),
    ];
    tx.execute(queries::FAILURES_PUT, params).await.map(drop)
}

pub(super) fn notice(row: &Row) -> Result<Notice, Error> {
    Ok(Notice {
        id: rows::get(row, "event_id")?,
        kind: rows::get(row, "type")?,
        time: rows::get(row, "occurred_at")?,
        fields: rows::get(row, "fields")?,
        user: rows::id_or_null(row, "user_id")?,
        // An erasure finds a stored failure by its user.
        subject: Subject::default(),
        trace: TraceContext {
            parent: rows::get(row, "traceparent")?,
            state: rows::get(row, "tracestate")?,
        },
    })
}
