//! Tells a typing mistake (a slip) from a different word.

/// Whether `typed` is `known`, or within a slip or two of it. A slip adds, drops or replaces a letter,
/// or swaps two. A short word allows fewer.
pub fn is_near(typed: &str, known: &str) -> bool {
    let slips = match known.len() {
        0..=3 => 0,
        4..=7 => 1,
        _ => 2,
    };
    strsim::osa_distance(typed, known) <= slips
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_near_and_another_word_is_not() {
        for typed in ["price", "prise", "pirce", "pric", "prices"] {
            assert!(is_near(typed, "price"), "{typed}");
        }
        assert!(is_near("curancy", "currency"));
        for (typed, known) in [("notes", "name"), ("place", "price"), ("ad", "id"), ("", "total")] {
            assert!(!is_near(typed, known), "{typed}");
        }
    }
}
