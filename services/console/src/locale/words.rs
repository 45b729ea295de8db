//! The pages' words, which are in `locales/`. A key is a message's name, or that and `.attribute`.

use std::sync::LazyLock;

use fluent_bundle::{FluentArgs, FluentResource, FluentValue, concurrent::FluentBundle};

use super::{Language, Locale, grouped};

const ENGLISH: &str = include_str!("../../locales/en.ftl");
const CHINESE: &str = include_str!("../../locales/zh.ftl");

/// The words of a key: `t!(locale, "sold-of", sold = 3, total = 10)`.
macro_rules! t {
    ($locale:expr, $key:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $locale.words($key, vec![$((stringify!($name), $value.into())),*])
    };
}
pub(crate) use t;

fn bundle(language: Language) -> &'static FluentBundle<FluentResource> {
    static BUNDLES: LazyLock<[FluentBundle<FluentResource>; 2]> = LazyLock::new(|| {
        [(Language::English, ENGLISH), (Language::Chinese, CHINESE)].map(|(language, text)| {
            let mut bundle =
                FluentBundle::new_concurrent(language.tag().parse().into_iter().collect());
            bundle.add_resource_overriding(
                FluentResource::try_new(text.into()).expect("a test reads it"),
            );
            // Invisible marks around a reference would be copied with it.
            bundle.set_use_isolating(false);
            bundle.set_formatter(Some(|value, _| match value {
                FluentValue::Number(number) => Some(grouped(number.value)),
                _ => None,
            }));
            bundle
        })
    });
    &BUNDLES[language as usize]
}

impl Locale {
    /// A key that has no words is shown in brackets, which the tests look for on every page.
    pub(crate) fn words(&self, key: &str, values: Vec<(&str, FluentValue<'_>)>) -> String {
        self.find(key, &values.into_iter().collect()).unwrap_or_else(|| format!("⟦{key}⟧"))
    }

    pub(crate) fn say(&self, key: &str) -> String {
        self.words(key, Vec::new())
    }

    pub(crate) fn knows(&self, key: &str) -> bool {
        self.find(key, &FluentArgs::new()).is_some()
    }

    /// The words for one of the api's kinds or states, or else its own name.
    pub(crate) fn name_of(&self, family: &str, name: &str) -> String {
        self.find(&format!("{family}-{name}"), &FluentArgs::new()).unwrap_or_else(|| name.into())
    }

    fn find(&self, key: &str, values: &FluentArgs<'_>) -> Option<String> {
        let bundle = bundle(self.language);
        let pattern = match key.split_once('.') {
            Some((name, attribute)) => bundle.get_message(name)?.get_attribute(attribute)?.value(),
            None => bundle.get_message(key)?.value()?,
        };
        // A missing value is written as `{$name}`, which the tests look for too.
        Some(bundle.format_pattern(pattern, Some(values), &mut Vec::new()).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use std::{
        collections::{BTreeMap, BTreeSet},
        fs,
        path::Path,
    };

    use super::*;

    /// Each key, with the values that its words use.
    fn keys(text: &str) -> BTreeMap<String, BTreeSet<&str>> {
        let (mut keys, mut message, mut key) =
            (BTreeMap::<_, BTreeSet<_>>::new(), "", String::new());
        for line in text.lines().filter(|line| !line.starts_with('#') && !line.is_empty()) {
            match line.split_once(" =") {
                Some((name, _)) if name.starts_with("    .") => {
                    key = format!("{message}{}", name.trim())
                }
                Some((name, _)) if !name.starts_with(' ') => {
                    (message, key) = (name, name.into());
                    assert!(!keys.contains_key(name), "{name} is there twice");
                }
                _ => {}
            }
            let values = line.split('$').skip(1).filter_map(|rest| rest.split(' ').next());
            keys.entry(key.clone()).or_default().extend(values);
        }
        keys
    }

    fn sources(folder: &Path) -> String {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        paths
            .map(
                |path| {
                    if path.is_dir() { sources(&path) } else { fs::read_to_string(path).unwrap() }
                },
            )
            .collect()
    }

    #[test]
    fn both_languages_have_the_same_keys_and_values() {
        let (english, chinese) = (keys(ENGLISH), keys(CHINESE));
        for key in english.keys().chain(chinese.keys()) {
            assert_eq!(english.get(key), chinese.get(key), "{key}");
        }
        for language in [Language::English, Language::Chinese] {
            assert!(Locale { language, zone: jiff::tz::TimeZone::UTC }.knows("try-again"));
        }
    }

    #[test]
    fn every_key_that_the_source_spells_out_has_words() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let all = ["src/pages", "src/view", "templates"].map(|folder| sources(&root.join(folder)));
        let (all, known) = (all.concat().replace([' ', '\n'], ""), keys(ENGLISH));
        let used =
            ["t!(locale,\"", ".say(\""].into_iter().flat_map(|start| all.split(start).skip(1));
        let used: Vec<_> = used.filter_map(|rest| rest.split('"').next()).collect();
        assert!(used.len() > 200);
        assert_eq!(
            used.into_iter().filter(|key| !known.contains_key(*key)).collect::<Vec<_>>(),
            [""; 0]
        );
    }
}
