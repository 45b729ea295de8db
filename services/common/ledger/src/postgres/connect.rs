//! Turns the settings into a configuration for each host, with TLS and with deadlines.

use std::time::Duration;

use native_tls::{Certificate, TlsConnector};
use postgres_native_tls::{MakeTlsConnector, set_postgresql_alpn};
use secrecy::{ExposeSecret, SecretString};
use tokio_postgres::{Config, config::SslMode};

use crate::{
    InvalidSettings,
    postgres::conninfo::{self, Options},
};

/// For the whole login at one address, and not only for its TCP handshake.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const DEFAULTS: [(&str, &str); 4] = [
    ("application_name", "seckill"),
    ("keepalives_idle", "10"),
    ("keepalives_interval", "3"),
    ("tcp_user_timeout", "10000"),
];

#[derive(Debug, Clone, clap::Args)]
#[group(id = "postgres")]
#[command(next_help_heading = "Postgres")]
pub struct Settings {
    /// Connection string, such as postgres://USER:PASSWORD@HOST/DATABASE?sslmode=verify-full
    #[arg(long, env = "SECKILL_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: SecretString,

    /// Most connections that one role shares among its tasks. The api opens up to 19 more, and one for
    /// each writer lane. With a synchronous standby, each role keeps one more
    #[arg(long, env = "SECKILL_DATABASE_POOL_SIZE", default_value_t = 8, value_name = "N",
          value_parser = clap::value_parser!(u16).range(1..))]
    pub database_pool_size: u16,

    /// Run on a Postgres that has fsync off, where a crash can take wins back. Only for tests
    #[arg(long, env = "SECKILL_ALLOW_UNSAFE_POSTGRES", value_parser = clap::builder::BoolishValueParser::new())]
    pub allow_unsafe_postgres: bool,
}

/// What a pool's connections are for. It sets the default of `target_session_attrs`, which the
/// connection string can override.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Writing,
    /// For an operator's tool. If the connection string has only one host, that host may be a
    /// standby.
    Reading,
}

pub(crate) struct Target {
    /// One for each host, in the order in which they are tried.
    pub hosts: Vec<Config>,
    pub tls: MakeTlsConnector,
    pub timeout: Duration,
}

impl Target {
    pub(crate) fn parse(settings: &Settings, purpose: Purpose) -> Result<Self, InvalidSettings> {
        let mut options = conninfo::parse(settings.database_url.expose_secret().trim())?;
        let (ssl_mode, tls) = connector(options.remove("sslmode"), options.remove("sslrootcert"))?;
        // As in libpq: such a client cannot fall back to plain text.
        if options.get("sslnegotiation").is_some_and(|it| it == "direct")
            && ssl_mode != SslMode::Require
        {
            return Err(InvalidSettings::WeakDirectTls);
        }
        let mut hosts = split_hosts(&mut options)?;
        if options.get("load_balance_hosts").is_some_and(|value| value == "random") {
            hosts.sort_by_cached_key(|_| uuid::Uuid::now_v7().as_u128() as u32);
        }
        let attributes = match options.remove("target_session_attrs").as_deref() {
            None if purpose == Purpose::Reading && hosts.len() == 1 => "any",
            None | Some("read-write" | "primary") => "read-write",
            Some("read-only" | "standby") => "read-only",
            Some("any") => "any",
            Some(_) => return Err(InvalidSettings::Value("target_session_attrs")),
        };
        options.insert("target_session_attrs", attributes.into());
        // tokio-postgres has no `fallback_application_name`, and has another name for
        // `keepalives_count`.
        let synonyms = [
            ("fallback_application_name", "application_name"),
            ("keepalives_count", "keepalives_retries"),
        ];
        for (libpq, ours) in synonyms {
            if let Some(value) = options.remove(libpq) {
                options.entry(ours).or_insert(value);
            }
        }
        for (name, value) in DEFAULTS {
            options.entry(name).or_insert(value.into());
        }

        let configure = |host: Options| {
            let mut config = configure(options.iter().chain(&host))?;
            config.ssl_mode(ssl_mode);
            Ok(config)
        };
        let hosts: Vec<Config> =
            hosts.into_iter().map(configure).collect::<Result<_, InvalidSettings>>()?;
        let timeout = hosts[0].get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        Ok(Self { hosts, tls: MakeTlsConnector::new(tls), timeout })
    }
}

