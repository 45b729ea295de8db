//! Keeps webhooks from reaching what is behind the shop's firewall.
//!
//! The api applies the rule when a URL is saved, so that a mistake is named at once. The notifier applies it
//! inside its resolver, so the address that was checked is the one that it connects to.

#[cfg(test)]
mod fuzz;
mod rule;

use std::{error::Error, net::SocketAddr, time::Duration};

use reqwest::{
    Client, RequestBuilder, Url,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect::Policy,
};

pub use self::rule::{Networks, Refusal};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);
/// Below the 5 s of Node's and Apache's servers, so that no request meets the close of its connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
const USER_AGENT: &str = concat!("seckill/", env!("CARGO_PKG_VERSION"));

#[derive(Debug, Clone, clap::Args)]
#[group(id = "egress")]
#[command(next_help_heading = "Webhooks")]
pub struct Settings {
    /// Private networks that webhooks may reach, also over plain HTTP, as in 127.0.0.1/32,10.1.0.0/16
    #[arg(long, env = "SECKILL_WEBHOOK_ALLOW", value_name = "NETWORKS")]
    pub webhook_allow: Option<Networks>,
}

/// A URL, and the only way to call it.
pub struct Target {
    url: Url,
    guard: Guard,
    client: Client,
}

#[derive(Clone)]
struct Guard {
    allowed: Networks,
    has_tls: bool,
}

impl Settings {
    /// Checks a URL that is to be saved. A name with no address yet passes if the URL has TLS.
    pub async fn vet(&self, url: &Url) -> Result<(), Refusal> {
        let guard = self.guard(url);
        if let Some(address) = rule::literal(url) {
            return guard.allowed.admit(address, guard.has_tls);
        }
        let lookup = tokio::net::lookup_host((url.host_str().unwrap_or_default(), 0));
        match tokio::time::timeout(LOOKUP_TIMEOUT, lookup).await {
            Ok(Ok(found)) => guard.filter(found).map(drop),
            _ => guard.has_tls.then_some(()).ok_or(Refusal::PlainHttp),
        }
    }

    pub fn target(&self, url: Url, timeout: Duration) -> reqwest::Result<Target> {
        let guard = self.guard(&url);
        // A redirect or a proxy would lead to an address that nobody has checked.
        let client = Client::builder()
            .redirect(Policy::none())
            .no_proxy()
            .dns_resolver(guard.clone())
            .timeout(timeout)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .user_agent(USER_AGENT);
        let client = if guard.has_tls { client } else { client.tls_certs_only([]) };
        Ok(Target { url, guard, client: client.build()? })
    }

    fn guard(&self, url: &Url) -> Guard {
        let allowed = self.webhook_allow.clone().unwrap_or_default();
        Guard { allowed, has_tls: url.scheme() == "https" }
    }
}

impl Target {
    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn post(&self) -> Result<RequestBuilder, Refusal> {
        let Guard { allowed, has_tls } = &self.guard;
        rule::literal(&self.url).map_or(Ok(()), |address| allowed.admit(address, *has_tls))?;
        Ok(self.client.post(self.url.clone()))
    }
}

impl Guard {
    /// Keeps the addresses that may be called, and fails if it has dropped them all.
    fn filter(&self, found: impl Iterator<Item = SocketAddr>) -> Result<Vec<SocketAddr>, Refusal> {
        let (mut kept, mut verdict) = (Vec::new(), Ok(()));
        for address in found {
            match self.allowed.admit(address.ip(), self.has_tls) {
                Ok(()) => kept.push(address),
                refused => verdict = refused,
            }
        }
        if kept.is_empty() { verdict.map(|()| kept) } else { Ok(kept) }
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let kept = guard.filter(tokio::net::lookup_host((name.as_str(), 0)).await?)?;
            Ok::<Addrs, Box<dyn Error + Send + Sync>>(Box::new(kept.into_iter()))
        })
    }
}
