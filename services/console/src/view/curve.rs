//! A sale's curve. The drawing stretches with the page, and its labels are HTML, so they keep their size.

use askama::Template;

use crate::{
    locale::{Locale, grouped, t},
    shapes::SalesPoint,
};

/// The side of the drawing's own square.
const SIDE: f64 = 1_000.0;

#[derive(Template)]
#[template(path = "curve.html")]
pub(crate) struct Curve {
    description: String,
    points: String,
    /// From the top down.
    levels: [String; 3],
    ends: [String; 2],
}

impl Curve {
    /// `None` if there has been no sale.
    pub(crate) fn of(locale: &Locale, sales: &[SalesPoint]) -> Option<Self> {
        let (first, last) = (sales.first()?, sales.last()?);
        let (top, length) = (round_up(last.orders), last.at.duration_since(first.at).as_secs_f64());
        let place = |point: &SalesPoint| {
            let passed = point.at.duration_since(first.at).as_secs_f64();
            let across = if length > 0.0 { passed / length } else { 0.0 };
            format!("{:.0},{:.0} ", across * SIDE, (1.0 - point.orders as f64 / top as f64) * SIDE)
        };
        let height = (1.0 - last.orders as f64 / top as f64) * SIDE;
        let ends = [first.at, last.at].map(|at| locale.clock(at));
        Some(Self {
            description: t!(locale, "curve", count = last.orders, from = &*ends[0], to = &*ends[1]),
            points: format!(
                "0,{SIDE} {}{SIDE},{height:.0}",
                sales.iter().map(place).collect::<String>()
            ),
            levels: [top, top / 2, 0].map(grouped),
            ends,
        })
    }
}

/// The next even number whose half is round.
fn round_up(count: i64) -> i64 {
    let half = (count.max(1) + 1) / 2;
    let step = (10_i64.pow(half.ilog10()) / 2).max(1);
    (half + step - 1) / step * step * 2
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_scale_ends_at_a_round_number_that_holds_the_curve() {
        assert_eq!(
            [0, 1, 7, 21, 200, 201, 98_765].map(super::round_up),
            [2, 2, 8, 30, 200, 300, 100_000]
        );
    }
}
