//! The shop's endpoints, as admins set them up and see them.

mod failures;
mod lease;

use std::time::Duration;

use jiff::Timestamp;
use seckill_domain::{
    EventKind, deadlines,
    webhook::{
        MOST_ENDPOINTS, MOST_FAILURES, Position, Secret, Webhook, WebhookId, WebhookState,
        time_between,
    },
};
use seckill_schema::queries::{self, Query};
use tokio_postgres::{Row, types::Json};
use uuid::Uuid;

pub use self::{
    failures::{FailedTry, StoredFailure},
    lease::{Assignment, Claimed, Lease, Settlement},
};
use crate::{
    Error, Ledger,
    postgres::{
        rows,
        tx::{Params, TxSettings},
    },
};

/// More than one, so that a rotation which is repeated for want of an answer keeps the secret in use.
const OLD_SECRETS: i64 = 4;

/// What is `None` stays as it is. Any edit ends a pause between two tries.
#[derive(Debug, Default)]
pub struct WebhookEdit {
    pub url: Option<String>,
    pub types: Option<Option<Vec<EventKind>>>,
    pub paused: Option<bool>,
    /// The id of a sample to send.
    pub sample: Option<Uuid>,
}

/// A change of an endpoint that its notifier may not have seen yet.
#[must_use]
pub struct Unseen(Duration);

impl Unseen {
    /// Waits until no request can start on the old terms.
    pub async fn outlast(self) {
        tokio::time::sleep(self.0).await;
    }
}

impl Ledger {
    /// `None` if there are too many.
    pub async fn create_webhook(
        &self,
        url: &str,
        types: Option<&[EventKind]>,
        secret: &Secret,
    ) -> Result<Option<WebhookId>, Error> {
        let (id, tx) = (Uuid::now_v7(), self.begin(TxSettings::QUICK).await?);
        tx.run("LOCK webhooks", "LOCK webhooks IN SHARE ROW EXCLUSIVE MODE").await?;
        let params: Params = &[&id, &url, &types.map(names), &secret.reveal(), &MOST_ENDPOINTS];
        let created = tx.execute(queries::WEBHOOKS_CREATE, params).await?;
        tx.commit().await?;
        Ok((created > 0).then_some(WebhookId(id)))
    }

    /// All of them, the oldest first.
    pub async fn webhooks(&self) -> Result<Vec<Webhook>, Error> {
        rows::each(&self.read(TxSettings::QUICK, queries::WEBHOOKS_ALL, &[]).await?, webhook)
    }

    /// This and the next two give `None` if there is no such endpoint.
    pub async fn edit_webhook(
        &self,
        id: WebhookId,
        WebhookEdit { url, types, paused, sample }: WebhookEdit,
    ) -> Result<Option<Unseen>, Error> {
        let (has_types, types) = (types.is_some(), types.flatten().as_deref().map(names));
        let params: Params = &[&id.0, &url, &has_types, &types, &paused, &sample];
        let unseen = self.change_webhook(queries::WEBHOOKS_EDIT, params).await?;
        if types.is_some() {
            self.change_failures(id, queries::FAILURES_UNWANTED, &[&id.0]).await?;
        }
        Ok(unseen)
    }

    pub async fn rotate_webhook(
        &self,
        id: WebhookId,
        secret: &Secret,
        keep_old: Duration,
    ) -> Result<Option<Unseen>, Error> {
        let params: Params = &[&id.0, &secret.reveal(), &keep_old.as_secs_f64(), &OLD_SECRETS];
        self.change_webhook(queries::WEBHOOKS_ROTATE, params).await
    }

    pub async fn delete_webhook(&self, id: WebhookId) -> Result<Option<Unseen>, Error> {
        self.change_webhook(queries::WEBHOOKS_DELETE, &[&id.0]).await
    }

    async fn change_webhook(
        &self,
        query: Query,
        params: Params<'_>,
    ) -> Result<Option<Unseen>, Error> {
        let unseen = |row| {
            let permitted_at: Option<Timestamp> = rows::get(row, "permitted_at")?;
            let now = rows::get(row, "now")?;
            let left = |at| deadlines::WEBHOOK_PERMIT.saturating_sub(time_between(at, now));
            Ok(Unseen(permitted_at.map(left).unwrap_or_default()))
        };
        let changed = self.write(query, params).await?;
        changed.first().map(unseen).transpose()
    }
}

fn names(types: &[EventKind]) -> Vec<&'static str> {
    rows::column(types, |kind| kind.as_str())
}

fn webhook(row: &Row) -> Result<Webhook, Error> {
    let (now, settled_at) = (rows::get(row, "now")?, rows::get(row, "settled_at")?);
    // By then another notifier would have taken over.
    let is_unattended = time_between(settled_at, now) > deadlines::WEBHOOK_LEASE * 2;
    let (retrying, given_up): (i64, i64) =
        (rows::get(row, "retrying")?, rows::get(row, "given_up")?);
    let state = match rows::id_or_null(row, "stopped")? {
        Some(stopped) => stopped,
        None if is_unattended => WebhookState::Unattended,
        None if retrying + given_up >= MOST_FAILURES => WebhookState::Full,
        None if rows::get::<i32>(row, "strikes")? > 0 => WebhookState::Failing,
        None => WebhookState::Active,
    };
    let behind_since: Option<Timestamp> = rows::get(row, "behind_since")?;
    let behind_since = behind_since.unwrap_or(if is_unattended { settled_at } else { now });
    let positions = rows::get::<Json<Vec<Position>>>(row, "positions")?.0;
    Ok(Webhook {
        id: WebhookId(rows::get(row, "id")?),
        url: rows::get(row, "url")?,
        types: rows::get(row, "types")?,
        state,
        lag_seconds: time_between(behind_since, now).as_secs().cast_signed(),
        backlog: positions.iter().map(|at| at.end - at.next).sum(),
        retrying,
        given_up,
        missed: rows::get(row, "missed")?,
        last_success_at: rows::get(row, "last_success_at")?,
        last_error: rows::get(row, "last_error")?,
        last_error_at: rows::get(row, "last_error_at")?,
        created_at: rows::get(row, "created_at")?,
    })
}
