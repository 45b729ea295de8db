//! Typed ids. Each is checked where it enters, so that one buyer's value cannot fail a batch.

use std::{fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// Why a text is not an id of the kind that was asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum InvalidId {
    #[error("a user id has 1 to 255 bytes and no control characters")]
    User,
    #[error("a voucher id has 1 to 64 characters out of A-Z, a-z, 0-9, _ and -")]
    Voucher,
    #[error("a group's id has 1 to 64 characters out of A-Z, a-z, 0-9, _ and -")]
    Group,
    #[error("a store id has 1 to 64 characters out of A-Z, a-z, 0-9, _ and -")]
    Store,
    #[error("expected the `id` that a redemption was answered with")]
    Redemption,
    #[error("a till's id is a UUID")]
    Till,
    #[error("an order id is a UUID")]
    Order,
    #[error("a namespace has 1 to 40 characters out of a-z, 0-9 and _, and starts with a letter")]
    Namespace,
}

/// Declares a cheaply cloned text that can only be made by passing its check.
macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $error:expr, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(std::sync::Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::InvalidId;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                if $is_valid(text) { Ok(Self(text.into())) } else { Err($error) }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.0)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(from)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use checked_text;

checked_text!(
    /// A buyer, as the shop names them. Compared byte for byte.
    UserId,
    InvalidId::User,
    |text: &str| (1..=255).contains(&text.len()) && !text.chars().any(char::is_control)
);

checked_text!(
    /// A voucher. Its alphabet is safe in a URL and inside a Redis hash tag.
    VoucherId,
    InvalidId::Voucher,
    is_plain_id
);

checked_text!(
    /// Names the vouchers among which a buyer can have one live order.
    GroupId,
    InvalidId::Group,
    is_plain_id
);

checked_text!(
    /// A store of the shop. Its alphabet is safe in a scope and in a list.
    StoreId,
    InvalidId::Store,
    is_plain_id
);

fn is_plain_id(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}

impl UserId {
    const ERASED: &str = "erased:";

    /// A random id to take the place of one that is erased.
    pub fn for_erased() -> Self {
        Self(format!("{}{:032x}", Self::ERASED, rand::random::<u128>()).into())
    }

    pub fn is_erased(&self) -> bool {
        let is_random = |hex: &str| hex.len() == 32 && hex.bytes().all(|b| b.is_ascii_hexdigit());
        self.0.strip_prefix(Self::ERASED).is_some_and(is_random)
    }
}

impl VoucherId {
    /// An id for a voucher whose shop chose none.
    pub fn generate() -> Self {
        Self(Arc::from(Uuid::now_v7().to_string()))
    }
}

/// An order, and the reservation that it starts as. A UUIDv7, so ids sort by age.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct OrderId(pub Uuid);

impl OrderId {
    pub fn generate() -> Self {
        Self(Uuid::now_v7())
    }

    /// When it was made, on the clock of the process that made it.
    pub fn time(self) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_millisecond((self.0.as_u128() >> 80) as i64).ok()
    }
}

impl FromStr for OrderId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        text.parse().map(Self).map_err(|_| InvalidId::Order)
    }
}

impl fmt::Display for OrderId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_id_is_limited_in_bytes_and_free_of_control_characters() {
        assert!("买".repeat(85).parse::<UserId>().is_ok());
        for bad in ["", "a\0b", "a\nb", "a\u{85}b", &"买".repeat(86)] {
            assert_eq!(bad.parse::<UserId>(), Err(InvalidId::User), "{bad:?}");
        }
    }

    #[test]
    fn a_voucher_id_cannot_leave_its_hash_tag() {
        assert!("Double_11-2026".parse::<VoucherId>().is_ok());
        for bad in ["", "a}b", "a b", "é", &"a".repeat(65)] {
            assert_eq!(bad.parse::<VoucherId>(), Err(InvalidId::Voucher), "{bad:?}");
        }
    }
}
