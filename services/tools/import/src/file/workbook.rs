//! What .xlsx and .ods share: the bound on their unpacked size, the choice of a sheet, and merged cells.

use std::{
    fmt::Display,
    io::{self, Cursor, Read},
};

use calamine::{Dimensions, Sheet, SheetType, SheetVisible};
use zip::ZipArchive;

use super::{ods::Ods, xlsx::Xlsx};
use crate::{
    fault::{Fault, quoted},
    header,
    table::{TOP_ROWS, Table, too_much},
};

pub const MAX_UNPACKED_MIB: usize = 256;

pub type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub trait Workbook {
    fn sheets(&self) -> &[Sheet];

    /// The cells of a sheet's first `rows`.
    fn cells(&mut self, sheet: &str, rows: usize) -> Result<Table, Fault>;

    fn merged(&mut self, sheet: &str) -> Result<Vec<Dimensions>, Fault>;
}

pub fn read(bytes: &[u8], wanted: Option<&str>) -> Result<(Table, Vec<String>), Fault> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    check_unpacked_size(&mut archive)?;
    let mut workbook: Box<dyn Workbook> = match archive.index_for_name("content.xml") {
        Some(_) => Box::new(Ods::open(bytes, &mut archive)?),
        None => Box::new(Xlsx::open(bytes, &mut archive)?),
    };
    let (sheet, notes) = match wanted {
        Some(name) if workbook.sheets().iter().any(|sheet| sheet.name == name) => {
            (name.into(), Vec::new())
        }
        Some(name) => {
            let names = listed(workbook.sheets().iter().map(|sheet| &sheet.name));
            return Err(Fault::in_file(format!(
                "there is no sheet {}, only {names}",
                quoted(name)
            )));
        }
        None => choose(&mut *workbook)?,
    };
    let mut table = workbook.cells(&sheet, usize::MAX)?;
    for Dimensions { start: (top, place), end: (bottom, _) } in workbook.merged(&sheet)? {
        spread(&mut table, top as usize + 1, bottom as usize + 1, place as usize)?;
    }
    Ok((table, notes))
}

pub fn unreadable(cause: impl Display) -> Fault {
    Fault::in_file(format!("the file cannot be read as .xlsx or .ods: {cause}"))
}

pub fn too_large() -> Fault {
    too_much(MAX_UNPACKED_MIB, "MiB when it is unpacked")
}

/// One file of the archive.
pub fn part(archive: &mut Archive<'_>, name: &str) -> Result<String, Fault> {
    io::read_to_string(archive.by_name(name).map_err(unreadable)?).map_err(unreadable)
}

/// The sizes that an archive declares may be false, so each part is unpacked once, up to its size.
fn check_unpacked_size(archive: &mut Archive<'_>) -> Result<(), Fault> {
    let mut left = (MAX_UNPACKED_MIB as u64) << 20;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        let size = part.size();
        left = left.checked_sub(size).ok_or_else(too_large)?;
        if io::copy(&mut part.take(size + 1), &mut io::sink()).map_err(unreadable)? > size {
            return Err(unreadable("a part of it is larger than it says"));
        }
    }
    Ok(())
}

/// The one sheet that is not hidden and has the headings, and a note for each of the others.
fn choose(workbook: &mut dyn Workbook) -> Result<(String, Vec<String>), Fault> {
    let (mut headed, mut others) = (Vec::new(), Vec::new());
    for Sheet { name, typ, visible } in workbook.sheets().to_vec() {
        if typ == SheetType::WorkSheet && visible == SheetVisible::Visible {
            let top = workbook.cells(&name, TOP_ROWS)?;
            if header::find(&top).is_some() {
                headed.push(name);
            } else if !top.rows.is_empty() {
                others.push(name);
            }
        }
    }
    let skipped = |name: &String| {
        format!("the sheet {} is skipped, because it has no column id", quoted(name))
    };
    match (&headed[..], &others[..]) {
        ([name], _) => Ok((name.clone(), others.iter().map(skipped).collect())),
        // Reading it says what is wrong with its headings.
        ([], [name, ..]) => Ok((name.clone(), Vec::new())),
        ([], []) => Err(Fault::in_file("the file is empty")),
        _ => Err(Fault::in_file(format!(
            "the sheets {} all have a column id; name one with --sheet",
            listed(headed.iter())
        ))),
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.map(|name| quoted(name)).collect::<Vec<_>>().join(", ")
}

/// A cell that is merged down a column stands beside several vouchers, and is meant for each.
fn spread(table: &mut Table, top: usize, bottom: usize, place: usize) -> Result<(), Fault> {
    let Some(cell) = table.rows.get(&top).and_then(|row| row.cells.get(&place)).cloned() else {
        return Ok(());
    };
    let below = table.rows.range(top + 1..).map(|(number, _)| *number);
    let covered: Vec<usize> = below.take_while(|number| *number <= bottom).collect();
    covered.into_iter().try_for_each(|number| table.put(number, place, cell.clone()))
}
