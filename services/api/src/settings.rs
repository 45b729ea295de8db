//! The api's settings.

use std::{net::SocketAddr, time::Duration};

use axum::http::{HeaderValue, Method, header};
use seckill_domain::line::drand::Chain;
use secrecy::SecretString;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use crate::{StaffSettings, TokenSettings, auth::Login, request::PREFERENCE_APPLIED};

#[derive(Debug, Clone, clap::Args)]
#[group(id = "api")]
#[command(next_help_heading = "API")]
pub struct Settings {
    /// Address of the REST API
    #[arg(long, env = "SECKILL_LISTEN", default_value = "127.0.0.1:8080", value_name = "IP:PORT",
          value_parser = listen_address)]
    pub listen: SocketAddr,

    /// Where to fetch the public keys of RS256 and ES256 tokens
    #[arg(long, env = "SECKILL_JWKS_URL", hide_env_values = true, value_name = "URL")]
    pub jwks_url: Option<SecretString>,

    /// Requests a second that one buyer may keep up, on each api. 0 turns the limit off
    #[arg(long, env = "SECKILL_RATE_LIMIT_PER_SECOND", default_value_t = 10, value_name = "N")]
    pub rate_limit_per_second: u32,

    /// Requests that one buyer may send at once
    #[arg(long, env = "SECKILL_RATE_LIMIT_BURST", default_value = "50", value_name = "N")]
    pub rate_limit_burst: std::num::NonZeroU32,

    /// Web origins that may call the API, such as https://shop.example, with commas between; or *
    #[arg(long, env = "SECKILL_CORS_ORIGINS", value_delimiter = ',', value_name = "ORIGINS")]
    pub cors_origins: Vec<String>,

    /// Buyers who may wait in each queue before more are answered `busy`
    #[arg(long, env = "SECKILL_QUEUE_CAPACITY", default_value_t = 16_384, value_name = "N",
          value_parser = clap::value_parser!(u32).range(1..))]
    pub queue_capacity: u32,

    /// Open connections. More wait in the kernel's backlog
    #[arg(long, env = "SECKILL_MAX_CONNECTIONS", default_value_t = 20_000, value_name = "N",
          value_parser = clap::value_parser!(u32).range(1..))]
    pub max_connections: u32,

    /// How long a kept-alive connection may stay idle. Keep it above your proxy's own limit
    #[arg(long, env = "SECKILL_IDLE_TIMEOUT_SECONDS", default_value_t = 75, value_name = "SECONDS",
          value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub idle_timeout_seconds: u64,

    /// How long to go on serving after SIGTERM, while /readyz fails and clients are told to move on
    #[arg(long, env = "SECKILL_SHUTDOWN_GRACE_MS", default_value_t = 1_000, value_name = "MS",
          value_parser = clap::value_parser!(u64).range(..=600_000))]
    pub shutdown_grace_ms: u64,

    /// Purchase transactions that run at once. Each voucher keeps to one lane
    #[arg(long, env = "SECKILL_WRITER_LANES", default_value_t = 2, value_name = "N",
          value_parser = clap::value_parser!(u8).range(1..))]
    pub writer_lanes: u8,

    #[command(flatten)]
    pub tokens: TokenSettings,

    #[command(flatten)]
    pub staff: StaffSettings,

    #[command(flatten)]
    pub egress: seckill_egress::Settings,

    #[command(flatten)]
    pub drand: DrandChain,
}

// The api picks a draw's round from this chain. The reconciler and the audit need the same.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Draws")]
pub struct DrandChain {
    /// The drand chain to use in place of quicknet, as the JSON that a relay gives at /CHAIN_HASH/info
    #[arg(long, env = "SECKILL_DRAND_CHAIN", value_name = "JSON")]
    drand_chain: Option<Chain>,
}

impl DrandChain {
    pub fn chain(&self) -> Chain {
        self.drand_chain.unwrap_or_default()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidSettings {
    #[error("set SECKILL_JWT_SECRET or SECKILL_JWKS_URL, so that the api can check tokens")]
    NoKeys,
    #[error(
        "set SECKILL_JWT_SECRET to the api's secret; `seckill dev` writes its own to .seckill/env"
    )]
    NoSecret,
    #[error("SECKILL_JWT_SECRET needs at least 32 bytes; make one with `openssl rand -hex 32`")]
    ShortSecret,
    #[error("{0} is not an http or https URL")]
    JwksUrl(&'static str),
    #[error("{0} does nothing without SECKILL_STAFF_JWKS_URL; set that too, or neither")]
    NoStaffJwksUrl(&'static str),
    #[error(
        "SECKILL_STAFF_JWKS_URL needs SECKILL_STAFF_JWT_ISSUER, the `iss` of the staff's tokens"
    )]
    NoStaffIssuer,
    #[error(
        "SECKILL_JWKS_URL needs SECKILL_JWT_ISSUER, the `iss` of its tokens, since the same keys may sign for others too"
    )]
    NoIssuer,
    #[error(
        "a customer's token could pass for a staff token; give SECKILL_STAFF_JWT_ISSUER or SECKILL_STAFF_JWT_AUDIENCE a value that differs from SECKILL_JWT_ISSUER or SECKILL_JWT_AUDIENCE"
    )]
    StaffLikeCustomers,
    #[error("cannot set up the client that fetches public keys")]
    JwksClient(#[source] reqwest::Error),
    #[error("SECKILL_CORS_ORIGINS has {0:?}, which is not an origin such as https://shop.example")]
    Origin(String),
}

impl Settings {
    /// Refuses what [`crate::start`] would, without needing any server.
    pub fn check(&self) -> Result<(), InvalidSettings> {
        let urls = [Login::Customers.url(self)?, Login::Staff.url(self)?];
        if self.tokens.secret()?.is_none() && urls.iter().all(Option::is_none) {
            return Err(InvalidSettings::NoKeys);
        }
        if self.jwks_url.is_some() && self.tokens.jwt_issuer.is_none() {
            return Err(InvalidSettings::NoIssuer);
        }
        self.staff.check(self)?;
        self.cors().map(drop)
    }

    pub(crate) fn cors(&self) -> Result<Option<CorsLayer>, InvalidSettings> {
        let origins: Vec<&str> = self
            .cors_origins
            .iter()
            .map(|text| text.trim())
            .filter(|text| !text.is_empty())
            .collect();
        let allowed = match origins[..] {
            [] => return Ok(None),
            ["*"] => AllowOrigin::any(),
            _ => AllowOrigin::list(origins.into_iter().map(origin).collect::<Result<Vec<_>, _>>()?),
        };
        let layer = CorsLayer::new()
            .allow_origin(allowed)
            .allow_methods([Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([
                header::LOCATION,
                header::RETRY_AFTER,
                header::ETAG,
                PREFERENCE_APPLIED,
            ])
            .max_age(Duration::from_secs(7_200));
        Ok(Some(layer))
    }
}

/// Parses an address to listen on, and shows the form if it is wrong.
pub fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    text.parse().map_err(|_| "expected an IP address and a port, such as 127.0.0.1:8081")
}

/// The origin as a browser writes it, whatever the case, default port or closing slash.
fn origin(text: &str) -> Result<HeaderValue, InvalidSettings> {
    let url =
        reqwest::Url::parse(text).ok().filter(|url| url.path() == "/" && url.origin().is_tuple());
    url.and_then(|url| url.origin().ascii_serialization().parse().ok())
        .ok_or_else(|| InvalidSettings::Origin(text.into()))
}
