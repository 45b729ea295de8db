//! The limits across vouchers and accounts: one live order in a `group`, and one account for each
//! person of a voucher that has `one_per`.
//!
//! A buyer's claim on a group names their latest order in it, and counts only while that order is
//! live. So the death of an order writes nothing here. A person is bound to the first account with
//! which they buy or enter for a voucher. Within a group, a live order of any account that a person is
//! bound to counts as that person's.

mod person;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use person::{Identity, MAX_CLAIMS, Person, PersonHash, PersonKey};

use crate::{GroupId, OrderId, Purchase, UserId, Voucher, VoucherId};

/// Ties a person to an account, for one voucher.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Binding {
    pub hash: PersonHash,
    pub voucher: VoucherId,
    pub user: UserId,
}

/// A buyer's live order in a group.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GroupClaim {
    pub group: GroupId,
    pub user: UserId,
    pub order: OrderId,
}

/// What is known of the buyers of one transaction, over all its vouchers. The caller fills it while it
/// holds the locks of those vouchers and of their groups, and stores what is new.
#[derive(Debug, Clone, Default)]
pub struct Limits {
    live: HashMap<(GroupId, UserId), OrderId>,
    accounts: HashMap<PersonHash, Vec<(VoucherId, UserId)>>,
    pub new_claims: Vec<GroupClaim>,
    pub new_bindings: Vec<Binding>,
}

impl Limits {
    pub fn note_claim(&mut self, GroupClaim { group, user, order }: GroupClaim) {
        self.live.insert((group, user), order);
    }

    pub fn note_binding(&mut self, Binding { hash, voucher, user }: Binding) {
        self.accounts.entry(hash).or_default().push((voucher, user));
    }

    /// Why the buyer may neither get an order nor enter the line.
    pub(crate) fn obstacle(
        &self,
        voucher: &Voucher,
        user: &UserId,
        person: &Person,
    ) -> Option<Purchase> {
        if let Some(claim) = &person.missing {
            return Some(Purchase::IdentityNeeded { claim: claim.clone() });
        }
        let live = |user: &UserId| self.live.get(&(voucher.terms.group.clone()?, user.clone()));
        if let Some(order) = live(user) {
            return Some(Purchase::LimitReached(Some(*order)));
        }
        let mut accounts =
            person.hashes.iter().filter_map(|hash| self.accounts.get(hash)).flatten();
        accounts
            .any(|(of, other)| other != user && (*of == voucher.id || live(other).is_some()))
            .then_some(Purchase::LimitReached(None))
    }

    /// For a buyer who has bought or entered.
    pub(crate) fn bind(&mut self, voucher: &Voucher, user: &UserId, person: &Person) {
        for &hash in &person.hashes {
            if self.accounts.get(&hash).into_iter().flatten().all(|(of, _)| *of != voucher.id) {
                let binding = Binding { hash, voucher: voucher.id.clone(), user: user.clone() };
                self.new_bindings.push(binding.clone());
                self.note_binding(binding);
            }
        }
    }

    /// For a buyer who has got an order.
    pub(crate) fn claim(&mut self, voucher: &Voucher, user: &UserId, order: OrderId) {
        if let Some(group) = voucher.terms.group.clone() {
            let claim = GroupClaim { group, user: user.clone(), order };
            self.new_claims.push(claim.clone());
            self.note_claim(claim);
        }
    }
}
