//! The filled cells of a sheet, whatever its file format, within the limits of an import.

use std::collections::BTreeMap;

use seckill_terminal::output::count;

use crate::fault::Fault;

pub const MAX_MIB: usize = 32;
/// The most vouchers in a file. Empty rows do not count.
pub const MAX_ROWS: usize = 50_000;
pub const MAX_COLUMNS: usize = 1_000;
pub const MAX_CELLS: usize = 4_000_000;
/// How far down the headings may be.
pub const TOP_ROWS: usize = 20;

#[derive(Clone)]
pub struct Cell {
    /// A workbook's number or time is written here in a way that has only one reading.
    pub value: String,
    pub shown: Shown,
}

/// What a person sees in a cell. That is what counts in a column of text.
#[derive(Clone)]
pub enum Shown {
    Value,
    As(Box<str>),
    /// It depends on the program that shows it.
    Unknown,
}

#[derive(Default)]
pub struct Record {
    /// As a spreadsheet numbers its rows.
    pub number: usize,
    /// By their places, which start at 0.
    pub cells: BTreeMap<usize, Cell>,
    /// In a CSV file, how many cells the row has, with the empty ones.
    pub width: Option<usize>,
}

#[derive(Default)]
pub struct Table {
    /// The rows that have a cell, by their numbers.
    pub rows: BTreeMap<usize, Record>,
    cells: usize,
    bytes: usize,
}

impl Cell {
    pub fn plain(text: &str) -> Self {
        Self { value: text.trim().into(), shown: Shown::Value }
    }

    pub fn text(&self) -> &str {
        match &self.shown {
            Shown::As(text) => text,
            Shown::Value | Shown::Unknown => &self.value,
        }
    }
}

impl Record {
    pub fn texts(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(|(place, cell)| (*place, cell.text()))
    }
}

impl Table {
    /// Adds a cell, unless it is empty.
    pub fn put(&mut self, number: usize, place: usize, cell: Cell) -> Result<(), Fault> {
        if cell.value.is_empty() {
            return Ok(());
        }
        (self.cells, self.bytes) = (self.cells + 1, self.bytes + cell.value.len());
        let row = self.rows.entry(number).or_insert_with(|| Record { number, ..Record::default() });
        row.cells.insert(place, cell);
        if place >= MAX_COLUMNS {
            Err(too_wide(number))
        } else if self.rows.len() > TOP_ROWS + MAX_ROWS {
            Err(too_much(MAX_ROWS, "rows"))
        } else if self.cells > MAX_CELLS {
            Err(too_much(MAX_CELLS, "cells"))
        } else if self.bytes > MAX_MIB << 20 {
            Err(too_much(MAX_MIB, "MiB of text"))
        } else {
            Ok(())
        }
    }
}

pub fn too_wide(row: usize) -> Fault {
    let most = count(MAX_COLUMNS);
    Fault::in_row(row, format!("it has more than {most} columns; delete those that are not used"))
}

pub fn too_much(most: usize, things: &str) -> Fault {
    Fault::in_file(format!("the file has more than {} {things}; split it", count(most)))
}