/// Removes the lists `host`, `hostaddr` and `port` from `options`, and returns one set of those
/// options for each host.
fn split_hosts(options: &mut Options) -> Result<Vec<Options>, InvalidSettings> {
    let mut hosts: Vec<Options> = Vec::new();
    for name in ["host", "hostaddr", "port"] {
        let Some(list) = options.remove(name) else { continue };
        let mut items: Vec<&str> = list.split(',').collect();
        match (name, items.len()) {
            ("port", 1) => items = items.repeat(hosts.len()),
            ("host" | "hostaddr", count) if hosts.is_empty() => hosts.resize(count, Options::new()),
            (_, count) if count != hosts.len() => return Err(InvalidSettings::Value(name)),
            _ => {}
        }
        for (host, item) in hosts.iter_mut().zip(items) {
            host.insert(name, item.into());
        }
    }
    // tokio-postgres starts no TLS without a name, so the address stands for it.
    for host in hosts.iter_mut().filter(|host| host.get("host").is_none_or(String::is_empty)) {
        host.extend(host.get("hostaddr").map(|address| ("host", address.clone())));
    }
    if hosts.is_empty() { Err(InvalidSettings::NoHost) } else { Ok(hosts) }
}

fn configure<'a>(
    options: impl Iterator<Item = (&'a &'static str, &'a String)>,
) -> Result<Config, InvalidSettings> {
    let mut text = String::new();
    for (name, value) in options {
        let pair = format!("{name}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"));
        pair.parse::<Config>().map_err(|_| InvalidSettings::Value(name))?;
        text += &pair;
    }
    text.parse().map_err(|_| InvalidSettings::Syntax)
}

/// Gives each `sslmode` the meaning that it has in libpq. tokio-postgres knows neither `sslrootcert`
/// nor the `verify-*` modes that managed providers hand out.
fn connector(
    mode: Option<String>,
    root_certificate: Option<String>,
) -> Result<(SslMode, TlsConnector), InvalidSettings> {
    let system_roots = root_certificate.as_deref() == Some("system");
    let has_roots = root_certificate.is_some();
    let default = if system_roots { "verify-full" } else { "prefer" };
    let (mode, check_issuer, check_name) = match mode.as_deref().unwrap_or(default) {
        "disable" => (SslMode::Disable, false, false),
        "allow" | "prefer" => (SslMode::Prefer, has_roots, false),
        "require" => (SslMode::Require, has_roots, system_roots),
        "verify-ca" => (SslMode::Require, true, system_roots),
        "verify-full" => (SslMode::Require, true, true),
        other => return Err(InvalidSettings::SslMode(other.into())),
    };
    let mut tls = TlsConnector::builder();
    // Postgres requires it with `sslnegotiation=direct`.
    set_postgresql_alpn(&mut tls);
    tls.danger_accept_invalid_certs(!check_issuer).danger_accept_invalid_hostnames(!check_name);
    if let Some(path) = root_certificate.filter(|_| !system_roots) {
        let pem = std::fs::read(&path)
            .map_err(|source| InvalidSettings::RootCertificate { path: path.clone(), source })?;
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

#[cfg(test)]
mod tests {
    use tokio_postgres::config::{Host, TargetSessionAttrs};

    use super::*;

    fn parse(url: &str, purpose: Purpose) -> Result<Vec<Config>, String> {
        let settings = Settings {
            database_url: url.into(),
            database_pool_size: 1,
            allow_unsafe_postgres: false,
        };
        Target::parse(&settings, purpose).map(|target| target.hosts).map_err(|e| e.to_string())
    }

    #[test]
    fn each_host_gets_its_port_and_the_shared_options() {
        let text = r"host=a,b port=1,2 sslmode = require password='it\'s \\' keepalives_idle=60";
        let hosts = parse(text, Purpose::Writing).unwrap();
        assert_eq!(hosts.len(), 2);
        assert_eq!(
            (hosts[1].get_hosts(), hosts[1].get_ports()),
            (&[Host::Tcp("b".into())][..], &[2][..])
        );
        assert_eq!(hosts[1].get_ssl_mode(), SslMode::Require);
        assert_eq!(hosts[1].get_password(), Some(&br"it's \"[..]));
        assert_eq!(hosts[1].get_keepalives_idle(), Duration::from_secs(60));
    }

    #[test]
    fn connections_are_for_writing_unless_the_string_or_a_lone_reader_says_otherwise() {
        use {Purpose::*, TargetSessionAttrs::*};
        for (text, purpose, expected) in [
            ("host=a", Writing, ReadWrite),
            ("host=a", Reading, Any),
            ("host=a,b", Reading, ReadWrite),
            ("host=a target_session_attrs=any", Writing, Any),
            ("host=a target_session_attrs=primary", Reading, ReadWrite),
        ] {
            assert_eq!(
                parse(text, purpose).unwrap()[0].get_target_session_attrs(),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn a_value_that_cannot_work_is_refused_by_its_name() {
        for (text, name) in [
            ("host=a,b port=1,2,3", "port"),
            ("host=a connect_timeout=soon", "connect_timeout"),
            ("host=a target_session_attrs=prefer-standby", "target_session_attrs"),
            ("host=a sslnegotiation=direct", "sslmode=require"),
            ("dbname=shop", "host"),
        ] {
            assert!(parse(text, Purpose::Writing).unwrap_err().contains(name), "{text}");
        }
    }
}
