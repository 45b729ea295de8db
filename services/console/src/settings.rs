//! The console's settings.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};

use crate::access::{LoginService, Sealer};

pub const USUAL_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8090);
const MIN_SECRET_BYTES: usize = 32;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "console")]
pub struct Settings {
    #[command(flatten)]
    pub place: Place,
    #[command(flatten)]
    pub(crate) login: Login,
}

// A link to the console depends on these too.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Console")]
pub struct Place {
    /// Address of the pages. `serve` has them only if this is set [default: 127.0.0.1:8090]
    #[arg(long, env = "SECKILL_CONSOLE_LISTEN", value_name = "IP:PORT")]
    pub console_listen: Option<SocketAddr>,

    /// Where browsers find the pages, such as https://shop.example/console. Without it, they work on this machine only
    #[arg(long, env = "SECKILL_CONSOLE_URL", value_name = "URL")]
    pub console_url: Option<Url>,

    /// Encrypts the console's cookies and links, with at least 32 bytes [default: the shared secret]
    #[arg(long, env = "SECKILL_CONSOLE_SECRET", hide_env_values = true, value_name = "SECRET")]
    pub console_secret: Option<SecretString>,
}

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Console")]
pub(crate) struct Login {
    /// The OpenID Connect issuer with which staff sign in
    #[arg(long, env = "SECKILL_CONSOLE_ISSUER", value_name = "URL")]
    pub console_issuer: Option<Url>,

    /// The console's id at that issuer
    #[arg(long, env = "SECKILL_CONSOLE_CLIENT_ID", value_name = "ID")]
    pub console_client_id: Option<String>,

    /// Its secret there, unless it is a public client
    #[arg(
        long,
        env = "SECKILL_CONSOLE_CLIENT_SECRET",
        hide_env_values = true,
        value_name = "SECRET"
    )]
    pub console_client_secret: Option<SecretString>,

    /// The scopes to ask the issuer for, with spaces between
    #[arg(
        long,
        env = "SECKILL_CONSOLE_SCOPE",
        default_value = "openid profile",
        value_name = "SCOPES"
    )]
    pub console_scope: String,

    /// The audience to ask for, if the issuer wants one, as Auth0 does
    #[arg(long, env = "SECKILL_CONSOLE_AUDIENCE", value_name = "AUDIENCE")]
    pub console_audience: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidSettings {
    #[error(
        "set SECKILL_CONSOLE_SECRET or SECKILL_JWT_SECRET, so that the console can encrypt its cookies"
    )]
    NoSecret,
    #[error("{0} needs at least 32 bytes; make one with `openssl rand -hex 32`")]
    ShortSecret(&'static str),
    #[error("SECKILL_CONSOLE_URL is not an address such as https://shop.example/console")]
    Url,
    #[error(
        "SECKILL_CONSOLE_ISSUER and SECKILL_CONSOLE_CLIENT_ID go together; set both, or neither"
    )]
    HalfALogin,
    #[error("SECKILL_CONSOLE_ISSUER must start with https://, because tokens come from there")]
    PlainIssuer,
    #[error("cannot set up the client of the login service")]
    LoginClient(#[source] reqwest::Error),
}

/// The console as browsers see it.
pub(crate) struct Site {
    /// Its path ends in a slash.
    pub url: Url,
    /// If not, the console may have any name and port of this machine, as behind an SSH tunnel.
    pub is_given: bool,
}

impl Settings {
    /// Refuses what [`crate::start`] would.
    pub fn check(&self, shared_secret: Option<&SecretString>) -> Result<(), InvalidSettings> {
        self.place.site(USUAL_ADDRESS)?;
        self.place.sealer(shared_secret)?;
        LoginService::new(&self.login).map(drop)
    }
}

impl Place {
    pub(crate) fn site(&self, listening_at: SocketAddr) -> Result<Site, InvalidSettings> {
        let own = || match listening_at.ip().is_unspecified() {
            true => format!("http://127.0.0.1:{}", listening_at.port()).parse(),
            false => format!("http://{listening_at}").parse(),
        };
        let url = self.console_url.clone().map_or_else(own, Ok);
        let mut url = url.map_err(|_| InvalidSettings::Url)?;
        let is_bare =
            url.username().is_empty() && url.query().is_none() && url.fragment().is_none();
        if !is_bare || !matches!(url.scheme(), "http" | "https") || url.path().contains(';') {
            return Err(InvalidSettings::Url);
        }
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        Ok(Site { url, is_given: self.console_url.is_some() })
    }

    pub(crate) fn sealer(&self, shared: Option<&SecretString>) -> Result<Sealer, InvalidSettings> {
        let (name, secret) = match (&self.console_secret, shared) {
            (Some(own), _) => ("SECKILL_CONSOLE_SECRET", own),
            (None, Some(shared)) => ("SECKILL_JWT_SECRET", shared),
            (None, None) => return Err(InvalidSettings::NoSecret),
        };
        // A secret read from a file often ends in a line break that its owner does not mean.
        match secret.expose_secret().trim_end_matches(['\r', '\n']) {
            short if short.len() < MIN_SECRET_BYTES => Err(InvalidSettings::ShortSecret(name)),
            secret => Ok(Sealer::new(secret)),
        }
    }
}

pub(crate) fn is_on_this_machine(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
