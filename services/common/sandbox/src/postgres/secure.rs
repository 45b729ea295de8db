//! A Postgres that takes only TLS connections with a SCRAM login, as managed ones do.

use std::path::Path;

use super::Postgres;
use crate::{Authority, Error};

const TLS: [(&str, &str); 3] =
    [("ssl", "on"), ("ssl_cert_file", "../server.pem"), ("ssl_key_file", "../server.pem")];

impl Postgres {
    /// A server whose certificate is signed by `authority`.
    pub async fn start_secure(dir: &Path, authority: &Authority) -> Result<Self, Error> {
        let mut postgres = Self::prepare(dir, &TLS).await?;
        postgres.ca_file = Some(authority.ca_file().to_owned());
        postgres.account.give(&authority.install(&postgres.folder)?)?;
        postgres.launch("hostssl all all 127.0.0.1/32 scram-sha-256\n").await?;
        Ok(postgres)
    }
}
