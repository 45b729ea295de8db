//! Who a request comes from: a buyer, a member of staff or a till.

use seckill_domain::{Author, Order, Scopes, StoreId, UserId, history::Actor};

use super::Login;
use crate::{
    problem::{Code, Problem},
    request,
};

/// The scope that names a till's store begins with this.
pub const STORE_SCOPE: &str = "seckill:store:";

pub(crate) enum Caller {
    Buyer(Account),
    /// A person or a back end with a power over other people's orders, or from the staff's login.
    Staff(Account),
    /// It redeems codes, and may take payments. Many people share it, so it is nobody's buyer.
    Till(Account),
}

#[derive(Clone)]
pub(crate) struct Account {
    /// The same id from the two logins is two users.
    pub login: Login,
    pub user: UserId,
    /// They give the powers, and decide who is a member.
    pub scopes: Scopes,
}

#[derive(Clone, Copy)]
pub(crate) enum Power {
    Admin,
    Support,
    Pay,
    Redeem,
}

impl Account {
    fn has(&self, power: Power) -> bool {
        match power {
            Power::Admin => self.scopes.has("seckill:admin"),
            Power::Support => self.scopes.has("seckill:support") || self.has(Power::Admin),
            Power::Pay => self.scopes.has("seckill:pay"),
            Power::Redeem => self.scopes.has("seckill:redeem"),
        }
    }
}

impl Caller {
    pub(super) fn new(account: Account) -> Self {
        match [Power::Support, Power::Redeem, Power::Pay].into_iter().find(|it| account.has(*it)) {
            None if account.login == Login::Customers => Self::Buyer(account),
            Some(Power::Redeem) => Self::Till(account),
            _ => Self::Staff(account),
        }
    }

    pub(crate) fn has(&self, power: Power) -> bool {
        matches!(self, Self::Staff(account) | Self::Till(account) if account.has(power))
    }

    /// The account with which the caller buys. Staff may be customers too, if they use the customers' login.
    pub(crate) fn as_buyer(&self) -> Option<&Account> {
        match self {
            Self::Buyer(account) | Self::Staff(account) => {
                Some(account).filter(|it| it.login == Login::Customers)
            }
            Self::Till(_) => None,
        }
    }

    pub(crate) fn owns(&self, order: &Order) -> bool {
        self.as_buyer().is_some_and(|buyer| buyer.user == order.user_id)
    }

    /// The caller's id among the customers, whatever the token may do.
    pub(crate) fn as_customer(&self) -> Option<&UserId> {
        Some(&self.account().user).filter(|_| self.account().login == Login::Customers)
    }

    pub(crate) fn account(&self) -> &Account {
        let (Self::Buyer(account) | Self::Staff(account) | Self::Till(account)) = self;
        account
    }

    /// The caller as the author of a change.
    pub(crate) fn author(&self) -> Result<Author, Problem> {
        Ok(Author { actor: Some(self.actor()), store: self.store()?, trace: request::trace() })
    }

    /// A token with several stores could be standing in any of them, so a till's is refused.
    fn store(&self) -> Result<Option<StoreId>, Problem> {
        if !self.has(Power::Redeem) {
            return Ok(None);
        }
        let scopes = self.account().scopes.as_lines().split_terminator('\n');
        let mut named = scopes.filter_map(|scope| scope.strip_prefix(STORE_SCOPE));
        let Some(first) = named.next() else { return Ok(None) };
        match named.all(|other| other == first) {
            true => first.parse().map(Some).map_err(|cause| Code::Forbidden.because(cause)),
            false => Err(Code::Forbidden.because("a till's token can name only one store")),
        }
    }

    pub(crate) fn actor(&self) -> Actor {
        match self {
            Self::Buyer(account) => Actor::Buyer(account.user.clone()),
            Self::Staff(account) | Self::Till(account) => Actor::Staff(account.user.clone()),
        }
    }
}
