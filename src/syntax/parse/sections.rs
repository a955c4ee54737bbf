//! `rondo` or `tests`, the hooks round them, and `data`.

use std::collections::HashSet;
use std::ops::Range;

use super::{MapReader, Parser};
use crate::base::diagnostic::{Code, Span, Spanned};
use crate::base::value::ValueKind;
use crate::syntax::yaml::{MapEntry, Node, NodeContent};
use crate::syntax::{DataSource, Rondo, Test};

impl Parser<'_> {
    pub(super) fn sections(&mut self, keys: &mut MapReader, span: &Span, rondo: &mut Rondo) {
        rondo.sections.setup = self.hook(keys.take("setup"), rondo);
        rondo.sections.before_each = self.hook(keys.take("before_each"), rondo);
        let start = rondo.steps.len();
        match keys.take_one_of(&["rondo", "tasks", "steps", "tests"], self.diagnostics) {
            Some(entry) if *entry.key == "tests" => self.tests(entry, rondo),
            Some(entry) => rondo.steps.extend(self.steps(entry)),
            None => {
                self.report(
                    Code::MissingKey,
                    span,
                    "the rondo has no steps; they go in a list under `rondo:`",
                );
            }
        }
        rondo.sections.body = start..rondo.steps.len();
        rondo.sections.after_each = self.hook(keys.take("after_each"), rondo);
        rondo.sections.teardown = self.hook(keys.take("teardown"), rondo);
    }

    /// Adds a hook's steps to the file's, and returns where they are. A hook may be an empty list.
    pub(super) fn hook(&mut self, entry: Option<&MapEntry>, rondo: &mut Rondo) -> Range<usize> {
        let start = rondo.steps.len();
        if let Some(entry) = entry.filter(|entry| !entry.value.one_or_many().is_empty()) {
            self.hook = Some(entry.key.value.clone());
            rondo.steps.extend(self.steps(entry));
            self.hook = None;
        }
        start..rondo.steps.len()
    }

    fn tests(&mut self, entry: &MapEntry, rondo: &mut Rondo) {
        let NodeContent::List(nodes) = &entry.value.content else {
            self.reject_kind::<()>("tests", "a list of tests, each starting with `- name:`", &entry.value);
            return;
        };
        if nodes.is_empty() {
            self.report(Code::InvalidValue, &entry.span(), "`tests` has none");
        }
        let mut names = HashSet::new();
        for node in nodes.iter() {
            let Some(test) = self.test(node, rondo) else { continue };
            // Snapshots and `--failed` know a test by its name.
            if !names.insert(test.name.written_text()) {
                let message = format!("another test has the name `{}`", test.name.written_text());
                self.report(Code::DuplicateKey, &test.name.span, message);
            }
            rondo.sections.tests.push(test);
        }
    }

    fn test(&mut self, node: &Node, rondo: &mut Rondo) -> Option<Test> {
        let mut keys = self.map_reader("tests", node)?;
        let [name, steps, tags, data] = ["name", "steps", "tags", "data"].map(|key| keys.take(key));
        if name.is_none() || steps.is_none() {
            self.report(Code::MissingKey, &node.span, "a test needs a `name`, and a list under `steps`");
        }
        keys.report_unknown_keys("a test", &[], self.diagnostics);
        let name = self.templated_text(name?)?;
        let start = rondo.steps.len();
        rondo.steps.extend(self.steps(steps?));
        Some(Test {
            name,
            tags: tags.map(|entry| self.tags(entry)).unwrap_or_default(),
            data: data.and_then(|entry| self.data(entry)),
            steps: start..rondo.steps.len(),
        })
    }

    pub(super) fn data(&mut self, entry: &MapEntry) -> Option<DataSource> {
        let rows = match &entry.value.content {
            NodeContent::List(rows) => rows,
            NodeContent::Map(_) => return self.reject_kind("data", "a path or a list of maps", &entry.value),
            NodeContent::Scalar { .. } => {
                let path = self.fixed_text("data", &entry.value)?;
                let folder = path.span.source.as_ref()?.folder();
                return Some(DataSource::File(Spanned::new(folder.join(path.as_str()), &path.span)));
            }
        };
        if rows.is_empty() {
            return self.reject(Code::InvalidData, &entry.span(), "`data` has no rows, so nothing would run");
        }
        if let Some(row) = rows.iter().find(|row| row.kind() != ValueKind::Map) {
            let message = format!("a row is a map such as `{{city: Oslo}}`, not {}", row.kind());
            return self.reject(Code::InvalidData, &row.span, message);
        }
        Some(DataSource::Rows(rows.iter().map(Node::templated_value).collect()))
    }
}
