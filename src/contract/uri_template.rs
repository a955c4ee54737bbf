//! URI templates (RFC 6570) such as `notes://{id}`, with which a server describes a family of resources.

/// Puts `1` in place of each variable. Queries, fragments and parameters are optional, and are left out.
pub fn example_uri(template: &str) -> String {
    let mut uri = String::new();
    for (index, part) in template.split(['{', '}']).enumerate() {
        let is_literal = index % 2 == 0;
        if is_literal {
            uri.push_str(part);
            continue;
        }
        match part.chars().next() {
            None | Some('?' | '&' | '#' | ';') => continue,
            Some(separator @ ('/' | '.')) => uri.push(separator),
            Some(_) => {}
        }
        uri.push('1');
    }
    uri
}

/// Whether the URI has the template's literal parts, with anything in place of each `{…}`.
pub fn matches_template(uri: &str, template: &str) -> bool {
    let literals: Vec<&str> = template.split(['{', '}']).step_by(2).collect();
    let [first, middle @ .., last] = literals.as_slice() else { return literals == [uri] };
    let Some(mut rest) = uri.strip_prefix(first) else { return false };
    for literal in middle {
        let Some((_, after_literal)) = rest.split_once(literal) else { return false };
        rest = after_literal;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_example_fills_in_the_path_and_leaves_out_the_query() {
        assert_eq!(example_uri("repo://{owner}{/path*}{.format}{?ref,page}"), "repo://1/1.1");
    }

    #[test]
    fn a_uri_matches_if_it_has_the_literal_parts_in_order() {
        let template = "repo://{owner}/issues/{id}.json";
        assert!(matches_template("repo://a/b/issues/7.json", template));
        assert!(!matches_template("repo://a/pulls/7.json", template));
        assert!(!matches_template("repo://a/issues/7.xml", template));
        assert!(!matches_template("file://a/issues/7.json", template));
    }

    #[test]
    fn a_template_without_variables_matches_only_itself() {
        assert!(matches_template("notes://all", "notes://all"));
        assert!(!matches_template("notes://all/1", "notes://all"));
    }
}
