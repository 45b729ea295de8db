//! Finds the user and the scopes in a token, wherever the login service has put them.

use std::{collections::BTreeMap, fmt, str::FromStr};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Account, Login};
use crate::{
    input::LooseId,
    problem::{Code, Problem},
};

/// What a valid token says.
#[derive(Clone)]
pub(super) struct Claims {
    pub account: Account,
    /// Its `exp`, in whole seconds since 1970.
    pub expires_at: i64,
}

/// The name of a claim, such as `scp`, `realm_access.roles` or `https://shop.example/roles`.
///
/// A dot may be part of a name or lead into an object, and needs no escaping: the longest name
/// that the token has is taken.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClaimName(pub(super) String);

/// The members of a JSON object. Values stay unparsed, so that a long number keeps its digits.
pub(super) type Object<'a> = BTreeMap<String, &'a RawValue>;

impl FromStr for ClaimName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            name if name.is_empty() || name.contains(|c: char| c.is_whitespace() || c == ',') => {
                Err("expected the name of a claim, such as sub or realm_access.roles")
            }
            name => Ok(Self(name.into())),
        }
    }
}

impl fmt::Display for ClaimName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where the tokens of one login service have their user and their scopes.
#[derive(Clone)]
pub(super) struct Layout {
    pub user: ClaimName,
    pub scopes: Vec<ClaimName>,
    pub scope_prefix: Option<String>,
}

/// One string with spaces between the scopes, or an array with one scope in each element.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl Layout {
    /// A refusal names the claim, and never repeats its value.
    pub(super) fn read(&self, token: &Object<'_>, login: Login) -> Result<Claims, Problem> {
        let refuse = |detail: String| Code::Unauthenticated.because(detail);
        let user = find(token, &self.user.0)
            .ok_or_else(|| refuse(format!("the token has no {}", self.user)))?;
        let LooseId(user) = serde_json::from_str(user.get())
            .map_err(|_| refuse(format!("the token's {} is not a user id", self.user)))?;
        let mut scopes: Vec<String> = Vec::new();
        for name in &self.scopes {
            match find(token, &name.0).map(|value| serde_json::from_str(value.get())) {
                None => {}
                Some(Ok(OneOrMany::One(all))) => {
                    scopes.extend(all.split_whitespace().map(Into::into))
                }
                // Not split at spaces: a group called "not seckill:admin" grants nothing.
                Some(Ok(OneOrMany::Many(all))) => scopes.extend(all),
                Some(Err(_)) => {
                    return Err(refuse(format!(
                        "the token's {name} is neither a string nor an array of strings"
                    )));
                }
            }
        }
        let prefix = self.scope_prefix.as_deref().unwrap_or_default();
        let scopes = scopes.iter().map(|one| one.strip_prefix(prefix).unwrap_or(one)).collect();
        let expires_at = token.get("exp").and_then(|exp| exp.get().parse::<f64>().ok());
        Ok(Claims {
            account: Account { login, user, scopes },
            expires_at: expires_at.unwrap_or_default() as i64,
        })
    }
}

/// A claim that is `null` counts as absent.
pub(super) fn find<'a>(object: &Object<'a>, name: &str) -> Option<&'a RawValue> {
    let nested = || {
        name.rmatch_indices('.').find_map(|(dot, _)| {
            let inner: Object<'a> = serde_json::from_str(object.get(&name[..dot])?.get()).ok()?;
            find(&inner, &name[dot + 1..])
        })
    };
    object.get(name).copied().filter(|value| value.get() != "null").or_else(nested)
}
