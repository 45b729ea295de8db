//! Mutated CSV files and workbooks. A workbook's parts are mutated before they are packed, since the checksum
//! of the archive would stop nearly everything else.

use std::{
    collections::HashMap,
    io::{Cursor, Write},
};

use jiff::tz::TimeZone;
use seckill_fuzz::{bytes, texts};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{fault::Fault, plan::Plan, row::check_voucher, sheet::Sheet};

/// Each file of an archive, with its name.
type Parts = [(&'static str, &'static str)];

/// Only what a reader needs, so that most mutations hit something that counts.
const XLSX: &Parts = &[
    (
        "_rels/.rels",
        r#"<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#,
    ),
    (
        "xl/_rels/workbook.xml.rels",
        r#"<Relationships><Relationship Id="r1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/sheet1.xml"/></Relationships>"#,
    ),
    (
        "xl/workbook.xml",
        r#"<workbook><workbookPr date1904="0"/><sheets><sheet name="a" sheetId="1" state="visible" r:id="r1"/></sheets>
<definedNames><definedName name="n">a!$A$1</definedName></definedNames></workbook>"#,
    ),
    (
        "xl/styles.xml",
        r#"<styleSheet><numFmts count="2"><numFmt numFmtId="164" formatCode="[$-409]dd/mm/yy\ hh:mm"/>
<numFmt numFmtId="165" formatCode="000"/></numFmts><fonts count="1"><font><sz val="11"/><color rgb="FF000000"/></font></fonts>
<cellXfs count="3"><xf numFmtId="0" fontId="0"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>"#,
    ),
    (
        "xl/sharedStrings.xml",
        r#"<sst count="5" uniqueCount="5"><si><t>id</t></si><si><t>name</t></si><si><t>total</t></si>
<si><t>ends_at</t></si><si><r><t xml:space="preserve">Tea_x0020_</t></r><r><t>&amp; pie</t></r></si></sst>"#,
    ),
    (
        "xl/worksheets/sheet1.xml",
        r#"<worksheet><dimension ref="A1:D3"/><sheetData>
<row r="1"><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c><c t="s"><v>3</v></c></row>
<row r="2"><c r="A2" t="inlineStr"><is><t>tea</t></is></c><c r="B2" t="s"><v>4</v></c>
<c r="C2"><f t="shared" ref="C2:C3" si="0">E2+5</f><v>5</v></c><c r="D2" s="1"><v>73000.5</v></c></row>
<row r="3"><c r="A3" s="2"><v>7</v></c><c r="C3"><f t="shared" si="0"/><v>5</v></c></row>
</sheetData><mergeCells count="1"><mergeCell ref="B2:B3"/></mergeCells></worksheet>"#,
    ),
];

const ODS: &str = r#"<office:document-content><office:body><office:spreadsheet><table:table table:name="a">
<table:table-row><table:table-cell office:value-type="string"><text:p>id</text:p></table:table-cell>
<table:table-cell office:value-type="string"><text:p>name</text:p></table:table-cell>
<table:table-cell office:value-type="string"><text:p>total</text:p></table:table-cell>
<table:table-cell office:value-type="string"><text:p>ends_at</text:p></table:table-cell></table:table-row>
<table:table-row table:number-rows-repeated="2"><table:table-cell table:number-columns-repeated="4"/></table:table-row>
<table:table-row table:number-rows-repeated="1"><table:table-cell office:value-type="string" table:number-rows-spanned="1"><text:p>tea</text:p></table:table-cell>
<table:table-cell office:value-type="string" table:number-columns-repeated="1"><text:p>Tea<text:s text:c="2"/>&amp; pie</text:p></table:table-cell>
<table:table-cell office:value-type="float" office:value="5"><text:p>5</text:p></table:table-cell>
<table:table-cell office:value-type="date" office:date-value="2100-03-04T10:00:00"><text:p>10:00</text:p></table:table-cell>
</table:table-row></table:table></office:spreadsheet></office:body></office:document-content>"#;

/// Either each row becomes a voucher that the api takes, or the faults are named and are safe to print.
fn imports(file: &[u8]) -> bool {
    let refuse = |faults: Vec<Fault>| {
        assert!(!faults.is_empty());
        assert!(faults.iter().all(|fault| !fault.to_string().contains(char::is_control)));
        false
    };
    let (sheet, stored) = match Sheet::parse(file, None) {
        Ok(sheet) => (sheet, HashMap::new()),
        Err(faults) => return refuse(faults),
    };
    Plan::new(&sheet, &stored, Some(&TimeZone::UTC)).map_or_else(refuse, |plan| {
        assert_eq!(plan.steps.len(), sheet.rows.len());
        plan.steps.iter().for_each(|step| assert_eq!(check_voucher(&step.body()), Ok(())));
        true
    })
}

fn pack(parts: &Parts, place: usize, content: &[u8]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let plain = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (number, (name, own)) in parts.iter().enumerate() {
        archive.start_file(*name, plain).unwrap();
        archive.write_all(if number == place { content } else { own.as_bytes() }).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn fuzz_part(parts: &Parts, name: &str) {
    let place = parts.iter().position(|part| part.0.ends_with(name)).unwrap();
    bytes(&[parts[place].1], |content| imports(&pack(parts, place, content)));
}

#[test]
fn a_csv_file_is_imported_whole_or_refused() {
    let samples = [
        "id,name,total,price,currency,ends_at\r\ntea,\"Tea, \"\"hot\"\"\",5,19.90,CNY,2100-11-15 09:00\r\n",
        "\u{feff}Friday\n\nID;Name;Total;Paused;Stores;One per;# Notes\na;A;1;yes;bund, pier;email;x",
        "sep=|\nid|name|total|line|group|metadata.sku\na|A|1|waitlist|g|007\nb|B|2|off|g|\n",
    ];
    bytes(&samples, imports);
}

#[test]
fn any_text_that_a_csv_writer_puts_into_a_cell_is_read_from_it() {
    texts(&["Tea, \"hot\"", "two\r\nlines; one\tcell", " \"王\" "], |text| {
        for separator in *b",;\t" {
            let mut file = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
            for row in [["id", "name", "total"], ["a", text, "1"], ["b", "B", "2"]] {
                file.write_record(row).unwrap();
            }
            let sheet = Sheet::parse(&file.into_inner().unwrap(), None).unwrap();
            let cells = |row| ["id", "name", "total"].map(|name| sheet.cell(row, name));
            let rows: Vec<_> = sheet.rows.iter().map(cells).collect();
            assert_eq!(rows, [["a", text.trim(), "1"], ["b", "B", "2"]]);
        }
        text.contains(['"', '\n'])
    });
}

#[test]
fn an_xlsx_sheet_is_imported_whole_or_refused() {
    fuzz_part(XLSX, "sheet1.xml");
}

#[test]
fn so_is_one_with_other_strings() {
    fuzz_part(XLSX, "sharedStrings.xml");
}

#[test]
fn so_is_one_with_other_styles() {
    fuzz_part(XLSX, "styles.xml");
}

#[test]
fn so_is_one_with_another_list_of_sheets() {
    fuzz_part(XLSX, "workbook.xml");
}

#[test]
fn so_is_one_whose_archive_is_damaged() {
    bytes(&[pack(XLSX, usize::MAX, &[])], imports);
}

#[test]
fn an_ods_sheet_is_imported_whole_or_refused() {
    let parts = [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", ODS),
    ];
    fuzz_part(&parts, "content.xml");
}
