use std::collections::BTreeMap;
use std::sync::Mutex;

use super::{Engine, Event};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::sync::lock;
use crate::syntax::ServerSpec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CoverageLevel {
    Uncalled,
    Called,
    /// By a step with `expect`, `until` or a snapshot.
    Checked,
}

#[derive(Clone, Default, serde::Serialize)]
pub struct CoveredTools(pub BTreeMap<String, CoverageLevel>);

/// By the server's name, so that rondos with the same server add up.
pub type Coverage = BTreeMap<String, CoveredTools>;

impl CoveredTools {
    pub fn raise(&mut self, tool: &str, covered: CoverageLevel) {
        match self.0.get_mut(tool) {
            Some(known) => *known = covered.max(*known),
            None => drop(self.0.insert(tool.to_owned(), covered)),
        }
    }

    pub fn at_least(&self, least: CoverageLevel) -> usize {
        self.0.values().filter(|covered| **covered >= least).count()
    }

    pub fn percent_called(&self) -> f64 {
        if self.0.is_empty() {
            100.0
        } else {
            self.at_least(CoverageLevel::Called) as f64 * 100.0 / self.0.len() as f64
        }
    }
}

impl Engine<'_> {
    /// Adds the servers that were started.
    pub async fn add_coverage(&self, coverage: &Mutex<Coverage>) {
        for (written, server) in self.rondo.servers.iter().zip(&self.band.servers) {
            let Some(session) = server.started() else {
                if server.is_used {
                    let left_out = format!(
                        "{} was never started, and is left out of the coverage",
                        ServerSpec::describe(&written.key)
                    );
                    self.emit(&Event::Diagnostic(
                        &Diagnostic::warning(Code::InvalidValue, left_out).at(&written.key.span),
                    ));
                }
                continue;
            };
            let configured =
                written.base.as_ref().map(|base| base.written_text()).filter(|name| !name.contains("{{"));
            let name = configured
                .or_else(|| session.identity().get_string("name"))
                .unwrap_or_else(|| written.key.value.clone());
            let listed = session.tool_names().await.into_iter().map(|name| (name, CoverageLevel::Uncalled));
            let mut coverage = lock(coverage);
            let tools = coverage.entry(name).or_default();
            listed
                .chain(lock(&server.called).0.clone())
                .for_each(|(tool, covered)| tools.raise(&tool, covered));
        }
    }
}
