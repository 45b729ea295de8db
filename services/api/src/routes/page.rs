//! One page of a list. Pages follow a key and not an offset, so new rows shift nothing.

use std::str::FromStr;

use axum::{Json, http::StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{input::PageSize, problem::Problem};

/// The query of a list that has no filters.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// For JSON only.
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    pub limit: PageSize,
    /// The `next_cursor` of the page before, percent-encoded.
    cursor: Option<String>,
}

impl Paging {
    pub(super) fn after<Key: FromStr<Err: ToString>>(&self) -> Result<Option<Key>, Problem> {
        read_cursor(self.cursor.as_deref())
    }
}

pub(super) fn read_cursor<Key: FromStr<Err: ToString>>(
    cursor: Option<&str>,
) -> Result<Option<Key>, Problem> {
    let key = cursor.map(str::parse).transpose();
    key.map_err(|cause| Problem::invalid(StatusCode::BAD_REQUEST, "cursor", cause))
}

/// `created_at` puts the oldest first, and `-created_at` the newest.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
pub(super) enum ByAge {
    #[serde(rename = "created_at")]
    OldestFirst,
    #[serde(rename = "-created_at")]
    NewestFirst,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Page<T> {
    items: Vec<T>,
    /// Pass it as `cursor` to get the next page. Absent on the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    next_cursor: Option<String>,
}

impl<T> Page<T> {
    pub(super) fn new(items: Vec<T>, next_cursor: Option<String>) -> Self {
        Self { items, next_cursor }
    }

    /// `rows` is read with one more than `limit`, which tells whether another page follows. Each
    /// comes with the cursor from which the rows after it can be read.
    pub(super) fn of(
        rows: impl IntoIterator<Item = (impl ToString, T)>,
        limit: PageSize,
    ) -> Json<Self> {
        let mut rows = rows.into_iter();
        let (cursors, items): (Vec<_>, _) = rows.by_ref().take(limit.0).unzip();
        let next_cursor = rows.next().and(cursors.last()).map(ToString::to_string);
        Json(Self { items, next_cursor })
    }
}
