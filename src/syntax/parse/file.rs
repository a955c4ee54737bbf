use std::collections::HashSet;
use std::sync::Arc;

use super::{Document, Keys, Parser};
use crate::base::diagnostic::{Code, Diagnostic, Span, Spanned};
use crate::base::value::Value;
use crate::syntax::yaml::{MapEntry, Node, NodeContent};
use crate::syntax::{Action, Binding, Param, Rondo, Step};

const DEEPEST_MOTIF: usize = 32;

/// Motifs that each use the next one twice double the count at every level.
const MOST_STEPS: usize = 1_000_000;

const PARAM_TYPES: [&str; 6] = ["string", "number", "integer", "boolean", "array", "object"];

impl Parser<'_> {
    pub(super) fn file(&mut self, Document { source, span, entries }: Document) -> Option<Rondo> {
        self.open_files.push((source.path.canonicalize().unwrap_or_default(), source.path.clone()));
        let rondo = self.rondo(Keys::new(&entries), &span);
        self.open_files.pop();
        match size(&rondo.steps) {
            size @ ..=MOST_STEPS => Some(Rondo { source: Some(source), size, ..rondo }),
            _ => self.refuse(&span, format!("with its motifs this file has more than {MOST_STEPS} steps")),
        }
    }

    pub(super) fn motif(&mut self, spelling: &Spanned<String>) -> Option<Arc<Rondo>> {
        let path = spelling.span.source.as_ref()?.folder().join(spelling.as_str());
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        if let Some(start) = self.open_files.iter().position(|(open, _)| *open == identity) {
            let files = self.open_files[start..].iter().map(|(_, spelling)| spelling).chain([&path]);
            let cycle: Vec<String> = files.map(|file| file.display().to_string()).collect();
            return self.refuse(&spelling.span, format!("the motifs form a cycle: {}", cycle.join(" → ")));
        }
        if self.open_files.len() > DEEPEST_MOTIF {
            return self
                .refuse(&spelling.span, format!("the motifs are nested more than {DEEPEST_MOTIF} deep"));
        }
        if let Some(known) = self.motifs.get(&identity) {
            return known.clone();
        }
        let document = Document::read(&path, self.diagnostics)
            .map_err(|mistake| self.diagnostics.push(mistake.at(&spelling.span)));
        let motif = document.ok().and_then(|document| self.file(document)).map(Arc::new);
        self.motifs.insert(identity, motif.clone());
        motif
    }

    fn rondo(&mut self, mut keys: Keys, span: &Span) -> Rondo {
        keys.take_where(|key| key.starts_with("x-"));
        if let Some(plugins) = keys.take("plugins").filter(|_| self.open_files.len() > 1) {
            self.mistake(
                &plugins.key.span,
                "a motif cannot have `plugins`; it uses those of the rondo that is played",
            );
        }
        let steps = keys.take_one_of(&["rondo", "tasks", "steps"], self.diagnostics);
        let servers = keys.take_one_of(&["server", "servers"], self.diagnostics);
        let mut rondo = Rondo {
            source: None,
            size: 0,
            name: keys.take("name").and_then(|entry| self.text_of(entry)).map(|name| name.value),
            description: keys
                .take("description")
                .and_then(|entry| self.text_of(entry))
                .map(|text| text.value),
            keys: self.bindings(keys.take("keys")),
            params: Vec::new(),
            returns: keys.take("return").and_then(|entry| self.variable_name(entry)),
            servers: servers.map(|entry| self.servers(entry)).unwrap_or_default(),
            timeout: keys.take("timeout").and_then(|entry| self.setting(entry)),
            keep_going: self.flag(keys.take("keep_going")),
            llm: keys
                .take("llm")
                .filter(|entry| !entry.value.is_blank())
                .map(|entry| self.rounds(entry))
                .unwrap_or_default(),
            secrets: keys.take("secrets").map(|entry| self.secrets(entry)).unwrap_or_default(),
            all_secrets: HashSet::new(),
            snapshot: keys.take("snapshot").and_then(|entry| self.snapshot(entry)),
            steps: steps.map(|entry| self.steps(entry)).unwrap_or_default(),
        };
        if let Some(params) = keys.take("params") {
            self.params(params, &mut rondo);
        }
        if steps.is_none() {
            self.mistake(span, "the rondo has no steps; they go in a list under `rondo:`");
        }
        keys.refuse_rest("a rondo", &[], self.diagnostics);
        let of_motifs = self.motifs.values().flatten().flat_map(|motif| &motif.secrets);
        rondo.all_secrets = rondo.secrets.iter().chain(of_motifs).map(|name| name.value.clone()).collect();
        // A mistake may be shown with the line that a secret is on, before any key is worked out.
        rondo
            .keys
            .iter()
            .filter(|key| rondo.is_secret(&key.name))
            .filter_map(|key| key.value.fixed())
            .for_each(Value::mark_secret);
        rondo
    }

    fn secrets(&mut self, entry: &MapEntry) -> Vec<Spanned<String>> {
        entry.value.one_or_many().iter().filter_map(|node| self.fixed_text("secrets", node)).collect()
    }

    fn params(&mut self, entry: &MapEntry, rondo: &mut Rondo) {
        let NodeContent::List(params) = &entry.value.content else {
            self.wrong_kind::<()>("params", "a list", &entry.value);
            return;
        };
        for (param, default) in params.iter().filter_map(|node| self.param(node)).collect::<Vec<_>>() {
            if rondo.params.iter().any(|other| *other.name == *param.name) {
                self.mistake(&param.name.span, format!("the param `{}` is given twice", *param.name));
            }
            if let Some(default) = default {
                rondo.keys.retain(|key| *key.name != *param.name);
                rondo.keys.push(default);
            }
            rondo.params.push(param);
        }
    }

    fn param(&mut self, node: &Node) -> Option<(Param, Option<Binding>)> {
        let mut keys = self.keys("params", node)?;
        let name = keys.take("name");
        let type_name = keys.take("type").and_then(|entry| self.text_of(entry));
        let description =
            keys.take("description").and_then(|entry| self.text_of(entry)).map(|text| text.value);
        let required = self.flag(keys.take("required"));
        let default = keys.take("default");
        keys.refuse_rest("a param", &[], self.diagnostics);
        if let Some(unknown) = type_name.as_ref().filter(|name| !PARAM_TYPES.contains(&name.as_str())) {
            let mistake = Diagnostic::error(Code::InvalidValue, format!("unknown type `{}`", **unknown))
                .at(&unknown.span);
            self.diagnostics.push(mistake.suggest(unknown, PARAM_TYPES));
        }
        let name = name.or_else(|| self.refuse(&node.span, "a param needs a `name`"))?;
        let name = self.variable_name(name)?;
        let default = default.map(|entry| Binding { name: name.clone(), value: entry.value.form() });
        let type_name = type_name.map(|name| name.value).filter(|name| PARAM_TYPES.contains(&name.as_str()));
        Some((Param { name, type_name, description, required }, default))
    }
}

fn size(steps: &[Step]) -> usize {
    let inside = |step: &Step| match &step.action {
        Action::Block(block) => size(&block.steps) + size(&block.rescue) + size(&block.always),
        Action::Motif(motif) => motif.rondo.size,
        Action::Call(_) | Action::Plugin(_) => 0,
    };
    steps.len() + steps.iter().map(inside).sum::<usize>()
}
