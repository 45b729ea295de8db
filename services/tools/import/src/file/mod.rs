//! Reads a CSV file or a workbook. Its first bytes say which it is, and its name plays no part.

mod delimited;
#[cfg(test)]
mod fuzz;
mod ods;
mod quotes;
mod typed;
mod workbook;
#[cfg(test)]
mod workbook_tests;
mod xlsx;

use std::{borrow::Cow, fs::File, io::Read, path::Path};

pub use self::workbook::MAX_UNPACKED_MIB;
use crate::{
    fault::Fault,
    table::{MAX_MIB, Table},
};

const MAX_BYTES: usize = MAX_MIB << 20;
const ZIP_MARK: &[u8] = b"PK\x03\x04";
/// How an .xls file begins, and also an .xlsx file that has a password.
const COMPOUND_MARK: &[u8] = b"\xd0\xcf\x11\xe0";

/// Stops one byte past the limit, so that a huge file is refused as quickly as any.
pub fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The file's table, and a note for each sheet that is skipped. `sheet` names one of a workbook.
pub fn table(bytes: &[u8], sheet: Option<&str>) -> Result<(Table, Vec<String>), Fault> {
    if bytes.len() > MAX_BYTES {
        Err(Fault::in_file(format!("the file is larger than {MAX_MIB} MiB; split it")))
    } else if bytes.starts_with(COMPOUND_MARK) {
        Err(Fault::in_file(
            "the file is an .xls workbook, or has a password; save it as .xlsx with no password",
        ))
    } else if bytes.starts_with(ZIP_MARK) {
        workbook::read(bytes, sheet)
    } else if sheet.is_some() {
        Err(Fault::in_file("--sheet is for a workbook, and the file is not one"))
    } else {
        Ok((delimited::read(&text(bytes)?)?, Vec::new()))
    }
}

/// UTF-8, or the UTF-16 that a byte order mark announces.
fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => {
            let sound = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER));
            Err(Fault::in_file(format!(
                "line {} is not UTF-8, and the file does not say which encoding it has, such as \
                 GBK or Windows-1252; save it as .xlsx or \"CSV UTF-8\"",
                sound.count() + 1
            )))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_chooses_the_encoding() {
        let marked = "\u{feff}id,火锅";
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["id,火锅".as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(text(bytes).unwrap(), "id,火锅");
        }
    }

    #[test]
    fn what_is_not_text_is_named() {
        let cause = |bytes: &[u8]| table(bytes, None).err().unwrap().cause;
        assert!(cause(b"id,name\ntea,cr\xe8me\n").starts_with("line 2 is not UTF-8"));
        assert!(cause(b"PK\x03\x04\x14\0").contains("cannot be read as .xlsx or .ods"));
        assert!(cause(COMPOUND_MARK).contains("save it as .xlsx"));
        assert!(cause(&vec![b'a'; MAX_BYTES + 1]).contains("larger than 32 MiB"));
    }
}
