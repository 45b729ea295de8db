//! `seckill import`: creates and updates vouchers from a spreadsheet.
//!
//! The file is compared with the stored vouchers, and only the differences are sent. That is why a
//! second run changes nothing, and why an interrupted run needs no record of how far it got. Nothing
//! is sent until every row has passed.

mod cells;
mod columns;
mod fault;
mod file;
mod header;
mod lookalike;
mod plan;
mod report;
mod row;
mod sheet;
mod store;
mod table;

use std::{collections::HashMap, path::PathBuf};

use jiff::tz::TimeZone;
use seckill_client::Client;
use seckill_terminal::{
    UsageError, Verdict,
    output::{count, printable},
};

pub use self::{
    fault::Fault,
    plan::{Plan, Step},
};
use self::{
    plan::Stored,
    sheet::Sheet,
    store::{MaySet, Store},
};

/// Whom a voucher's history names, unless a token is given.
const USER: &str = "seckill-import";

#[derive(Debug, clap::Args)]
#[group(id = "import")]
pub struct Args {
    /// An .xlsx, .ods or CSV file with a row for each voucher
    file: PathBuf,
    /// The sheet to read, if several of a workbook have vouchers
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Check the file and print what would change, but change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also set back what was edited or deleted elsewhere
    #[arg(long)]
    overwrite: bool,
    /// The zone of the times that have no UTC offset, such as Asia/Shanghai or UTC
    #[arg(long, value_name = "ZONE", value_parser = cells::time_zone)]
    time_zone: Option<TimeZone>,
    #[command(flatten)]
    api: seckill_client::Settings,
}

/// The end of `--help`.
pub fn help() -> String {
    format!(
        "Columns:\n  {}, metadata.KEY\n\n\
         A new voucher needs id, name and total. An empty cell or a missing column leaves the stored \
         value alone, and {} clears it. A file may have {} rows and {} MiB, and a row {} columns. \
         A workbook may have {} MiB when it is unpacked.\n\n\
         Example:\n  seckill import friday.xlsx --time-zone Asia/Shanghai --dry-run",
        columns::names().collect::<Vec<_>>().join(", "),
        cells::NONE,
        count(table::MAX_ROWS),
        table::MAX_MIB,
        count(table::MAX_COLUMNS),
        file::MAX_UNPACKED_MIB,
    )
}

pub async fn run(args: &Args) -> anyhow::Result<Verdict> {
    let client = args.api.client(USER)?;
    let bytes = file::read(&args.file).map_err(|error| {
        UsageError(printable(&format!("cannot read {}: {error}", args.file.display())))
    })?;
    let import = Import {
        sheet: args.sheet.clone(),
        overwrite: args.overwrite,
        time_zone: args.time_zone.clone(),
        shows_progress: true,
    };
    let comparison = match import.compare(client, &bytes).await? {
        Ok(comparison) => comparison,
        Err(faults) => return report::refusal(&faults),
    };
    report::notes(comparison.notes())?;
    let plan = match comparison.plan() {
        Ok(plan) => plan,
        Err(faults) => return report::refusal(&faults),
    };
    report::plan(&plan)?;
    if args.dry_run {
        return report::dry_run(&plan);
    }
    report::outcome(&plan, &comparison.apply(&plan).await?)
}

/// How a file is read. [`Args`] explains the first three.
pub struct Import {
    pub sheet: Option<String>,
    pub overwrite: bool,
    pub time_zone: Option<TimeZone>,
    /// On standard error.
    pub shows_progress: bool,
}

/// A file, and the stored vouchers that it names.
pub struct Comparison {
    sheet: Sheet,
    store: Store,
    stored: HashMap<String, Stored>,
    time_zone: Option<TimeZone>,
}

impl Import {
    /// It changes nothing. The faults are those that keep the file from being read at all.
    pub async fn compare(
        &self,
        client: Client,
        file: &[u8],
    ) -> anyhow::Result<Result<Comparison, Vec<Fault>>> {
        let sheet = match Sheet::parse(file, self.sheet.as_deref()) {
            Ok(sheet) => sheet,
            Err(faults) => return Ok(Err(faults)),
        };
        let store = Store::open(client, self).await?;
        let has = |name: &str| sheet.header.columns.iter().any(|(_, column)| column.name == name);
        let may_set = MaySet { line: has("line"), limits: has("group") || has("one_per") };
        let stored = store.read_all(sheet.ids(), may_set).await?;
        Ok(Ok(Comparison { sheet, store, stored, time_zone: self.time_zone.clone() }))
    }
}

impl Comparison {
    /// What was skipped in the file.
    pub fn notes(&self) -> &[String] {
        &self.sheet.notes
    }

    pub fn plan(&self) -> Result<Plan<'_>, Vec<Fault>> {
        Plan::new(&self.sheet, &self.stored, self.time_zone.as_ref())
    }

    /// Returns the rows that the api refused.
    pub async fn apply(&self, plan: &Plan<'_>) -> anyhow::Result<Vec<Fault>> {
        self.store.write_all(&plan.steps).await
    }
}

/// A number as people type it, times ten to the power of `decimals`. `None` if it has two readings, or none.
pub fn read_number(text: &str, decimals: u32) -> Option<i64> {
    cells::scaled(&seckill_domain::half_width(text), decimals).ok()
}

/// The items of a list, whatever people put between them.
pub fn read_list(text: &str) -> Vec<String> {
    cells::items(&seckill_domain::half_width(text)).map(Into::into).collect()
}
