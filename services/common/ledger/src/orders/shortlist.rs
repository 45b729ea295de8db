//! The best candidates for a page of orders, while its statements are being run.

use jiff::Timestamp;
use tokio_postgres::Row;
use uuid::Uuid;

use crate::{Error, postgres::rows};

/// An order's place in a list.
pub(super) type Place = (Timestamp, Uuid);

pub(super) struct Shortlist {
    /// The page lies strictly between these two.
    pub low: Place,
    pub high: Place,
    pub newest_first: bool,
    pub limit: usize,
    /// In the list's order.
    pub places: Vec<Place>,
}

impl Shortlist {
    pub(super) fn offer(&mut self, mut places: Vec<Place>) {
        places.retain(|place| self.low < *place && *place < self.high);
        self.places.append(&mut places);
        sort(&mut self.places, self.newest_first, |place| *place);
        self.places.truncate(self.limit);
    }

    /// Whether an order that follows `place` in the list could still get on the page.
    pub(super) fn has_room_after(&self, place: Place) -> bool {
        let last = self.places.last().filter(|_| self.places.len() == self.limit);
        last.is_none_or(|last| if self.newest_first { place > *last } else { place < *last })
    }
}

pub(super) fn place(row: &Row) -> Result<Place, Error> {
    Ok((rows::get(row, "created_at")?, rows::get(row, "id")?))
}

pub(super) fn sort<T>(items: &mut [T], newest_first: bool, place: impl Fn(&T) -> Place) {
    items.sort_unstable_by_key(place);
    if newest_first {
        items.reverse();
    }
}
