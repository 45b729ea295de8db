//! Feeds a parser with mutations of some samples. Only tests use it, each in a module named `fuzz`.
//!
//! A test's check asserts what must hold, and returns whether the parser accepted the input. Accepted inputs
//! are mutated further, so a run wanders through what the parser takes. It does not measure coverage.
//!
//! A test tries the same few cases every time, unless `scripts/fuzz` sets `FUZZ_SEED` and `FUZZ_SECONDS`.

mod mutate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

const FEWEST_CASES: u64 = 500;
const MOST_KEPT: usize = 256;
/// How much longer than the longest sample an input may be, and still be kept.
const MOST_GROWTH: usize = 256;

/// Like [`bytes`], for a parser of text.
pub fn texts(samples: &[&str], check: impl Fn(&str) -> bool) {
    bytes(samples, |input| check(&String::from_utf8_lossy(input)));
}

/// # Panics
///
/// With the input for which `check` panics. Also if it refuses a sample, or if it accepts all mutations or none,
/// since it has then checked nothing.
pub fn bytes(samples: &[impl AsRef<[u8]>], check: impl Fn(&[u8]) -> bool) {
    let (seed, time) = (number("FUZZ_SEED"), Duration::from_secs(number("FUZZ_SECONDS")));
    let accepts = |input: &[u8]| {
        catch_unwind(AssertUnwindSafe(|| check(input)))
            .unwrap_or_else(|_| panic!("seed {seed} fails with b\"{}\"", input.escape_ascii()))
    };
    let samples: Vec<&[u8]> = samples.iter().map(AsRef::as_ref).collect();
    for sample in &samples {
        assert!(accepts(sample), "the sample b\"{}\" is refused", sample.escape_ascii());
    }
    let longest = samples.iter().map(|sample| sample.len()).max().expect("there are samples");

    let (mut random, began) = (StdRng::seed_from_u64(seed), Instant::now());
    let (mut kept, mut cases, mut accepted) = (Vec::<Vec<u8>>::new(), 0, 0);
    // Chance would need long to try all of these on a slow parser.
    let mut edges =
        samples.iter().filter(|_| !time.is_zero()).flat_map(|it| mutate::edges(it)).peekable();
    while cases < FEWEST_CASES || began.elapsed() < time || edges.peek().is_some() {
        let [sample, donor] = [(); 2].map(|()| samples[random.random_range(0..samples.len())]);
        let mutant = kept.choose(&mut random).filter(|_| random.random());
        let parent = mutant.map_or(sample, Vec::as_slice);
        let input = edges.next().unwrap_or_else(|| mutate::some(parent, donor, &mut random));
        cases += 1;
        if accepts(&input) {
            accepted += 1;
            kept.extend((input.len() <= longest + MOST_GROWTH).then_some(input));
            if kept.len() > MOST_KEPT {
                kept.swap_remove(random.random_range(0..kept.len()));
            }
        }
    }
    let test = std::thread::current();
    println!("fuzzed {}: {cases} cases, {accepted} accepted", test.name().unwrap_or_default());
    assert!(0 < accepted && accepted < cases, "{accepted} of {cases} mutations were accepted");
}

/// 0 if the variable is not set.
fn number(variable: &str) -> u64 {
    let read = |text: String| text.parse().unwrap_or_else(|_| panic!("{variable} is no number"));
    std::env::var(variable).map_or(0, read)
}

#[cfg(test)]
mod tests {
    use super::texts;

    #[test]
    #[should_panic(expected = "fails with b\"")]
    fn it_finds_a_cut_inside_a_character_and_names_the_input() {
        texts(&["12", "345"], |text| text.len() > 1 && text[..1].parse::<u8>().is_ok());
    }

    #[test]
    #[should_panic(expected = "mutations were accepted")]
    fn a_check_that_refuses_every_mutation_fails() {
        texts(&["the only text"], |text| text == "the only text");
    }
}
