//! The manual's list of rules, made from the rules themselves.

use std::fmt::Write;

use super::RULES;

pub fn rules_page() -> String {
    let mut page = "# Audit rules\n\n```sh\nocarina audit --ignore tool-name --ignore 'hang:export_*' my-server\n```\n\n\
        These are the rules of [`ocarina audit`](audit.md). `ocarina audit --rules` prints this page.\n"
        .to_owned();
    for rule in RULES {
        write!(
            page,
            "\n## {}\n\n{}\n\n- Why it is bad: {}\n- Example: {}\n",
            rule.name, rule.finds, rule.why, rule.example
        )
        .ok();
        let links: Vec<String> =
            rule.sources.iter().map(|(title, url)| format!("[{title}]({url})")).collect();
        if !links.is_empty() {
            writeln!(page, "- Source: {}", links.join(", ")).ok();
        }
    }
    page
}
