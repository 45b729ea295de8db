//! The import's side of the REST api: reading the vouchers of a file, and writing its steps.

use std::{
    collections::{BTreeSet, HashMap},
    io::Write,
    time::Duration,
};

use anyhow::Context;
use futures_util::{StreamExt, stream};
use reqwest::{Method, header};
use seckill_client::Client;
use seckill_domain::VoucherId;
use seckill_terminal::{output::count, progress};
use serde_json::{Map, Value};

use super::{
    Import, cells,
    fault::Fault,
    plan::{Edit, Step, Stored},
};

/// The api answers the reads that arrive together with one query.
const READS_AT_ONCE: usize = 64;
/// Each write is a transaction, and a sale that is under way needs connections too.
const WRITES_AT_ONCE: usize = 16;
/// Enough for the api to restart, or for Postgres to fail over.
const PATIENCE: Duration = Duration::from_secs(30);
/// Longer than an api may go on showing a voucher as it was before another api's write.
const CACHE_LIFE: Duration = Duration::from_millis(300);
/// The `ETag` of a voucher that is as it was created.
const NEVER_EDITED: &str = "\"1\"";
const VOUCHERS_PER_LINE: u64 = 1_000;

/// Which of the terms that buyers can fix the file has a column for.
#[derive(Clone, Copy, Default)]
pub struct MaySet {
    pub line: bool,
    pub limits: bool,
}

pub struct Store {
    client: Client,
    /// Whether edits made elsewhere are kept, which takes the vouchers' histories.
    keeps_edits: bool,
    shows_progress: bool,
}

impl Store {
    /// Anyone may read vouchers, so a dry run would not notice a token that cannot write them. This
    /// asks for something that only an admin gets.
    pub async fn open(client: Client, import: &Import) -> anyhow::Result<Self> {
        let answer = client.get("/v1/blocked-users?limit=1").await?;
        answer.read::<Map<String, Value>>().context("cannot check the token at SECKILL_URL")?;
        let Import { overwrite, shows_progress, .. } = *import;
        Ok(Self { client: client.with_patience(PATIENCE), keeps_edits: !overwrite, shows_progress })
    }

    /// Those of the vouchers that exist or were deleted. They are read by id, so that the cost follows the size of
    /// the file and not the number of the shop's past sales.
    pub async fn read_all(
        &self,
        ids: BTreeSet<VoucherId>,
        may_set: MaySet,
    ) -> anyhow::Result<HashMap<String, Stored>> {
        // Waits for the api's cache to expire, so that no voucher that is read is older than the
        // start of this command.
        tokio::time::sleep(CACHE_LIFE).await;
        let read = async |id: &VoucherId| {
            let stored = self.read(id.as_str(), may_set).await;
            let stored = stored.with_context(|| format!("cannot read the voucher {id}"))?;
            Ok(stored.map(|stored| (id.to_string(), stored)))
        };
        run_all("Checked", self.shows_progress, READS_AT_ONCE, ids.iter().map(read)).await
    }

    async fn read(&self, id: &str, may_set: MaySet) -> anyhow::Result<Option<Stored>> {
        let mut answer = self.client.get(&format!("/v1/vouchers/{id}")).await?;
        let mut history: Vec<Edit> =
            match self.keeps_edits && answer.etag.as_deref() != Some(NEVER_EDITED) {
                true => self.client.list(&format!("/v1/vouchers/{id}/history")).await?,
                false => Vec::new(),
            };
        history.iter_mut().for_each(Edit::hide_rounds);
        if answer.code() == "voucher_not_found" {
            let deleted = Stored { voucher: Value::Null, etag: String::new(), history };
            return Ok(Some(deleted).filter(|deleted| !deleted.history.is_empty()));
        }
        let (etag, mut voucher) = (answer.etag.take(), Value::Object(answer.read()?));
        cells::hide_round(&mut voucher["seed_source"]);
        // The entries decide whether its line can still be changed, also if it is off by now.
        if voucher["line"]
            .as_str()
            .is_some_and(|line| line != "off" || may_set.line || may_set.limits)
        {
            let path = format!("/v1/vouchers/{id}/entries?limit=1");
            let page: Value = self.client.get(&path).await?.read()?;
            voucher["first_entry"] = page["items"][0].clone();
        }
        if may_set.limits {
            let path = format!("/v1/vouchers/{id}/orders?limit=1");
            let page: Value = self.client.get(&path).await?.read()?;
            voucher["first_order"] = page["items"][0].clone();
        }
        Ok(Some(Stored { voucher, etag: etag.context("the answer has no ETag")?, history }))
    }

    /// Returns the rows that the api refused, because their vouchers changed after the check.
    pub async fn write_all(&self, steps: &[Step<'_>]) -> anyhow::Result<Vec<Fault>> {
        let writes = steps.iter().map(|step| self.write(step));
        let mut refused: Vec<Fault> =
            run_all("Imported", self.shows_progress, WRITES_AT_ONCE, writes).await?;
        refused.sort_by_key(|fault| fault.row);
        Ok(refused)
    }

    async fn write(&self, step: &Step<'_>) -> anyhow::Result<Option<Fault>> {
        let request = match step.stored {
            None => self.client.request(Method::POST, "/v1/vouchers"),
            Some(stored) => self
                .client
                .request(Method::PATCH, &format!("/v1/vouchers/{}", step.id))
                .header(header::IF_MATCH, &stored.etag),
        };
        let answer = self.client.send(request.json(&step.body())).await?;
        let cause = match answer.code() {
            _ if answer.status.is_success() => return Ok(None),
            "voucher_exists" | "edit_conflict" | "voucher_not_found" => {
                // An earlier try, whose answer was lost, may be what changed it.
                tokio::time::sleep(CACHE_LIFE).await;
                if self
                    .read(step.id, MaySet::default())
                    .await?
                    .is_some_and(|now| step.is_done_in(&now.voucher))
                {
                    return Ok(None);
                }
                format!("someone else changed {} during the import", step.id)
            }
            _ if answer.status.is_client_error() => {
                format!("the api refused {}: {}", step.id, answer.cause())
            }
            _ => anyhow::bail!("for row {}, the api answered {}", step.row, answer.cause()),
        };
        Ok(Some(Fault::in_row(step.row, cause)))
    }
}

/// Does a job for each voucher until one fails. A terminal shows a bar, and a log gets a line now
/// and then.
async fn run_all<T, All: Default + Extend<T>>(
    verb: &str,
    shows_progress: bool,
    at_once: usize,
    jobs: impl ExactSizeIterator<Item = impl Future<Output = anyhow::Result<Option<T>>>>,
) -> anyhow::Result<All> {
    let (total, bar) = (count(jobs.len()), progress::bar(jobs.len(), "vouchers"));
    if !shows_progress {
        bar.finish_and_clear();
        bar.set_position(0);
    }
    let so_far = || format!("{verb} {} of {total} vouchers", count(bar.position()));
    let stopped = || format!("{}; run it again for the rest", so_far().to_lowercase());
    let (mut jobs, mut all) = (stream::iter(jobs).buffer_unordered(at_once), All::default());
    while let Some(result) = jobs.next().await {
        all.extend(result.with_context(stopped)?);
        bar.inc(1);
        if shows_progress && bar.is_hidden() && bar.position().is_multiple_of(VOUCHERS_PER_LINE) {
            // The import goes on if nobody reads its progress any more.
            let _ = writeln!(std::io::stderr(), "{}", so_far());
        }
    }
    Ok(all)
}
