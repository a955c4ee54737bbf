//! A rondo that Ocarina writes has an environment variable wherever a secret was.

use reqwest::Url;
use serde_json::Value as Json;

use super::names::{is_surely_credential, is_worth_masking, looks_like_credential};

const SHORTEST_INHERITED: usize = 8;

/// Each secret with the name of the variable that stands for it, the longest first.
#[derive(Default)]
pub struct SecretSubstitutions(Vec<(String, String)>);

impl SecretSubstitutions {
    /// The credentials in Ocarina's environment, which a server inherits, and in the server's
    /// command or URL. From now on they are masked.
    pub fn for_server(words: &[String]) -> Self {
        let mut found = Self::default();
        for (name, value) in std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        {
            // Nothing says that the server uses it, and `KEY_COLOR=blue` must not make a secret of every "blue".
            if value.len() >= SHORTEST_INHERITED || is_surely_credential(&name) {
                found.add_if_named(&name, &value);
            }
            if Url::parse(&value).is_ok_and(|url| url.password().is_some()) {
                super::add_in_url(&value);
                found.add(&name, &value);
            }
        }
        for (index, word) in words.iter().enumerate() {
            if let Some((flag, value)) = word
                .strip_prefix('-')
                .zip(words.get(index + 1))
                .filter(|(flag, value)| !flag.contains('=') && !value.starts_with('-'))
            {
                found.add_if_named(flag, value);
            }
            let (name, value) =
                word.split_once('=').filter(|(name, _)| !name.contains(':')).unwrap_or(("", word));
            found.add_if_named(name, value);
            match Url::parse(value).ok().filter(|_| value.contains("://")) {
                Some(url) => {
                    found.add_if_named("URL_PASSWORD", url.password().unwrap_or_default());
                    let query =
                        url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
                    query.for_each(|(name, value)| found.add_if_named(name, value));
                }
                None if word.starts_with('{') || value.starts_with('{') => {
                    [word, value]
                        .into_iter()
                        .filter_map(|json| serde_json::from_str(json).ok())
                        .for_each(|data| found.add_fields(&data));
                }
                // As in `--header "Authorization: Bearer …"`.
                None => value.split_once(':').into_iter().for_each(|(header, value)| {
                    found.add_if_named(header, value.rsplit(' ').next().unwrap_or_default())
                }),
            }
        }
        found.0.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        found
    }

    fn add_if_named(&mut self, name: &str, value: &str) {
        if looks_like_credential(name) {
            self.add(name, value);
        }
    }

    fn add_fields(&mut self, data: &Json) {
        for (name, field) in data.as_object().into_iter().flatten() {
            self.add_if_named(name, field.as_str().unwrap_or_default());
            self.add_fields(field);
        }
    }

    fn add(&mut self, name: &str, value: &str) {
        if !is_worth_masking(value) || self.0.iter().any(|(known, _)| known == value) {
            return;
        }
        let mut variable = name.trim_start_matches('-').replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if std::env::var_os(&variable).is_none_or(|set| set != value) {
            variable = variable.to_uppercase();
        }
        while self.0.iter().any(|(_, taken)| *taken == variable) {
            variable.push_str("_2");
        }
        super::add(value);
        self.0.push((value.to_owned(), variable));
    }

    /// A comment that names the variables which a rondo has for secrets, if it has any.
    pub fn header_comment(&self, rondo: &str) -> String {
        let used = self
            .0
            .iter()
            .map(|(_, variable)| variable.as_str())
            .filter(|variable| rondo.contains(&format!("{{{{env.{variable}}}}}")));
        match used.collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => names,
            names => format!("# Secrets come from the environment: {names}\n"),
        }
    }

    /// The text with a template for each secret. `plain` spells the stretches between them.
    pub fn substitute(&self, text: &str, plain: &mut dyn FnMut(&str) -> String) -> String {
        match self.0.iter().find_map(|(secret, variable)| Some((text.split_once(secret.as_str())?, variable)))
        {
            Some(((before, after), variable)) => {
                format!(
                    "{}{{{{env.{variable}}}}}{}",
                    self.substitute(before, plain),
                    self.substitute(after, plain)
                )
            }
            None => plain(&super::mask(text)),
        }
    }
}
