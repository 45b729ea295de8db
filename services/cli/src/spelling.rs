//! Tells a typing mistake (a slip) from a different word.

/// Whether `typed` is `known`, or within a slip or two of it. A short word allows fewer slips.
pub fn is_near(typed: &str, known: &str) -> bool {
    let slips = match known.len() {
        0..=3 => 0,
        4..=7 => 1,
        _ => 2,
    };
    let letters = |text: &str| text.chars().collect::<Vec<_>>();
    is_within(&letters(typed), &letters(known), slips)
}

/// A slip adds, drops or replaces a letter, or swaps two.
fn is_within(typed: &[char], known: &[char], slips: usize) -> bool {
    let same = typed.iter().zip(known).take_while(|(a, b)| a == b).count();
    let (typed, known) = (&typed[same..], &known[same..]);
    if typed.is_empty() || known.is_empty() || slips == 0 {
        return typed.len().max(known.len()) <= slips;
    }
    let rest_fits = |a: usize, b: usize| is_within(&typed[a..], &known[b..], slips - 1);
    let is_swap = matches!((typed, known), ([a, b, ..], [c, d, ..]) if a == d && b == c);
    rest_fits(1, 0) || rest_fits(0, 1) || rest_fits(1, 1) || (is_swap && rest_fits(2, 2))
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
