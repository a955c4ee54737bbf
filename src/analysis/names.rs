use std::collections::{BTreeMap, BTreeSet};

use crate::base::diagnostic::{Code, Diagnostic, Span};
use crate::syntax::{BUILT_IN_NAMES, Loop, Rondo};

/// Each compares a name with all the others, and a generated rondo may have thousands of both.
const MOST_SUGGESTIONS: usize = 50;

/// The variables of one file, followed through its steps in order.
pub struct Names {
    /// Whether something that will run defines the name, and not only a step that tags leave out.
    defined: BTreeMap<String, bool>,
    read: BTreeSet<String>,
    params: BTreeSet<String>,
    unresolved: Vec<Read>,
    /// How many of the unresolved reads are in `keys` and servers, which see no step's output.
    before_steps: usize,
}

struct Read {
    name: String,
    span: Span,
    will_run: bool,
}

pub struct LoopStart {
    unresolved: usize,
    hidden: [(String, Option<bool>); 2],
}

impl Names {
    pub fn starting_with(rondo: &Rondo, given: &[&str]) -> Self {
        let keys = rondo.keys.iter().map(|key| key.name.as_str());
        let defined = BUILT_IN_NAMES.into_iter().chain(keys).chain(given.iter().copied());
        let defined = defined.map(|name| (name.to_owned(), true)).collect();
        let params = rondo.params.iter().map(|param| param.name.value.clone()).collect();
        Self { defined, params, read: BTreeSet::new(), unresolved: Vec::new(), before_steps: 0 }
    }

    pub fn has(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    /// Also as the item of a loop, or as a param that was not given.
    pub fn ever_has(&self, name: &str) -> bool {
        self.has(name) || self.params.contains(name) || self.read.contains(name)
    }

    pub fn defined(&self) -> impl Iterator<Item = &str> {
        self.defined.keys().map(String::as_str)
    }

    pub fn define(&mut self, name: &str, will_run: bool) {
        *self.defined.entry(name.to_owned()).or_default() |= will_run;
    }

    pub fn require(&mut self, name: &str, span: &Span, will_run: bool) {
        if !self.read.contains(name) {
            self.read.insert(name.to_owned());
        }
        if !self.provides(name, will_run) {
            self.unresolved.push(Read { name: name.to_owned(), span: span.clone(), will_run });
        }
    }

    /// An expression can test whether an optional param was given, and so guard its later uses.
    pub fn require_or_test(&mut self, name: &str, span: &Span, will_run: bool) {
        if self.params.contains(name) {
            self.define(name, true);
        }
        self.require(name, span, will_run);
    }

    fn provides(&self, name: &str, will_run: bool) -> bool {
        self.defined.get(name).is_some_and(|is_set| *is_set || !will_run)
    }

    pub fn was_read(&self, name: &str) -> bool {
        self.read.contains(name)
    }

    pub fn read(&self) -> impl Iterator<Item = &str> {
        self.read.iter().map(String::as_str)
    }

    pub fn mark_start_of_steps(&mut self) {
        self.before_steps = self.unresolved.len();
    }

    pub fn enter_loop(&mut self, looping: &Loop) -> LoopStart {
        let hide = |name: &str| (name.to_owned(), self.defined.insert(name.to_owned(), true));
        let hidden = [looping.variable.as_str(), Loop::INDEX].map(hide);
        LoopStart { unresolved: self.unresolved.len(), hidden }
    }

    /// What one item sets, the next may read, wherever in the loop it does so.
    pub fn leave_loop(&mut self, start: LoopStart) {
        let mut inside = self.unresolved.split_off(start.unresolved);
        inside.retain(|read| !self.provides(&read.name, read.will_run));
        self.unresolved.extend(inside);
        for (name, outer) in start.hidden {
            self.defined.remove(&name);
            self.defined.extend(outer.map(|outer| (name, outer)));
        }
    }

    pub fn undefined(&self) -> Vec<Diagnostic> {
        let explain = |(position, Read { name, span, .. }): (usize, &Read)| {
            let undefined =
                Diagnostic::error(Code::UndefinedVariable, format!("nothing defines the variable `{name}`"))
                    .at(span);
            match self.defined.get(name) {
                Some(_) if position < self.before_steps => {
                    undefined.help("a step sets it, but keys and servers are worked out before any step")
                }
                Some(true) => Diagnostic::error(
                    Code::UndefinedVariable,
                    format!("`{name}` is used before the step that sets it"),
                )
                .at(span),
                Some(false) => undefined.help("the tag filter leaves out the step that sets it"),
                None if self.params.contains(name) => {
                    undefined.help("it is a param with no `default`, and no value is given")
                }
                None if name == "item" || name == Loop::INDEX => {
                    undefined.help("only a `loop` sets it, and `as` renames `item`")
                }
                None if name == "output" || name == "response" => {
                    undefined.help("only `expect` and `until` see it; `echo` keeps an output for later")
                }
                None if name == "env" => undefined.help(
                    r#"an expression reads the environment through a key, as in `token: "{{env.TOKEN}}"`"#,
                ),
                None if position >= MOST_SUGGESTIONS => undefined,
                None if self
                    .defined
                    .keys()
                    .any(|known| known.contains('-') && known.split('-').any(|part| part == name)) =>
                {
                    undefined
                        .help("an expression reads `-` as a minus, so a name that it uses needs `_` instead")
                }
                None => undefined.suggest(name, self.defined.keys().map(String::as_str)),
            }
        };
        self.unresolved.iter().enumerate().map(explain).collect()
    }
}
