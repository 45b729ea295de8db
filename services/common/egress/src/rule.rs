//! Which addresses a webhook may have. It does no I/O.

use std::{
    net::{IpAddr, Ipv4Addr},
    str::FromStr,
    sync::{Arc, LazyLock},
};

use ipnet::IpNet;

/// The ranges that are not the public internet's: this host, private and shared networks, link-local
/// ones with the clouds' metadata services, those for documentation and tests, tunnels, and multicast.
static NOT_PUBLIC: LazyLock<Networks> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12 \
     192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
     203.0.113.0/24 224.0.0.0/3 \
     ::/3 2001::/23 2001:db8::/32 2002::/16 3fff::/20 4000::/2 8000::/1"
        .parse()
        .expect("these are networks")
});
/// A network with only IPv6 reaches an IPv4 address by putting this in front of it.
const NAT64: [u16; 6] = [0x64, 0xff9b, 0, 0, 0, 0];

#[derive(Debug, Clone, Default)]
pub struct Networks(Arc<[IpNet]>);

impl FromStr for Networks {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split(|c: char| c == ',' || c.is_whitespace());
        let networks = parts.filter(|part| !part.is_empty()).map(|part| {
            let network = part.parse().or_else(|_| part.parse::<IpAddr>().map(IpNet::from));
            network.map_err(|_| format!("{part:?} is not a network such as 10.1.0.0/16"))
        });
        networks.collect::<Result<_, _>>().map(Self)
    }
}

/// Why an address is not called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the URL leads to a loopback, private or link-local address, and SECKILL_WEBHOOK_ALLOW does not list its network"
    )]
    NotPublic,
    #[error("plain HTTP is only for the networks in SECKILL_WEBHOOK_ALLOW; use https")]
    PlainHttp,
}

impl Networks {
    fn contain(&self, address: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&address))
    }

    /// These networks may be called in any way, and the public internet over TLS.
    pub(crate) fn admit(&self, address: IpAddr, has_tls: bool) -> Result<(), Refusal> {
        let address = match address {
            IpAddr::V6(long) if long.segments().starts_with(&NAT64) => {
                Ipv4Addr::from_bits(long.to_bits() as u32).into()
            }
            other => other.to_canonical(),
        };
        if self.contain(address) {
            Ok(())
        } else if NOT_PUBLIC.contain(address) {
            Err(Refusal::NotPublic)
        } else {
            has_tls.then_some(()).ok_or(Refusal::PlainHttp)
        }
    }
}

/// The address that is the URL's host, however it was written. Such a host is never looked up.
pub(crate) fn literal(url: &reqwest::Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(allowed: &str, url: &str) -> Result<(), Refusal> {
        let url: reqwest::Url = url.parse().unwrap();
        allowed.parse::<Networks>().unwrap().admit(literal(&url).unwrap(), url.scheme() == "https")
    }

    #[test]
    fn no_spelling_of_an_address_that_is_not_public_passes() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0.0.0.0 10.0.0.1 172.31.255.255 \
            192.168.1.1 100.100.100.200 169.254.169.254 169.254.169.254. 168.63.129.16 224.0.0.1 \
            255.255.255.255 [::] [::1] [::127.0.0.1] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [fe80::1] \
            [fd00:ec2::254] [fec0::1] [ff02::1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] [2002:7f00:1::] [2001::1]";
        for host in hosts.split(' ') {
            assert_eq!(verdict("", &format!("https://{host}/")), Err(Refusal::NotPublic), "{host}");
        }
    }

    #[test]
    fn a_public_address_needs_tls() {
        for host in ["172.32.0.1", "100.128.0.1", "[2600::1]", "[64:ff9b::11.0.0.1]"] {
            assert_eq!(verdict("", &format!("https://{host}/")), Ok(()), "{host}");
            assert_eq!(verdict("", &format!("http://{host}/")), Err(Refusal::PlainHttp), "{host}");
        }
    }

    #[test]
    fn a_listed_network_passes_and_its_neighbours_do_not() {
        let allowed = " 127.0.0.1, 10.1.2.3/16,\nfd00::/64,";
        for host in ["127.0.0.1", "[::ffff:127.0.0.1]", "10.1.255.1", "[fd00::5]"] {
            assert_eq!(verdict(allowed, &format!("http://{host}/")), Ok(()), "{host}");
        }
        for host in ["127.0.0.2", "[::1]", "10.2.0.1", "169.254.169.254"] {
            assert_eq!(verdict(allowed, &format!("https://{host}/")), Err(Refusal::NotPublic));
        }
        assert!("localhost".parse::<Networks>().is_err());
    }
}
