//! Turns a libpq connection string into a pool whose every wait has a deadline.
//!
//! tokio-postgres knows neither `sslrootcert` nor the `verify-*` modes that managed providers hand
//! out, so those two options are taken out here and given to the TLS connector.

use std::time::Duration;

use deadpool_postgres::{Manager, Pool, Runtime};
use native_tls::{Certificate, TlsConnector};
use percent_encoding::percent_decode_str;
use postgres_native_tls::MakeTlsConnector;
use secrecy::{ExposeSecret, SecretString};
use tokio_postgres::{Config, config::SslMode};

use crate::InvalidSettings;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const POOL_WAIT: Duration = Duration::from_secs(3);
const DEAD_PEER: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, clap::Args)]
#[group(id = "postgres")]
#[command(next_help_heading = "Postgres")]
pub struct Settings {
    /// Connection string, such as postgres://USER:PASSWORD@HOST/DATABASE?sslmode=verify-full
    #[arg(long, env = "SECKILL_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: SecretString,

    /// Most connections that one role shares among its tasks. The api keeps 3 more, and one for each
    /// writer lane
    #[arg(long, env = "SECKILL_DATABASE_POOL_SIZE", default_value_t = 8, value_name = "N",
          value_parser = clap::value_parser!(u16).range(1..))]
    pub database_pool_size: u16,
}

pub(crate) struct Target {
    config: Config,
    tls: MakeTlsConnector,
}

impl Target {
    pub(crate) fn parse(settings: &Settings) -> Result<Self, InvalidSettings> {
        let (rest, options) = split_tls_options(settings.database_url.expose_secret().trim());
        let mut config: Config = rest.parse().map_err(|_| InvalidSettings::Syntax)?;
        let (mode, tls) = options.connector(config.get_ssl_mode())?;
        config.ssl_mode(mode).keepalives_idle(DEAD_PEER).keepalives_interval(CONNECT_TIMEOUT);
        config.tcp_user_timeout(DEAD_PEER);
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_application_name().is_none() {
            config.application_name("seckill");
        }
        Ok(Self { config, tls: MakeTlsConnector::new(tls) })
    }

    pub(crate) fn pool(&self, connections: usize) -> Pool {
        // The timeout is for each host of the string, and covers only the TCP handshake.
        let per_host = self.config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        let hosts = self.config.get_hosts().len().max(1) as u32;
        Pool::builder(Manager::new(self.config.clone(), self.tls.clone()))
            .max_size(connections)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(POOL_WAIT))
            .create_timeout(Some(per_host * hosts))
            .build()
            .expect("a pool with a runtime builds")
    }
}

#[derive(Debug, Default, PartialEq)]
struct TlsOptions {
    mode: Option<String>,
    root_certificate: Option<String>,
}

impl TlsOptions {
    /// Gives each `sslmode` the meaning that it has in libpq. `parsed` is what the rest of the string
    /// asks for, as in `sslmode = require`.
    fn connector(self, parsed: SslMode) -> Result<(SslMode, TlsConnector), InvalidSettings> {
        let system_roots = self.root_certificate.as_deref() == Some("system");
        let has_roots = self.root_certificate.is_some();
        let default = match parsed {
            _ if system_roots => "verify-full",
            SslMode::Disable => "disable",
            SslMode::Prefer => "prefer",
            _ => "require",
        };
        let (mode, check_issuer, check_name) = match self.mode.as_deref().unwrap_or(default) {
            "disable" => (SslMode::Disable, false, false),
            "allow" | "prefer" => (SslMode::Prefer, has_roots, false),
            "require" => (SslMode::Require, has_roots, system_roots),
            "verify-ca" => (SslMode::Require, true, system_roots),
            "verify-full" => (SslMode::Require, true, true),
            other => return Err(InvalidSettings::SslMode(other.into())),
        };
        let mut tls = TlsConnector::builder();
        tls.danger_accept_invalid_certs(!check_issuer).danger_accept_invalid_hostnames(!check_name);
        if let Some(path) = self.root_certificate.filter(|_| !system_roots) {
            let pem = std::fs::read(&path).map_err(|source| InvalidSettings::RootCertificate {
                path: path.clone(),
                source,
            })?;
            let roots = Certificate::stack_from_pem(&pem)?;
            if roots.is_empty() {
                return Err(InvalidSettings::NoCertificate(path));
            }
            tls.disable_built_in_roots(true);
            for root in roots {
                tls.add_root_certificate(root);
            }
        }
        Ok((mode, tls.build()?))
    }
}

/// Separates the TLS options from the rest, in a URL or in the `key=value` form.
fn split_tls_options(text: &str) -> (String, TlsOptions) {
    let is_url = text.starts_with("postgres://") || text.starts_with("postgresql://");
    let (head, pairs, separator) = match text.rfind('?') {
        Some(at) if is_url => (&text[..=at], &text[at + 1..], "&"),
        None if is_url => (text, "", "&"),
        _ => ("", text, " "),
    };
    let decode = |value: &str| match is_url {
        true => percent_decode_str(value).decode_utf8_lossy().into_owned(),
        false => value.trim_matches('\'').to_owned(),
    };
    let (mut options, mut kept) = (TlsOptions::default(), Vec::new());
    for pair in pairs.split(separator) {
        match pair.split_once('=') {
            Some(("sslmode", value)) => options.mode = Some(decode(value)),
            Some(("sslrootcert", value)) => options.root_certificate = Some(decode(value)),
            _ => kept.push(pair),
        }
    }
    (format!("{head}{}", kept.join(separator)), options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spaces_around_the_equals_sign_do_not_weaken_the_mode() {
        let settings =
            Settings { database_url: "host=db sslmode = require".into(), database_pool_size: 1 };
        assert_eq!(Target::parse(&settings).unwrap().config.get_ssl_mode(), SslMode::Require);
    }

    #[test]
    fn tls_options_are_taken_from_both_forms_of_connection_string() {
        let expected = TlsOptions {
            mode: Some("verify-full".into()),
            root_certificate: Some("/etc/ca.pem".into()),
        };
        let url = "postgres://u:p@db/shop?sslmode=verify-full&connect_timeout=9&sslrootcert=%2Fetc/ca.pem";
        let (rest, options) = split_tls_options(url);
        assert_eq!((&*rest, &options), ("postgres://u:p@db/shop?connect_timeout=9", &expected));

        let pairs = "host=db sslmode=verify-full password='a  b' sslrootcert='/etc/ca.pem'";
        let (rest, options) = split_tls_options(pairs);
        assert_eq!((&*rest, &options), ("host=db password='a  b'", &expected));
    }
}
