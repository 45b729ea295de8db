//! Small changes of an input.

use std::ops::Range;

use rand::{RngExt, rngs::StdRng};

const LONGEST_PIECE: usize = 24;
const MARKS: &[u8] = b" \t\r\n\0\x1b\"'\\,;.:=&%+-_/@#?*[]{}<>()eE019";
/// The edges of integers, floats, dates and sheets, and numbers that only some parsers take.
const NUMBERS: &str = "0 1 -1 +1 00 12 13 24 31 60 255 256 999 1000 9999 65536 1048577 2147483647 2147483648 \
    4294967295 4294967296 9007199254740993 9223372036854775807 9223372036854775808 18446744073709551615 \
    18446744073709551616 99999999999999999999999999999999 0.5 1.000 1e3 1e308 1e-999 NaN inf null true";
/// Characters that are wide, blank or invisible, that are digits of another script, or that change their
/// length with their case, and escapes that stand for no character.
const ODDITIES: &str = "é|王|😀|ß|İ|ς|\u{212a}|５|٣|²|\u{a0}|\u{85}|\u{2003}|\u{200b}|\u{202e}|\u{feff}|\u{301}|\
    %00|%ff|%2|\\u0000|\\ud800|&#0;|&#xd800;|&amp;";

/// The sample with each of its numbers in turn replaced by each of [`NUMBERS`].
pub(crate) fn edges(sample: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let starts_number = |at: &usize| {
        sample[*at].is_ascii_digit() && !sample[..*at].last().is_some_and(u8::is_ascii_digit)
    };
    (0..sample.len()).filter(starts_number).flat_map(move |at| {
        let rest = &sample[digits_from(sample, at).end..];
        NUMBERS.split(' ').map(move |number| [&sample[..at], number.as_bytes(), rest].concat())
    })
}

/// One change or a few. `donor` lends pieces, so that the words of the format come up in new places.
pub(crate) fn some(parent: &[u8], donor: &[u8], random: &mut StdRng) -> Vec<u8> {
    let mut input = parent.to_vec();
    while input == parent || random.random_ratio(1, 3) {
        once(&mut input, donor, random);
    }
    input
}

fn once(input: &mut Vec<u8>, donor: &[u8], random: &mut StdRng) {
    let part = piece(input, random);
    let (place, one) = (part.start..part.start, part.start..input.len().min(part.start + 1));
    let place_or_one = if random.random() { place.clone() } else { one.clone() };
    let (gone, new) = match random.random_range(0..11) {
        0 => (one, Vec::new()),
        1 => (part, Vec::new()),
        2 => (place_or_one, vec![random.random()]),
        3 | 4 => (place_or_one, vec![MARKS[random.random_range(0..MARKS.len())]]),
        5 => (place_or_one, any(ODDITIES, '|', random)),
        6 => (digits_from(input, part.start), any(NUMBERS, ' ', random)),
        7 => (place, input[part].repeat(random.random_range(1..=8))),
        8 => (if random.random() { place } else { part }, donor[piece(donor, random)].to_vec()),
        9 => (part.clone(), input[part].to_ascii_uppercase()),
        _ if random.random_ratio(1, 4) => (part.start..input.len(), Vec::new()),
        _ => (one, donor[piece(donor, random)].iter().take(1).copied().collect()),
    };
    input.splice(gone, new);
}

fn piece(input: &[u8], random: &mut StdRng) -> Range<usize> {
    let start = random.random_range(0..=input.len());
    start..input.len().min(start + random.random_range(1..=LONGEST_PIECE))
}

fn any(words: &str, separator: char, random: &mut StdRng) -> Vec<u8> {
    let words: Vec<&str> = words.split(separator).collect();
    words[random.random_range(0..words.len())].into()
}

/// The next run of digits.
fn digits_from(input: &[u8], from: usize) -> Range<usize> {
    let start = from + input[from..].iter().position(u8::is_ascii_digit).unwrap_or(0);
    start..start + input[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}
