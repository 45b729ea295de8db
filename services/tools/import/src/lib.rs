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

use std::path::PathBuf;

use jiff::tz::TimeZone;
use seckill_terminal::{
    UsageError, Verdict,
    output::{count, printable},
};

use self::{
    plan::Plan,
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
    let sheet = match Sheet::parse(&bytes, args.sheet.as_deref()) {
        Ok(sheet) => sheet,
        Err(faults) => return report::refusal(&faults),
    };
    report::notes(&sheet.notes)?;

    let store = Store::open(client, !args.overwrite).await?;
    let has = |name: &str| sheet.header.columns.iter().any(|(_, column)| column.name == name);
    let may_set = MaySet { line: has("line"), limits: has("group") || has("one_per") };
    let stored = store.read_all(sheet.ids(), may_set).await?;
    let plan = match Plan::new(&sheet, &stored, args.time_zone.as_ref()) {
        Ok(plan) => plan,
        Err(faults) => return report::refusal(&faults),
    };
    report::plan(&plan)?;
    if args.dry_run {
        return report::dry_run(&plan);
    }
    let refused = store.write_all(&plan.steps).await?;
    report::outcome(&plan, &refused)
}
