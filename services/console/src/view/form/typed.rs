//! What a person has typed into a form.

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Typed(Vec<(String, String)>);

impl Typed {
    pub(crate) fn parse(bytes: &[u8]) -> Self {
        form_urlencoded::parse(bytes).into_owned().collect()
    }

    /// Without the blanks around it, which come with most things that are pasted. Empty if it is absent.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.pairs().find(|(own, _)| *own == name).map_or("", |(_, value)| value.trim())
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

/// A browser sends every line break as CR LF.
impl FromIterator<(String, String)> for Typed {
    fn from_iter<Pairs: IntoIterator<Item = (String, String)>>(pairs: Pairs) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name, value.replace("\r\n", "\n"))).collect())
    }
}
