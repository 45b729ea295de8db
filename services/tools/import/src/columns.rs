//! The columns that a file may have. Each is named after its field in the voucher's JSON, where a
//! dot leads into an object.

/// How a column's cells are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// Text that changes how the voucher is sold, so a word for "nothing" must not pass for it.
    Label,
    /// A label that names a scope.
    Scope,
    Whole,
    Flag,
    Time,
    /// In major units. It makes one field together with the currency.
    Price,
    Currency,
    Line,
    /// A label, in which the word `drand` stands for the round that the api picks.
    SeedSource,
    /// Names of a token's claims.
    Claims,
    /// Ids of stores.
    Stores,
}

/// Whether a voucher can be without the field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Always,
    Optional,
    /// It is always there, and cannot change once the voucher exists.
    Fixed,
}

const MAX_HEADING_BYTES: usize = 1_000;

/// A new field of the api needs only a line here. Changes are printed in this order.
const COLUMNS: &[(&str, Kind, Presence)] = &[
    ("id", Kind::Text, Presence::Always),
    ("name", Kind::Text, Presence::Always),
    ("total", Kind::Whole, Presence::Always),
    ("price", Kind::Price, Presence::Optional),
    ("currency", Kind::Currency, Presence::Optional),
    ("starts_at", Kind::Time, Presence::Optional),
    ("ends_at", Kind::Time, Presence::Optional),
    ("pay_within_seconds", Kind::Whole, Presence::Optional),
    ("line_pay_within_seconds", Kind::Whole, Presence::Optional),
    ("redeem_from", Kind::Time, Presence::Optional),
    ("redeem_until", Kind::Time, Presence::Optional),
    ("stores", Kind::Stores, Presence::Optional),
    ("max_quantity", Kind::Whole, Presence::Always),
    ("max_rebuys", Kind::Whole, Presence::Always),
    ("paused", Kind::Flag, Presence::Always),
    ("listed", Kind::Flag, Presence::Always),
    ("members.scope", Kind::Scope, Presence::Optional),
    ("members.until", Kind::Time, Presence::Optional),
    ("line", Kind::Line, Presence::Always),
    ("seed_source", Kind::SeedSource, Presence::Optional),
    ("group", Kind::Label, Presence::Optional),
    ("one_per", Kind::Claims, Presence::Always),
    ("test", Kind::Flag, Presence::Fixed),
];

/// Words that people use for a column, and that do not resemble its name.
pub const OTHER_WORDS: &[(&str, &str)] = &[
    ("draw", "line"),
    ("lottery", "line"),
    ("raffle", "line"),
    ("waitlist", "line"),
    ("waiting", "line"),
    ("max", "max_quantity"),
    ("limit", "max_quantity"),
    ("from", "starts_at"),
    ("begin", "starts_at"),
    ("opens", "starts_at"),
    ("closes", "ends_at"),
    ("expires", "ends_at"),
    ("expiry", "ends_at"),
    ("branch", "stores"),
    ("location", "stores"),
    ("outlet", "stores"),
    ("shop", "stores"),
    ("门店", "stores"),
    ("适用门店", "stores"),
    ("stock", "total"),
    ("unique", "one_per"),
    ("vip", "members.scope"),
    ("tier", "members.scope"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub presence: Presence,
}

pub fn names() -> impl Iterator<Item = &'static str> {
    COLUMNS.iter().map(|(name, ..)| *name)
}

impl Column {
    /// The column that a heading names, whatever its letter case and the marks between its words.
    pub fn headed(heading: &str) -> Option<Self> {
        let heading = heading.trim();
        if heading.starts_with('#') || heading.len() > MAX_HEADING_BYTES {
            return None;
        }
        if let Some(key) = metadata_key(heading) {
            let name = format!("metadata.{key}");
            return Some(Self { name, kind: Kind::Text, presence: Presence::Optional });
        }
        let letters = words(heading).concat();
        let found = COLUMNS.iter().find(|(name, ..)| words(name).concat() == letters);
        found.map(|&(name, kind, presence)| Self { name: name.into(), kind, presence })
    }

    /// Sorts columns as the table above does, with the metadata last.
    pub fn rank(&self) -> (usize, String) {
        (names().take_while(|name| *name != self.name).count(), self.name.clone())
    }
}

/// Keys are case-sensitive, so a key after `metadata.` is kept as written. A heading such as
/// `Metadata SKU` has been styled for people, and its key is read as `sku`.
fn metadata_key(heading: &str) -> Option<String> {
    let (start, key) = heading.split_once(['.', ' ', '_'])?;
    let key = Some(key.trim()).filter(|key| !key.is_empty())?;
    if heading.starts_with("metadata.") {
        Some(key.into())
    } else {
        start.eq_ignore_ascii_case("metadata").then(|| key.to_lowercase().replace(' ', "_"))
    }
}

/// The words of a heading, in small letters.
pub fn words(heading: &str) -> Vec<String> {
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_may_be_styled_for_people() {
        for (heading, name) in [
            (" ID ", Some("id")),
            ("Starts At", Some("starts_at")),
            ("maxQuantity", Some("max_quantity")),
            ("Members Scope", Some("members.scope")),
            ("metadata.imageUrl", Some("metadata.imageUrl")),
            ("metadata.size.eu", Some("metadata.size.eu")),
            ("METADATA.SKU", Some("metadata.sku")),
            ("Metadata Image URL", Some("metadata.image_url")),
            ("metadata.", None),
            ("# price", None),
        ] {
            assert_eq!(Column::headed(heading).map(|column| column.name).as_deref(), name);
        }
    }
}
