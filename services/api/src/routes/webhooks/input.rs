//! The values that an endpoint is set up with.

use reqwest::Url;
use seckill_domain::{
    EventKind,
    webhook::{Webhook, WebhookId},
};
use serde::{Deserialize, Deserializer, de::Error};

use crate::{
    App,
    input::{Line, PathId},
    problem::{Code, Problem},
};

const MASK: &str = "***";

impl PathId for WebhookId {
    fn refusal() -> Problem {
        Code::WebhookNotFound.because("a webhook's id is a UUID")
    }
}

/// An http or https URL, which may have been pasted with blanks around it.
pub(super) struct Address(Url);

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text: Line<2_000> =
            String::deserialize(from)?.trim().parse().map_err(D::Error::custom)?;
        let url = Url::parse(&text.0).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        if url.as_ref().and_then(Url::password) == Some(MASK) {
            return Err(D::Error::custom(format_args!("put the real password in place of {MASK}")));
        }
        url.map(Self).ok_or_else(|| D::Error::custom("expected a URL like https://HOST/PATH"))
    }
}

impl Address {
    /// The URL as it is stored, if webhooks may reach it.
    pub(super) async fn vetted(self, app: &App) -> Result<String, Problem> {
        app.egress.vet(&self.0).await.map_err(|refusal| Problem::unprocessable("url", refusal))?;
        Ok(self.0.into())
    }
}

/// Hides the password in its URL.
pub(super) fn masked(mut webhook: Webhook) -> Webhook {
    if let Ok(mut url) = Url::parse(&webhook.url)
        && url.password().is_some()
        && url.set_password(Some(MASK)).is_ok()
    {
        webhook.url = url.into();
    }
    webhook
}

/// Some types of events, each once.
pub(super) struct Types(pub Vec<EventKind>);

impl<'de> Deserialize<'de> for Types {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let names = Vec::<String>::deserialize(from)?;
        if names.is_empty() {
            return Err(D::Error::custom("the list is empty; for every type, send null"));
        }
        let read = |name: &String| {
            name.trim().parse().map_err(|_| {
                let known: Vec<_> = EventKind::all().map(EventKind::as_str).collect();
                D::Error::custom(format_args!("{name:?} is none of {}", known.join(", ")))
            })
        };
        let wanted = names.iter().map(read).collect::<Result<Vec<EventKind>, _>>()?;
        Ok(Self(EventKind::all().filter(|kind| wanted.contains(kind)).collect()))
    }
}

/// Tells a field that is null from one that is absent.
pub(super) fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}
