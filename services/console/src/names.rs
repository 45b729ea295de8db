//! Names for the ids of vouchers and tills. A page is of use without a name, so one that cannot be read is no error.

use std::collections::HashMap;

use futures_util::future::join_all;
use seckill_domain::VoucherId;

use crate::{
    access::Staff,
    locale::{Locale, t},
    shapes::JournalEntry,
};

const READS_AT_ONCE: usize = 32;
const TILL: &str = "till:";

#[derive(Default)]
pub(crate) struct Names {
    vouchers: HashMap<VoucherId, String>,
    tills: HashMap<String, String>,
}

impl Names {
    pub(crate) async fn of_vouchers(staff: &Staff, mut ids: Vec<&VoucherId>) -> Self {
        ids.sort();
        ids.dedup();
        let mut names = Self::default();
        for some in ids.chunks(READS_AT_ONCE) {
            let reads: Vec<_> = some.iter().map(|id| staff.api.voucher(id)).collect();
            names.vouchers.extend(
                join_all(reads).await.into_iter().flatten().map(|it| (it.id, it.terms.name)),
            );
        }
        names
    }

    /// Only an admin may list the tills.
    pub(crate) async fn with_tills(mut self, staff: &Staff, entries: &[JournalEntry]) -> Self {
        if staff.is_admin()
            && entries.iter().any(|entry| entry.by.as_ref().is_some_and(|by| by.starts_with(TILL)))
        {
            self.tills.extend(
                staff.api.tills().await.into_iter().flatten().map(|till| (till.id, till.name)),
            );
        }
        self
    }

    pub(crate) fn of<'a>(&'a self, id: &'a VoucherId) -> &'a str {
        self.vouchers.get(id).map_or(id.as_str(), String::as_str)
    }

    pub(crate) fn author(&self, locale: &Locale, user: &str) -> String {
        match user.strip_prefix(TILL) {
            Some(id) => self.tills.get(id).cloned().unwrap_or_else(|| Self::short_till(locale, id)),
            None if user.starts_with("erased:") => locale.say("erased-customer"),
            None => user.into(),
        }
    }

    /// The end of its id, which support sees in a history, and an admin in the list of tills.
    pub(crate) fn short_till(locale: &Locale, id: &str) -> String {
        t!(locale, "till-called", id = id.get(id.len().saturating_sub(6)..).unwrap_or(id))
    }
}
