//! Reads a libpq connection string, as a URL or as `key=value` pairs, into its options.
//!
//! tokio-postgres parses these too, but it knows only some of libpq's options, and its errors may
//! quote the password. An option is named in an error only if it is one of libpq's own.

use std::{collections::BTreeMap, iter::Peekable, str::Chars};

use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::Host};

use crate::InvalidSettings;

/// Options that mean here what they mean in libpq.
const SUPPORTED: &str = "host hostaddr port dbname user password options application_name \
    fallback_application_name connect_timeout tcp_user_timeout keepalives keepalives_idle \
    keepalives_interval keepalives_count keepalives_retries sslmode sslrootcert sslnegotiation \
    channel_binding target_session_attrs load_balance_hosts";
/// Options that seckill ignores, each with the values for which ignoring it is correct.
const HARMLESS: [(&str, &[&str]); 4] = [
    ("client_encoding", &["utf8", "utf-8"]),
    ("gssencmode", &["disable", "prefer"]),
    ("sslcompression", &["0"]),
    ("sslsni", &["1"]),
];
const UNSUPPORTED: &str = "passfile service require_auth replication requiressl requirepeer sslcert \
    sslkey sslpassword sslcertmode sslcrl sslcrldir sslkeylogfile ssl_min_protocol_version \
    ssl_max_protocol_version min_protocol_version max_protocol_version krbsrvname gsslib \
    gssdelegation scram_client_key scram_server_key oauth_issuer oauth_client_id \
    oauth_client_secret oauth_scope pgbouncer schema search_path ssl";

pub(crate) type Options = BTreeMap<&'static str, String>;

/// As in libpq, a later value replaces an earlier one, and an empty value is no value.
pub(crate) fn parse(text: &str) -> Result<Options, InvalidSettings> {
    let is_url = text.starts_with("postgres://") || text.starts_with("postgresql://");
    let pairs = if is_url { url_pairs(text) } else { keyword_pairs(text) };
    let mut options = Options::new();
    for (key, value) in pairs.ok_or(InvalidSettings::Syntax)? {
        let among = |names: &'static str| names.split_whitespace().find(|name| *name == key);
        if let Some(name) = among(SUPPORTED) {
            options.insert(name, value);
        } else if let Some((name, values)) = HARMLESS.iter().find(|(name, _)| *name == key) {
            if !values.contains(&&*value.to_lowercase()) {
                return Err(InvalidSettings::Value(name));
            }
        } else {
            return Err(among(UNSUPPORTED).map_or(InvalidSettings::Syntax, InvalidSettings::Option));
        }
    }
    // An `@` in the host means that the password had an unescaped `@`. The rest of the password
    // must not be looked up as a host name.
    if is_url
        && options.get("host").is_some_and(|host| !host.starts_with('/') && host.contains('@'))
    {
        return Err(InvalidSettings::SecondAt);
    }
    options.retain(|_, value| !value.is_empty());
    Ok(options)
}

fn url_pairs(url: &str) -> Option<Vec<(String, String)>> {
    // A password may hold a `?`, and an option such as `user` may hold an `@`.
    let first = url.find('?').unwrap_or(url.len());
    let has_path = url[..first].matches('/').count() > 2;
    let after_login =
        url.find('@').filter(|at| !(has_path && url[first.min(*at)..*at].contains('=')));
    let after_login = after_login.unwrap_or(0);
    let end = url[after_login..].find('?').map_or(url.len(), |at| after_login + at);

    let head: Config = url[..end].parse().ok()?;
    let hosts = head.get_hosts().iter().map(|host| match host {
        Host::Tcp(name) => name.clone(),
        Host::Unix(path) => path.display().to_string(),
    });
    let ports = head.get_ports().iter().map(u16::to_string);
    let password = str::from_utf8(head.get_password().unwrap_or_default()).ok()?;
    let mut pairs = vec![
        ("host".into(), hosts.collect::<Vec<_>>().join(",")),
        ("port".into(), ports.collect::<Vec<_>>().join(",")),
        ("user".into(), head.get_user().unwrap_or_default().into()),
        ("password".into(), password.into()),
        ("dbname".into(), head.get_dbname().unwrap_or_default().into()),
    ];
    let decode = |text| Some(percent_decode_str(text).decode_utf8().ok()?.into_owned());
    for pair in url[end..].trim_start_matches('?').split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=')?;
        pairs.push((decode(key)?, decode(value)?));
    }
    Some(pairs)
}

fn keyword_pairs(text: &str) -> Option<Vec<(String, String)>> {
    let (mut chars, mut pairs) = (text.chars().peekable(), Vec::new());
    let skip_spaces =
        |chars: &mut Peekable<Chars>| while chars.next_if(|c| c.is_whitespace()).is_some() {};
    while chars.peek().is_some() {
        let key =
            std::iter::from_fn(|| chars.next_if(|c| *c != '=' && !c.is_whitespace())).collect();
        skip_spaces(&mut chars);
        chars.next_if_eq(&'=')?;
        skip_spaces(&mut chars);
        let (quoted, mut value) = (chars.next_if_eq(&'\'').is_some(), String::new());
        loop {
            match chars.next() {
                Some('\\') => value.extend(chars.next()),
                Some('\'') if quoted => break,
                None if quoted => return None,
                Some(c) if quoted || !c.is_whitespace() => value.push(c),
                _ => break,
            }
        }
        pairs.push((key, value));
        skip_spaces(&mut chars);
    }
    Some(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(text: &str) -> String {
        let options = parse(text).unwrap().into_iter();
        options.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn both_forms_are_read_as_libpq_reads_them() {
        for (text, expected) in [
            ("host=db sslmode = verify-full", "host=db|sslmode=verify-full"),
            ("host=db\n\tsslrootcert='/my ca.pem'", "host=db|sslrootcert=/my ca.pem"),
            (r"password='a sslmode=\'x\\' user=b\ c", r"password=a sslmode='x\|user=b c"),
            ("host=a host=b password='' client_encoding=UTF8", "host=b"),
            (
                "postgres://u:p%40?@a,b:6/shop",
                "dbname=shop|host=a,b|password=p@?|port=5432,6|user=u",
            ),
            ("postgres://db/shop?user=me@azure&port=7", "dbname=shop|host=db|port=7|user=me@azure"),
            ("postgresql:///shop?host=%2Frun/pg", "dbname=shop|host=/run/pg"),
            ("postgres://[::1]:9?sslmode=require&", "host=::1|port=9|sslmode=require"),
        ] {
            assert_eq!(options(text), expected, "{text}");
        }
    }

    #[test]
    fn a_refusal_names_the_option_and_never_a_piece_of_the_password() {
        let refusal = |text| parse(text).unwrap_err().to_string();
        assert!(refusal("postgres://db/shop?sslcert=/me.pem").contains("sslcert"));
        assert!(refusal("host=db passfile=/pgpass").contains("passfile"));
        assert!(refusal("host=db gssencmode=require").contains("gssencmode"));
        assert!(refusal("postgres://u:my@hunter2@db/shop").contains("%40"));
        for text in ["password=my hunter2=x", "password=my hunter2", "password='hunter2"] {
            assert!(!refusal(text).contains("hunter2"));
        }
    }
}
