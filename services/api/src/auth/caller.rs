//! Who a request comes from: a buyer, a member of staff or a till.

use seckill_domain::{Order, Scopes, UserId, history::Actor};

use super::Login;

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

    /// Whether the caller is the same person as this buyer, whatever the token may do.
    pub(crate) fn is(&self, buyer: &UserId) -> bool {
        self.account().login == Login::Customers && self.account().user == *buyer
    }

    pub(crate) fn account(&self) -> &Account {
        let (Self::Buyer(account) | Self::Staff(account) | Self::Till(account)) = self;
        account
    }

    pub(crate) fn actor(&self) -> Actor {
        match self {
            Self::Buyer(account) => Actor::Buyer(account.user.clone()),
            Self::Staff(account) | Self::Till(account) => Actor::Staff(account.user.clone()),
        }
    }
}
