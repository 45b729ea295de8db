//! The visitor's cookies. Those that hold a token or a key are encrypted, and no script can read any.

use axum::http::{HeaderMap, header};
use cookie::{Cookie, CookieJar, Key, SameSite, time::Duration};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha512};

use crate::App;

/// A browser keeps 4,096 bytes of a cookie, and a token with many roles has more.
const PART_BYTES: usize = 3_600;
const MOST_PARTS: usize = 8;

/// Encrypts and authenticates values. One that was sealed under a name opens under no other.
pub(crate) struct Sealer(Key);

impl Sealer {
    pub(crate) fn new(secret: &str) -> Self {
        Self(Key::from(&Sha512::digest(format!("seckill console\n{secret}"))))
    }

    /// The text is safe in a cookie and in a URL.
    pub(crate) fn seal(&self, name: &str, value: &impl Serialize) -> String {
        let json = serde_json::to_string(value).expect("sealed values hold only text and numbers");
        let mut jar = CookieJar::new();
        jar.private_mut(&self.0).add((name.to_owned(), json));
        let base64 = jar.get(name).map_or("", Cookie::value);
        base64.replace('+', "-").replace('/', "_").replace('=', "~")
    }

    pub(crate) fn open<T: DeserializeOwned>(&self, name: &str, sealed: &str) -> Option<T> {
        let base64 = sealed.replace('-', "+").replace('_', "/").replace('~', "=");
        let opened =
            CookieJar::new().private(&self.0).decrypt(Cookie::new(name.to_owned(), base64))?;
        serde_json::from_str(opened.value()).ok()
    }
}

pub(crate) struct Cookies {
    app: App,
    jar: Mutex<CookieJar>,
}

impl Cookies {
    pub(crate) fn read(app: &App, headers: &HeaderMap) -> Self {
        let mut jar = CookieJar::new();
        // The shop's other cookies come along, and may hold any bytes.
        let lines = headers.get_all(header::COOKIE).iter();
        let lines = lines.map(|line| String::from_utf8_lossy(line.as_bytes()).into_owned());
        lines.flat_map(Cookie::split_parse_encoded).flatten().for_each(|one| jar.add_original(one));
        Self { app: app.clone(), jar: Mutex::new(jar) }
    }

    pub(crate) fn write_to(&self, headers: &mut HeaderMap) {
        let jar = self.jar.lock();
        let lines = jar.delta().filter_map(|cookie| cookie.encoded().to_string().parse().ok());
        headers.extend(lines.map(|line| (header::SET_COOKIE, line)));
    }

    pub(crate) fn get(&self, name: &str) -> Option<String> {
        self.jar.lock().get(name).map(|cookie| cookie.value().to_owned())
    }

    /// Without `seconds`, it lasts until the browser is closed.
    pub(crate) fn set(&self, name: &str, value: &str, seconds: Option<i64>) {
        let mut cookie = self.cookie(name, value);
        cookie.set_max_age(seconds.map(Duration::seconds));
        self.jar.lock().add(cookie);
    }

    pub(crate) fn open<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let sealed: String = part_names(name).map_while(|part| self.get(&part)).collect();
        self.app.sealer.open(name, &sealed)
    }

    pub(crate) fn seal(&self, name: &str, value: &impl Serialize, seconds: Option<i64>) {
        self.remove(name);
        let sealed = self.app.sealer.seal(name, value);
        for (part, start) in part_names(name).zip((0..sealed.len()).step_by(PART_BYTES)) {
            self.set(&part, &sealed[start..sealed.len().min(start + PART_BYTES)], seconds);
        }
    }

    pub(crate) fn remove(&self, name: &str) {
        part_names(name).for_each(|part| self.jar.lock().remove(self.cookie(&part, "")));
    }

    /// With `Strict`, it would not come along on the way back from the login service, or with a link in a message.
    fn cookie(&self, name: &str, value: &str) -> Cookie<'static> {
        let url = &self.app.site.url;
        let path = url.path().strip_suffix('/').filter(|path| !path.is_empty()).unwrap_or("/");
        let cookie = Cookie::build((name.to_owned(), value.to_owned())).path(path.to_owned());
        cookie.http_only(true).same_site(SameSite::Lax).secure(url.scheme() == "https").build()
    }
}

fn part_names(name: &str) -> impl Iterator<Item = String> {
    (0..MOST_PARTS).map(move |part| if part == 0 { name.into() } else { format!("{name}.{part}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_opens_only_whole_and_with_its_name_and_secret() {
        let sealer = Sealer::new("one");
        let sealed = sealer.seal("session", &"token");
        assert_eq!(sealer.open::<String>("session", &sealed).as_deref(), Some("token"));
        assert_eq!(sealer.open::<String>("link", &sealed), None);
        assert_eq!(Sealer::new("two").open::<String>("session", &sealed), None);
        for length in 0..sealed.len() {
            assert_eq!(sealer.open::<String>("session", &sealed[..length]), None);
        }
    }
}
