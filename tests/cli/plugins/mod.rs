//! Plugins from outside the binary.

mod commands;
mod faults;
mod grants;
mod made_to_order;
mod places;
mod toolchains;

use crate::project::Project;

/// Built once against contract 1.0.0, from tests/plugins/frozen.
pub const FROZEN: &[u8] = include_bytes!("../../fixtures/frozen.wasm");

/// A project with `frozen.wasm` in it.
pub fn with_frozen() -> Project {
    let project = Project::new();
    project.write("frozen.wasm", FROZEN);
    project
}

/// A rondo in which the frozen plugin gets what `allow` grants and no more.
pub fn frozen(allow: &str, settings: &str, steps: &str) -> String {
    let unnamed =
        ["env", "read", "write", "http"].into_iter().filter(|access| !allow.contains(&format!("{access}:")));
    let nothing: String = unnamed.map(|access| format!("{access}: [], ")).collect();
    format!(
        "plugins: [{{source: frozen.wasm, allow: {{{nothing}{allow}}}, {settings}}}]\nserver: faulty\nrondo: [{steps}]"
    )
}
