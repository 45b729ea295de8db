use std::{
    collections::HashMap,
    io::{Cursor, Write},
};

use jiff::tz::TimeZone;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};
use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{
    fault::Fault,
    plan::{Plan, Step},
    sheet::Sheet,
};

/// The new vouchers of a file, or its faults.
fn read(bytes: &[u8], name: Option<&str>) -> Result<Vec<Value>, String> {
    let listed =
        |faults: Vec<Fault>| faults.iter().map(|fault| format!("{fault}\n")).collect::<String>();
    let (sheet, stored) = (Sheet::parse(bytes, name).map_err(listed)?, HashMap::new());
    let plan = Plan::new(&sheet, &stored, Some(&TimeZone::UTC)).map_err(listed)?;
    Ok(plan.steps.iter().map(Step::body).collect())
}

fn add_tea<'a>(book: &'a mut Workbook, heading: &str) -> &'a mut Worksheet {
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["id", "name", "total", heading]).unwrap();
    sheet.write_row(1, 0, ["tea", "Tea", "5"]).unwrap()
}

/// Reads a voucher with a fourth column, whose cell D2 is left to `fill`.
fn xlsx(heading: &str, fill: impl FnOnce(&mut Worksheet)) -> Result<Value, String> {
    let mut book = Workbook::new();
    fill(add_tea(&mut book, heading));
    read(&book.save_to_buffer().unwrap(), None).map(|mut vouchers| vouchers.remove(0))
}

fn number(heading: &str, value: f64, format: &str) -> Result<Value, String> {
    let format = Format::new().set_num_format(format);
    xlsx(heading, |sheet| _ = sheet.write_with_format(1, 3, value, &format).unwrap())
}

fn time(heading: &str, value: &str, format: &str) -> Result<Value, String> {
    number(heading, ExcelDateTime::parse_from_str(value).unwrap().to_excel(), format)
}

fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn midnight_is_a_time_only_if_the_cell_shows_one() {
    let midnight = time("ends_at", "2030-03-04", "dd/mm/yy hh:mm").unwrap();
    assert_eq!(midnight["ends_at"], "2030-03-04T00:00:00Z");
    let day = time("ends_at", "2030-03-04", "dd/mm/yy").unwrap_err();
    assert!(day.contains("the start or the end of that day"), "{day}");
    assert!(time("starts_at", "10:00", "hh:mm").unwrap_err().contains("not a time"));
    assert!(time("pay_within_seconds", "00:15", "[h]:mm").unwrap_err().contains("not a number"));
    assert!(time("Go live", "10:00", "hh:mm").unwrap_err().contains("starts_at"));
}

#[test]
fn a_number_in_a_column_of_text_is_taken_only_as_it_is_shown() {
    for (value, format, text) in
        [(417.0, "00000", "00417"), (1.255, "General", "1.255"), (4e12, "General", "4000000000000")]
    {
        assert_eq!(number("metadata.a", value, format).unwrap()["metadata"]["a"], text);
    }
    for (value, format) in [(0.2, "0%"), (47_000.0, "d-mmm"), (1.234_567_890_123_456e18, "0")] {
        let fault = number("metadata.a", value, format).unwrap_err();
        assert!(fault.contains("format the column as text"), "{fault}");
    }
}

#[test]
fn a_formula_that_was_never_computed_is_not_taken_for_zero() {
    let fault = xlsx("max_rebuys", |sheet| _ = sheet.write_formula(1, 3, "=1+1").unwrap());
    assert!(fault.unwrap_err().contains("has not been computed"));
}

#[test]
fn one_of_several_sheets_is_never_picked_by_chance() {
    let mut book = Workbook::new();
    add_tea(&mut book, "Notes").set_name("Friday").unwrap();
    add_tea(&mut book, "Notes").set_name("Old").unwrap().set_hidden(true);
    assert_eq!(read(&book.save_to_buffer().unwrap(), None).unwrap().len(), 1);

    add_tea(&mut book, "max_rebuys").set_name("Monday").unwrap().write(1, 3, 2).unwrap();
    let bytes = book.save_to_buffer().unwrap();
    assert!(read(&bytes, None).unwrap_err().contains(r#""Friday", "Monday" all have"#));
    assert_eq!(read(&bytes, Some("Monday")).unwrap()[0]["max_rebuys"], json!(2));
    assert!(read(&bytes, Some("Sunday")).unwrap_err().contains("there is no sheet"));
}

#[test]
fn a_small_file_that_stands_for_a_huge_sheet_is_refused() {
    let corner = xlsx("Notes", |sheet| _ = sheet.write(1_048_575, 16_383, "x").unwrap());
    assert!(corner.unwrap_err().contains("more than 1,000 columns"));

    let repeated = |rows: u32, columns: u32, text: &str| {
        let content = format!(
            r#"<table:table table:name="a"><table:table-row table:number-rows-repeated="{rows}">
               <table:table-cell office:value-type="string" table:number-columns-repeated="{columns}">
               <text:p>{text}</text:p></table:table-cell></table:table-row></table:table>"#
        );
        read(&zip(&[("content.xml", &content)]), None).unwrap_err()
    };
    assert!(repeated(1, 16_384, "x").contains("more than 1,000 columns"));
    assert!(repeated(1_000_000, 99, "x").contains("more than 4,000,000 cells"));
    assert!(repeated(1_000, 100, &"x".repeat(10_000)).contains("256 MiB when it is unpacked"));
}

#[test]
fn the_unpacked_size_is_bounded_whatever_the_archive_declares() {
    let declaring = |size: u32| {
        let mut bytes = zip(&[("xl/sharedStrings.xml", &" ".repeat(10_000))]);
        let entry = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
        bytes[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        read(&bytes, None).unwrap_err()
    };
    assert!(declaring(257 << 20).contains("256 MiB when it is unpacked"));
    assert!(declaring(10).contains("larger than"), "{}", declaring(10));
}
