//! Reads an .xlsx sheet cell by cell, so that a stray cell far away costs no memory.

use std::io::Cursor;

use calamine::{Data, DataRef, Dimensions, Reader, Sheet};

use super::{
    typed,
    workbook::{Archive, Workbook, part, unreadable},
};
use crate::{
    cells::NO_RESULT,
    fault::Fault,
    table::{Cell, Shown, Table},
};

pub struct Xlsx<'a> {
    book: calamine::Xlsx<Cursor<&'a [u8]>>,
    /// A library that writes a formula does not compute it. It stores 0 or nothing, and sets this.
    is_uncomputed: bool,
}

impl<'a> Xlsx<'a> {
    pub fn open(bytes: &'a [u8], archive: &mut Archive<'_>) -> Result<Self, Fault> {
        let book = calamine::Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
        let is_uncomputed = part(archive, "xl/workbook.xml")?.contains(r#"fullCalcOnLoad="1""#);
        Ok(Self { book, is_uncomputed })
    }
}

impl Workbook for Xlsx<'_> {
    fn sheets(&self) -> &[Sheet] {
        self.book.sheets_metadata()
    }

    fn cells(&mut self, sheet: &str, rows: usize) -> Result<Table, Fault> {
        let mut table = Table::default();
        let is_wanted = |(row, _): (u32, u32)| (row as usize) < rows;
        let mut put =
            |(row, place): (u32, u32), cell| table.put(row as usize + 1, place as usize, cell);

        let mut reader = self.book.worksheet_cells_reader(sheet).map_err(unreadable)?;
        while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)?
            && is_wanted(cell.get_position())
        {
            let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
            let format = format.map_or("General", |format| &format.format_code);
            let data = Data::from(cell.get_value().clone());
            put(
                cell.get_position(),
                typed::cell(&data, shown(&data, format), format.contains(['h', 'H'])),
            )?;
        }
        drop(reader);

        // The reader gives a cell's format or its formula, but not both.
        let mut reader = self.book.worksheet_cells_reader(sheet).map_err(unreadable)?;
        while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(unreadable)?
            && is_wanted(cell.pos)
        {
            if cell.formula.is_some() && (self.is_uncomputed || cell.value == DataRef::Empty) {
                put(cell.pos, Cell::plain(NO_RESULT))?;
            }
        }
        Ok(table)
    }

    fn merged(&mut self, sheet: &str) -> Result<Vec<Dimensions>, Fault> {
        self.book.merge_cells_by_sheet_name(sheet).map_err(unreadable)
    }
}

/// The file has only a cell's format, and not its text. These formats look the same everywhere.
fn shown(data: &Data, format: &str) -> Shown {
    match *data {
        Data::Float(number) if format.eq_ignore_ascii_case("general") || format == "@" => {
            Shown::As(typed::digits(number).into())
        }
        Data::Float(number) if number.fract() == 0.0 && format.bytes().all(|byte| byte == b'0') => {
            Shown::As(format!("{number:0width$}", width = format.len().min(255)).into())
        }
        _ => Shown::Unknown,
    }
}
