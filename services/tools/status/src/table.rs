//! A report for people.

use comfy_table::{CellAlignment, Table, presets};
use seckill_terminal::output::{count, counted, printable};

use crate::report::{Report, Sale};

/// The name comes last, so that a script written from right to left cannot move the figures.
const HEADINGS: [&str; 9] =
    ["VOUCHER", "STATE", "SOLD", "TOTAL", "PAID", "WAITING", "RATE/S", "BACKLOG", "NAME"];
const FIGURES: std::ops::Range<usize> = 2..8;
const NAME_WIDTH: usize = 32;

pub fn render(report: &Report) -> String {
    let at = report.at.strftime("%F %T UTC");
    if report.sales.is_empty() {
        return format!("{at}: no sale is live or scheduled.");
    }
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(HEADINGS).add_rows(report.sales.iter().map(row));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if FIGURES.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let backlog = counted(report.backlog.try_into().unwrap_or_default(), "order");
    let more = if report.more { "\nThere are more sales; use --limit or --voucher." } else { "" };
    format!("{}\n{at}: these sales have a backlog of {backlog} to confirm.{more}", table.trim_fmt())
}

fn row(sale: &Sale) -> [String; HEADINGS.len()] {
    [
        sale.voucher.id.to_string(),
        printable(&sale.voucher.state),
        count(sale.sold),
        count(sale.voucher.total),
        count(sale.paid),
        count(sale.waiting),
        sale.rate.map_or("-".into(), |rate| format!("{rate:.1}")),
        count(sale.backlog),
        console::truncate_str(&printable(&sale.voucher.name), NAME_WIDTH, "...").into(),
    ]
}
