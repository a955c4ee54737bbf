use super::Parser;
use crate::base::diagnostic::Spanned;
use crate::base::value::ValueKind;
use crate::syntax::yaml::{MapEntry, NodeContent};
use crate::syntax::{AuthSpec, Binding, DEFAULT_SERVER, ServerSpec, TemplatedValue};

impl Parser<'_> {
    pub(super) fn servers(&mut self, entry: &MapEntry) -> Vec<ServerSpec> {
        if *entry.key == "server" {
            return vec![self.server(DEFAULT_SERVER, entry)];
        }
        let entries = self.entries("servers", &entry.value).unwrap_or_default();
        entries.iter().map(|entry| self.server(&entry.key, entry)).collect()
    }

    fn server(&mut self, key: &str, entry: &MapEntry) -> ServerSpec {
        let key = Spanned::new(key.to_owned(), &entry.span());
        if let NodeContent::Scalar { .. } = entry.value.content {
            return ServerSpec { base: self.text_form(entry), ..ServerSpec::new(key) };
        }
        let Some(mut keys) = self.keys(&entry.key, &entry.value) else {
            return ServerSpec::new(key);
        };
        let (base, address) = (keys.take("use"), keys.take_one_of(&["command", "url"], self.diagnostics));
        let [args, env, cwd, headers] = ["args", "env", "cwd", "headers"].map(|key| keys.take(key));
        let address_under = |key: &str| address.filter(|entry| *entry.key == key);
        let server = ServerSpec {
            key,
            base: base.and_then(|entry| self.text_form(entry)),
            command: address_under("command").and_then(|entry| self.text_form(entry)),
            args: args.and_then(|entry| self.collection(entry, ValueKind::List)),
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
        keys.refuse_rest("a server", &[], self.diagnostics);
        server
    }

    fn auth(&mut self, entry: &MapEntry) -> Option<Spanned<AuthSpec>> {
        let mut keys = self.keys("auth", &entry.value)?;
        let [id, secret, scopes] = ["client_id", "client_secret", "scopes"].map(|key| keys.take(key));
        if id.and(secret).is_none() && keys.is_used_up() {
            self.mistake(
                &entry.key.span,
                "`auth` needs `client_id` and `client_secret`; a person uses `ocarina login` instead",
            );
        }
        keys.refuse_rest("`auth`", &[], self.diagnostics);
        let scopes = scopes.and_then(|entry| self.one_or_list(entry));
        let auth =
            AuthSpec { client_id: self.text_form(id?)?, client_secret: self.text_form(secret?)?, scopes };
        Some(Spanned::new(auth, &entry.key.span))
    }

    fn one_or_list(&mut self, entry: &MapEntry) -> Option<Spanned<TemplatedValue>> {
        match entry.value.content {
            NodeContent::Scalar { .. } => self.text_form(entry),
            _ => self.collection(entry, ValueKind::List),
        }
    }

    fn texts_by_name(&mut self, entry: Option<&MapEntry>) -> Vec<Binding> {
        let bindings = self.bindings(entry);
        for Binding { name, value } in &bindings {
            if let kind @ (ValueKind::List | ValueKind::Map) = value.as_written().kind() {
                self.mistake(&value.span, format!("`{}` takes text, not {kind}", **name));
            }
        }
        bindings
    }
}
