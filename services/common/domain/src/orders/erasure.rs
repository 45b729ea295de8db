//! Whom an erasure is for.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Tells a customer from a member of staff or a till that has the same id in another login.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Who {
    Customer,
    Staff,
}
