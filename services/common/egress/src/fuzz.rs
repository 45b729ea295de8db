//! Mutated addresses and lists of networks, judged by the rule alone. Nothing is looked up or called.

use std::net::IpAddr;

use reqwest::Url;
use seckill_fuzz::texts;

use crate::rule::{Networks, literal};

/// By the standard library, which knows fewer ranges than the rule does.
fn is_local(address: IpAddr) -> bool {
    let is_of_a_network = match address.to_canonical() {
        IpAddr::V4(it) => it.is_private() || it.is_link_local() || it.is_broadcast(),
        IpAddr::V6(it) => it.is_unique_local() || it.is_unicast_link_local(),
    };
    let address = address.to_canonical();
    is_of_a_network || address.is_loopback() || address.is_unspecified() || address.is_multicast()
}

#[test]
fn no_spelling_of_a_local_address_escapes_the_rule() {
    let hosts = [
        "127.0.0.1",
        "0x7f.1",
        "2130706433",
        "10.0.0.1:8",
        "a@192.168.0.1",
        "[::ffff:7f00:1]",
        "[fd00::1]",
    ];
    texts(&hosts, |host| {
        let Ok(url) = format!("https://{host}/").parse::<Url>() else { return false };
        assert_eq!(literal(&url).is_none(), url.domain().is_some());
        let Some(address) = literal(&url) else { return false };
        assert!(Networks::default().admit(address, false).is_err());
        assert!(!is_local(address) || Networks::default().admit(address, true).is_err());
        true
    });
}

#[test]
fn a_list_allows_what_one_of_its_networks_does() {
    let addresses = ["127.0.0.1", "127.0.0.2", "10.1.2.3", "10.2.0.0", "::1", "fd00::5"];
    texts(&["127.0.0.1, 10.1.0.0/16", "fd00::/64\n::1"], |text| {
        let Ok(networks) = text.parse::<Networks>() else { return false };
        for address in addresses.map(|address| address.parse::<IpAddr>().unwrap()) {
            let covers = |part: &str| match part.parse::<ipnet::IpNet>() {
                Ok(network) => network.contains(&address),
                Err(_) => part.parse() == Ok(address),
            };
            let is_listed = text.replace(',', " ").split_whitespace().any(covers);
            assert_eq!(networks.admit(address, false).is_ok(), is_listed, "{address}");
        }
        true
    });
}
