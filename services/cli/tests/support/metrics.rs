//! One scrape of `/metrics`.

/// The Prometheus text.
pub struct Metrics(pub String);

impl Metrics {
    /// The sum of the series called `name` that have all of `labels`. Fails if there is no such series,
    /// so that a renamed metric cannot pass for zero.
    #[track_caller]
    pub fn sum(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        let values = self.values(name, labels);
        assert!(!values.is_empty(), "no series {name} {labels:?} in:\n{}", self.0);
        values.iter().sum()
    }

    /// The value of each series called `name` that has all of `labels`.
    pub fn values(&self, name: &str, labels: &[(&str, &str)]) -> Vec<f64> {
        let has = |series: &str, (label, value): &(&str, &str)| {
            ['{', ','].iter().any(|before| series.contains(&format!("{before}{label}=\"{value}\"")))
        };
        let samples = self.0.lines().filter_map(|line| line.rsplit_once(' '));
        samples
            .filter(|(series, _)| series.split('{').next() == Some(name))
            .filter(|(series, _)| labels.iter().all(|label| has(series, label)))
            .map(|(_, value)| value.parse().unwrap())
            .collect()
    }
}
