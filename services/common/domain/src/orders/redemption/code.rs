//! The code that a buyer shows at the till. Whoever has it can use the order, so it is a secret.

use std::fmt;

use rand::seq::IndexedRandom;

use crate::half_width;

/// No two of these are mistaken for each other in print or in handwriting: there is no 0, 1, 2, 5 or 8,
/// and no B, G, I, L, O, Q, S, U or Z.
const ALPHABET: &[u8] = b"34679ACDEFHJKMNPRTVWXY";
/// With 22 characters to choose from, that is 71 random bits.
const LENGTH: usize = 16;
const GROUP: usize = 4;

/// It cannot be serialised or printed, so it reaches no event, log or export by accident.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Code(String);

impl Code {
    /// Draws from the thread's generator, which is cryptographically secure.
    pub fn generate() -> Self {
        let mut random = rand::rng();
        Self(
            ALPHABET
                .choose_iter(&mut random)
                .into_iter()
                .flatten()
                .take(LENGTH)
                .map(|b| char::from(*b))
                .collect(),
        )
    }

    /// Reads a code as people type or paste it. `None` if it cannot be one.
    pub fn read(text: &str) -> Option<Self> {
        let is_gap = |c: &char| {
            c.is_whitespace()
                || matches!(c, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{200b}')
        };
        let code: String =
            half_width(text).to_ascii_uppercase().chars().filter(|c| !is_gap(c)).collect();
        (code.len() == LENGTH && code.bytes().all(|b| ALPHABET.contains(&b))).then_some(Self(code))
    }

    /// The characters alone, as they are stored.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// In groups of four, for its owner.
    pub fn expose_in_groups(&self) -> String {
        let groups = (0..LENGTH).step_by(GROUP).map(|start| &self.0[start..start + GROUP]);
        groups.collect::<Vec<_>>().join("-")
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Code(hidden)")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_code_is_read_however_it_is_typed() {
        let code = Code::read("3467-9ACD-EFHJ-KMNP").unwrap();
        assert_eq!(code.expose_in_groups(), "3467-9ACD-EFHJ-KMNP");
        for typed in
            ["34679acdefhjkmnp\r\n", " 3467 9ACD\u{a0}EFHJ–KMNP", "３４６７－９ａｃｄ-EFHJ-KMNP"]
        {
            assert_eq!(Code::read(typed), Some(code.clone()), "{typed:?}");
        }
        for wrong in
            ["", "3467-9ACD-EFHJ-KMN", "3467-9ACD-EFHJ-KMNPP", "3467-9ACD-EFHJ-KMN0", "éééééééé"]
        {
            assert_eq!(Code::read(wrong), None, "{wrong:?}");
        }
    }

    #[test]
    fn every_place_of_a_code_takes_every_character_and_debug_shows_none() {
        let codes: Vec<Code> = (0..2_000).map(|_| Code::generate()).collect();
        let characters = |place| codes.iter().map(move |code| code.0.as_bytes()[place]);
        let choices = (0..LENGTH).map(|place| characters(place).collect::<HashSet<_>>().len());
        assert!(choices.map(|count| (count as f64).log2()).sum::<f64>() > 71.0);
        assert_eq!(format!("{:?}", codes[0]), "Code(hidden)");
    }
}
