use super::Parser;
use crate::diagnostic::Spanned;
use crate::rondo::yaml::{Content, Entry};
use crate::rondo::{Auth, Binding, DEFAULT_SERVER, Form, Server};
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
            auth: keys.take("auth").and_then(|entry| self.auth(entry)),
            roots: keys.take("roots").and_then(|entry| self.one_or_list(entry)),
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

    fn auth(&mut self, entry: &Entry) -> Option<Spanned<Auth>> {
        let mut keys = self.keys("auth", &entry.value)?;
        let [id, secret, scopes] = ["client_id", "client_secret", "scopes"].map(|key| keys.take(key));
        if id.and(secret).is_none() && keys.is_used_up() {
            self.mistake(
                &entry.key.span,
                "`auth` needs `client_id` and `client_secret`; a person uses `ocarina login` instead",
            );
        }
        keys.refuse_rest("`auth`", &[], self.mistakes);
        let scopes = scopes.and_then(|entry| self.one_or_list(entry));
        let auth = Auth { client_id: self.text_form(id?)?, client_secret: self.text_form(secret?)?, scopes };
        Some(Spanned::new(auth, &entry.key.span))
    }

    fn one_or_list(&mut self, entry: &Entry) -> Option<Spanned<Form>> {
        match entry.value.content {
            Content::Scalar { .. } => self.text_form(entry),
            _ => self.collection(entry, Kind::List),
        }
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
