//! Reads an .ods workbook.
//!
//! calamine gives the values. It does not tell what a cell shows or which cells are merged, and it
//! expands every repeated row and column at once. So the document is surveyed first.

use std::{collections::HashMap, io::Cursor, ops::Range};

use calamine::{Data, Dimensions, Reader, Sheet};
use quick_xml::events::{BytesStart, Event};

use super::{
    typed,
    workbook::{Archive, MAX_UNPACKED_MIB, Workbook, part, too_large, unreadable},
};
use crate::{
    cells::is_shortened,
    fault::Fault,
    table::{Cell, MAX_CELLS, MAX_COLUMNS, Shown, Table, too_much, too_wide},
};

type Xml<'a> = quick_xml::Reader<&'a [u8]>;

pub struct Ods<'a> {
    book: calamine::Ods<Cursor<&'a [u8]>>,
    layouts: HashMap<String, Layout>,
}

#[derive(Default)]
struct Layout {
    blocks: Vec<Block>,
    merged: Vec<Dimensions>,
}

/// A filled cell with its repeats.
struct Block {
    rows: Range<u32>,
    places: Range<u32>,
    shown: String,
}

impl<'a> Ods<'a> {
    pub fn open(bytes: &'a [u8], archive: &mut Archive<'_>) -> Result<Self, Fault> {
        let layouts = survey(&part(archive, "content.xml")?)?;
        let book = calamine::Ods::new(Cursor::new(bytes)).map_err(unreadable)?;
        let names = book.sheet_names();
        Ok(Self { book, layouts: names.into_iter().zip(layouts).collect() })
    }

    fn layout(&self, sheet: &str) -> Result<&Layout, Fault> {
        self.layouts.get(sheet).ok_or_else(|| unreadable("a sheet is missing"))
    }
}

impl Workbook for Ods<'_> {
    fn sheets(&self) -> &[Sheet] {
        self.book.sheets_metadata()
    }

    fn cells(&mut self, sheet: &str, rows: usize) -> Result<Table, Fault> {
        let values = self.book.worksheet_range(sheet).map_err(unreadable)?;
        let mut table = Table::default();
        for block in &self.layout(sheet)?.blocks {
            let cell = block.cell(values.get_value((block.rows.start, block.places.start)));
            for row in block.rows.clone().take_while(|row| (*row as usize) < rows) {
                for place in block.places.clone() {
                    table.put(row as usize + 1, place as usize, cell.clone())?;
                }
            }
        }
        Ok(table)
    }

    fn merged(&mut self, sheet: &str) -> Result<Vec<Dimensions>, Fault> {
        Ok(self.layout(sheet)?.merged.clone())
    }
}

impl Block {
    fn cell(&self, data: Option<&Data>) -> Cell {
        let text = self.shown.trim();
        let (data, shown) = match data.unwrap_or(&Data::Empty) {
            Data::Empty => return Cell::plain(text),
            data @ Data::Float(number) if text.is_empty() || is_shortened(text) => {
                (data, typed::digits(*number))
            }
            data => (data, text.into()),
        };
        typed::cell(data, Shown::As(shown.into()), text.contains(':'))
    }
}

/// The layout of each sheet, unless the sheets are too large once their repeats are expanded.
fn survey(document: &str) -> Result<Vec<Layout>, Fault> {
    let mut xml = Xml::from_str(document);
    xml.config_mut().expand_empty_elements = true;
    let (mut layouts, mut layout) = (Vec::new(), Layout::default());
    let (mut rows, mut places) = (0..0, 0..0);
    let (mut cells_before, mut widest, mut cells, mut bytes) = (0, 0, 0, 0);
    loop {
        let tag = match xml.read_event().map_err(unreadable)? {
            Event::Start(tag) => tag,
            Event::End(tag) if tag.name().0 == "table:table" => {
                layouts.push(std::mem::take(&mut layout));
                (rows, widest, cells_before) = (0..0, 0, cells);
                continue;
            }
            Event::Eof => return Ok(layouts),
            _ => continue,
        };
        let next = |before: &Range<u32>, repeats| {
            before.end..before.end.saturating_add(number(&tag, repeats))
        };
        match tag.name().0 {
            "table:table-row" => (rows, places) = (next(&rows, "table:number-rows-repeated"), 0..0),
            "table:table-cell" | "table:covered-table-cell" => {
                places = next(&places, "table:number-columns-repeated");
                let shown = text_of(&mut xml, &tag)?;
                let has = |start| tag.attributes().flatten().any(|it| it.key.0.starts_with(start));
                if shown.is_empty() && !has("office:") && !has("table:formula") {
                    continue;
                }
                widest = widest.max(places.end as usize);
                if widest > MAX_COLUMNS {
                    return Err(too_wide(rows.start as usize + 1));
                }
                cells = cells_before + widest * rows.end as usize;
                if cells > MAX_CELLS {
                    return Err(too_much(MAX_CELLS, "cells, with the empty ones between"));
                }
                bytes += (tag.len() + shown.len()) * rows.len() * places.len();
                if bytes > MAX_UNPACKED_MIB << 20 {
                    return Err(too_large());
                }
                if let below @ 1.. = number(&tag, "table:number-rows-spanned").saturating_sub(1) {
                    let end = (rows.start.saturating_add(below), places.start);
                    layout.merged.push(Dimensions { start: (rows.start, places.start), end });
                }
                layout.blocks.push(Block { rows: rows.clone(), places: places.clone(), shown });
            }
            _ => {}
        }
    }
}

/// A count that is 1 unless the attribute says otherwise.
fn number(tag: &BytesStart<'_>, attribute: &str) -> u32 {
    let value = tag.try_get_attribute(attribute).ok().flatten();
    value.map_or(1, |it| it.value.parse().unwrap_or(u32::MAX))
}

/// What a cell shows. It reads to the cell's end, and leaves out its comment and its pictures.
fn text_of(xml: &mut Xml<'_>, cell: &BytesStart<'_>) -> Result<String, Fault> {
    let mut text = String::new();
    while text.len() <= MAX_UNPACKED_MIB << 20 {
        match xml.read_event().map_err(unreadable)? {
            Event::Start(tag) if tag.name().0 == "text:s" => {
                text += &" ".repeat(number(&tag, "text:c").min(u16::MAX.into()) as usize);
            }
            Event::Start(tag) if !tag.name().0.starts_with("text:") => {
                xml.read_to_end(tag.name()).map_err(unreadable)?;
            }
            Event::Text(part) => text += &part.xml10_content(),
            Event::GeneralRef(name) => {
                text += &quick_xml::escape::unescape(&format!("&{};", name.xml10_content()))
                    .map_err(unreadable)?;
            }
            Event::End(tag) if tag.name() == cell.name() => return Ok(text),
            Event::Eof => return Err(unreadable("it ends inside a cell")),
            _ => {}
        }
    }
    Err(too_large())
}
