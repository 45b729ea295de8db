//! The visitor's language and time zone, and how things are written in them.

mod format;
mod words;

use axum::http::{HeaderMap, header};
use jiff::tz::TimeZone;

pub(crate) use self::{format::grouped, words::t};
use crate::access::Cookies;

/// What the person has chosen.
pub(crate) const LANGUAGE_COOKIE: &str = "seckill_language";
pub(crate) const ZONE_COOKIE: &str = "seckill_zone";
/// The script sets this one, since a browser sends its zone in no header.
const DEVICE_ZONE_COOKIE: &str = "seckill_device_zone";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    English,
    Chinese,
}

impl Language {
    pub(crate) fn of_tag(tag: &str) -> Option<Self> {
        match tag.split('-').next()?.to_lowercase().as_str() {
            "en" => Some(Self::English),
            "zh" => Some(Self::Chinese),
            _ => None,
        }
    }

    pub(crate) fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Chinese => "zh-CN",
        }
    }

    /// As its own speakers write it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::English => "English",
            Self::Chinese => "中文",
        }
    }

    pub(crate) fn other(self) -> Self {
        match self {
            Self::English => Self::Chinese,
            Self::Chinese => Self::English,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Locale {
    pub language: Language,
    pub zone: TimeZone,
}

impl Locale {
    pub(crate) fn of(headers: &HeaderMap, cookies: &Cookies) -> Self {
        let accepted = headers.get(header::ACCEPT_LANGUAGE).and_then(|tags| tags.to_str().ok());
        let accepted = accept_language::parse(accepted.unwrap_or_default());
        let mut tags = cookies.get(LANGUAGE_COOKIE).into_iter().chain(accepted);
        let zones = [ZONE_COOKIE, DEVICE_ZONE_COOKIE].map(|name| cookies.get(name));
        Self {
            language: tags.find_map(|tag| Language::of_tag(&tag)).unwrap_or(Language::English),
            zone: zones.iter().flatten().find_map(|name| zone_named(name)).unwrap_or(TimeZone::UTC),
        }
    }

    pub(crate) fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }
}

/// Only the names that the api takes for a journal's days.
pub(crate) fn zone_named(name: &str) -> Option<TimeZone> {
    TimeZone::get(name).ok().filter(|_| name.contains('/') || name == "UTC")
}
