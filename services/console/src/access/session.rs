//! A person's session, and the extractors by which a page names whom it is for.
//!
//! The powers only decide what a page offers. The api checks each call again.

use std::{ops::Deref, time::Duration};

use axum::{extract::FromRequestParts, http::request::Parts};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    api::Api,
    shapes::{Halt, Me},
    trouble::{Trouble, unless},
    visit::Visit,
};

const COOKIE: &str = "seckill_session";
/// A live page would otherwise keep a session for ever.
pub const LONGEST_SESSION: Duration = Duration::from_hours(12);
/// A token is renewed this long before its end, so that it outlasts the calls of a page.
const MARGIN: SignedDuration = SignedDuration::from_secs(15);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Session {
    pub token: String,
    pub renewal: Option<Renewal>,
    /// What the login service calls the person, whose user id may be a long number.
    pub name: Option<String>,
    ends_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Renewal {
    pub refresh_token: String,
    pub token_ends_at: Timestamp,
}

impl Session {
    pub(crate) fn begin(token: String) -> Self {
        Self { token, renewal: None, name: None, ends_at: Timestamp::now() + LONGEST_SESSION }
    }

    /// Also if it has ended.
    pub(crate) fn is_kept_by(visit: &Visit) -> bool {
        visit.cookies.open::<Self>(COOKIE).is_some()
    }

    pub(crate) fn keep(&self, visit: &Visit) {
        visit.cookies.seal(COOKIE, self, None);
    }

    pub(crate) fn end(visit: &Visit) -> Option<Self> {
        let session = visit.cookies.open(COOKIE);
        visit.cookies.remove(COOKIE);
        session
    }

    async fn resume(visit: &Visit) -> Result<Self, Trouble> {
        let (session, now) = (visit.cookies.open::<Self>(COOKIE), Timestamp::now());
        let session = session.filter(|it| now < it.ends_at).ok_or(Trouble::SignedOut)?;
        let due = session.renewal.as_ref().filter(|it| it.token_ends_at < now + MARGIN);
        let (Some(due), Some(login)) = (due, &visit.app.login) else { return Ok(session) };
        match login.renew(due).await {
            Ok((token, renewal)) => {
                let session = Self { token, renewal, ..session };
                session.keep(visit);
                Ok(session)
            }
            Err(Trouble::Away) if now < due.token_ends_at => Ok(session),
            Err(trouble) => Err(trouble),
        }
    }
}

/// What every page shows of the person and of the shop.
#[derive(Clone)]
pub(crate) struct Viewer {
    pub me: Me,
    pub name: String,
    /// `None` unless the shop is halted and the person may know it.
    pub halt: Option<Halt>,
}

impl Viewer {
    /// Asks the api who has the session, so a block or a lost power counts from the next page on.
    pub(crate) async fn admit(visit: &Visit) -> Result<(Self, Api), Trouble> {
        let session = Session::resume(visit).await?;
        let api = visit.api_with(Some(&session.token));
        let (me, halt) = tokio::join!(api.get("me").read::<Me>(), api.get("halt").read::<Halt>());
        let (me, halt) = (me?, unless(&["forbidden"], halt)?.filter(|halt| halt.halted));
        let viewer = Self { name: session.name.unwrap_or_else(|| me.user_id.clone()), me, halt };
        Ok((visit.viewer.get_or_init(|| viewer).clone(), api))
    }

    /// `power` is `admin`, `support`, `pay` or `redeem`.
    pub(crate) fn may(&self, power: &str) -> bool {
        self.me.powers.iter().any(|own| own == power)
    }
}

/// Someone who may do what support may.
pub(crate) struct Staff {
    visit: Visit,
    pub viewer: Viewer,
    pub api: Api,
}

impl Staff {
    pub(crate) fn new(visit: Visit, viewer: Viewer, api: Api) -> Self {
        Self { visit, viewer, api }
    }

    pub(crate) fn is_admin(&self) -> bool {
        self.viewer.may("admin")
    }
}

impl Deref for Staff {
    type Target = Visit;

    fn deref(&self) -> &Visit {
        &self.visit
    }
}

impl<S: Sync> FromRequestParts<S> for Staff {
    type Rejection = Trouble;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Trouble> {
        let visit = Visit::from_request_parts(parts, state).await?;
        let (viewer, api) = Viewer::admit(&visit).await?;
        if viewer.may("support") {
            Ok(Self::new(visit, viewer, api))
        } else {
            Err(Trouble::Forbidden)
        }
    }
}

pub(crate) struct Admin(pub Staff);

impl<S: Sync> FromRequestParts<S> for Admin {
    type Rejection = Trouble;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Trouble> {
        let staff = Staff::from_request_parts(parts, state).await?;
        if staff.is_admin() { Ok(Self(staff)) } else { Err(Trouble::Forbidden) }
    }
}
