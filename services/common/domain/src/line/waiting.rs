//! How many entries wait, for each quantity. With it the gate knows whether any entry fits, without
//! reading one.

/// Item `i` counts the entries that want `i + 1` units. The last item is never 0.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Waiting(Vec<i64>);

impl From<Vec<i64>> for Waiting {
    fn from(mut counts: Vec<i64>) -> Self {
        while counts.pop_if(|count| *count == 0).is_some() {}
        Self(counts)
    }
}

impl Waiting {
    pub fn counts(&self) -> &[i64] {
        &self.0
    }

    pub fn total(&self) -> i64 {
        self.0.iter().sum()
    }

    pub fn fits(&self, free: i64) -> bool {
        self.quantities_up_to(free).next().is_some()
    }

    /// The quantities that someone waits for and that `free` units would cover.
    pub fn quantities_up_to(&self, free: i64) -> impl Iterator<Item = i32> {
        let wanted = (1..).zip(&self.0).filter(|(_, count)| **count > 0);
        wanted
            .map(|(quantity, _)| quantity)
            .take_while(move |quantity| i64::from(*quantity) <= free)
    }

    pub(crate) fn add(&mut self, quantity: i32, entries: i64) {
        let (mut counts, index) = (std::mem::take(&mut self.0), quantity as usize - 1);
        counts.resize(counts.len().max(index + 1), 0);
        counts[index] += entries;
        *self = counts.into();
    }
}
