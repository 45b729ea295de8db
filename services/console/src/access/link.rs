//! Links that sign a person in, for a shop with no login service.
//!
//! A link holds a token that only the console can decrypt, so it is of no use at the api. It holds it after the
//! `#`, which a browser sends to no server, so no log has it.

use std::{net::SocketAddr, time::Duration};

use jiff::Timestamp;
use secrecy::SecretString;

use super::{Sealer, Session};
use crate::{InvalidSettings, Place};

const NAME: &str = "link";

/// A link that works for `valid_for`, and starts a session with `token`.
pub fn link(
    place: &Place,
    shared_secret: Option<&SecretString>,
    listening_at: SocketAddr,
    token: &str,
    valid_for: Duration,
) -> Result<String, InvalidSettings> {
    let until = Timestamp::now().checked_add(valid_for).unwrap_or(Timestamp::MAX);
    let sealed = place.sealer(shared_secret)?.seal(NAME, &(token, until.as_second()));
    Ok(format!("{}enter#{sealed}", place.site(listening_at)?.url))
}

/// `pasted` is a link, or the end of one. A terminal or a message may have broken it into lines.
pub(crate) fn redeem_link(sealer: &Sealer, pasted: &str) -> Option<Session> {
    let sealed: String = pasted.rsplit('#').next()?.split_whitespace().collect();
    let (token, until): (String, i64) = sealer.open(NAME, &sealed)?;
    (Timestamp::now().as_second() <= until).then(|| Session::begin(token))
}
