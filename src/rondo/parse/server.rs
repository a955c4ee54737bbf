use super::Parser;
use crate::diagnostic::Spanned;
use crate::rondo::yaml::{Content, Entry};
use crate::rondo::{Binding, DEFAULT_SERVER, Server};
use crate::value::Kind;

impl Parser<'_> {
    pub(super) fn servers(&mut self, entry: &Entry) -> Vec<Server> {
        if *entry.key == "server" {
            return vec![self.server(DEFAULT_SERVER, entry)];
        }
        let entries = self.entries("servers", &entry.value).unwrap_or_default();
        entries.iter().map(|entry| self.server(&entry.key, entry)).collect()
    }

    fn server(&mut self, key: &str, entry: &Entry) -> Server {
        let key = Spanned::new(key.to_owned(), &entry.span());
        if let Content::Scalar { .. } = entry.value.content {
            return Server { base: self.text_form(entry), ..Server::new(key) };
        }
        let Some(mut keys) = self.keys(&entry.key, &entry.value) else {
            return Server::new(key);
        };
        keys.refuse_unsupported(&["auth", "roots"], self.mistakes);
        let (base, address) = (keys.take("use"), keys.take_one_of(&["command", "url"], self.mistakes));
        let [args, env, cwd, headers] = ["args", "env", "cwd", "headers"].map(|key| keys.take(key));
        let address_under = |key: &str| address.filter(|entry| *entry.key == key);
        let server = Server {
            key,
            base: base.and_then(|entry| self.text_form(entry)),
            command: address_under("command").and_then(|entry| self.text_form(entry)),
            args: args.and_then(|entry| self.collection(entry, Kind::List)),
            env: self.texts_by_name(env),
            cwd: cwd.and_then(|entry| self.text_form(entry)),
            url: address_under("url").and_then(|entry| self.text_form(entry)),
            headers: self.texts_by_name(headers),
            protocol: keys.take("protocol").and_then(|entry| self.text_form(entry)),
            startup_timeout: keys.take("startup_timeout").and_then(|entry| self.setting(entry)),
            error_if: keys.take("error_if").map(|entry| self.checks(entry)).unwrap_or_default(),
        };
        if base.or(address).is_none() && keys.is_used_up() {
            self.mistake(&entry.span(), "a server needs `command`, `url` or `use`");
        }
        keys.refuse_rest("a server", &[], self.mistakes);
        server
    }

    fn texts_by_name(&mut self, entry: Option<&Entry>) -> Vec<Binding> {
        let bindings = self.bindings(entry);
        for Binding { name, value } in &bindings {
            if let kind @ (Kind::List | Kind::Map) = value.as_written().kind() {
                self.mistake(&value.span, format!("`{}` takes text, not {kind}", **name));
            }
        }
        bindings
    }
}
