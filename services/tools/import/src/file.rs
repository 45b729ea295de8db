//! The file as text, within the size limit.

use std::{borrow::Cow, fs::File, io::Read, path::Path};

use super::fault::Fault;

pub const MAX_MIB: usize = 32;
const MAX_BYTES: usize = MAX_MIB << 20;
/// How a zip archive (.xlsx, .ods, .numbers) and an .xls file begin.
const WORKBOOK_MARKS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

/// Stops one byte past the limit, so that a huge file is refused as quickly as any.
pub fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// UTF-8, or the UTF-16 that a byte order mark announces.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    if WORKBOOK_MARKS.iter().any(|mark| bytes.starts_with(mark)) {
        return Err(Fault::in_file(
            "the file is a workbook, such as .xlsx, .xls or .ods; save the sheet as \"CSV UTF-8\"",
        ));
    }
    if bytes.len() > MAX_BYTES {
        return Err(Fault::in_file(format!("the file is larger than {MAX_MIB} MiB; split it")));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => {
            let sound = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER));
            Err(Fault::in_file(format!(
                "line {} is not UTF-8, and the file does not say which encoding it has, such as \
                 GBK or Windows-1252; save it as \"CSV UTF-8\"",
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
        let cause = |bytes: &[u8]| text(bytes).unwrap_err().cause;
        assert!(cause(b"id,name\ntea,cr\xe8me\n").starts_with("line 2 is not UTF-8"));
        assert!(cause(b"PK\x03\x04\x14\0").contains(".xlsx"));
        assert!(cause(&vec![b'a'; MAX_BYTES + 1]).contains("larger than 32 MiB"));
    }
}
