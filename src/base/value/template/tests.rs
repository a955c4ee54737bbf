//! Tests of template parsing.

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

const NAME: &str = "[a-dé0-9_-]{1,4}";

/// Shows each part as text. A placeholder is shown as `<target|filter>`.
fn parts(source: &str) -> Vec<String> {
    let show = |part: &TemplatePart| match part {
        TemplatePart::Text(text) => text.clone(),
        TemplatePart::Placeholder(Placeholder { target, filters, .. }) => {
            format!("<{target}|{}>", filters.join("|"))
        }
        TemplatePart::Unclosed => "<unclosed>".to_owned(),
    };
    Template::parse(source).parts.iter().map(show).collect()
}

/// Puts the parts together again as they were written.
fn unparse(template: &Template) -> String {
    let mut source = String::new();
    for part in &template.parts {
        match part {
            TemplatePart::Text(text) if text == "{{" => source.push_str("{{!"),
            TemplatePart::Text(text) => source.push_str(text),
            TemplatePart::Placeholder(placeholder) => source.push_str(&placeholder.source),
            TemplatePart::Unclosed => source.push_str("{{"),
        }
    }
    source
}

fn variable<'a>(name: &'a str, path: &[&'a str]) -> Reference<'a> {
    Reference::Variable { name, path: path.to_vec() }
}

#[test]
fn text_and_placeholders_alternate() {
    assert_eq!(parts("a {{ b.c | upper | my.filter }}{{d}}!"), ["a ", "<b.c|upper|my.filter>", "<d|>", "!"]);
}

#[test]
fn the_innermost_braces_make_the_placeholder() {
    assert_eq!(parts("{{{a}}}"), ["{", "<a|>", "}"]);
    assert_eq!(parts("{{a {{b}} {{c"), ["<unclosed>", "a ", "<b|>", " ", "<unclosed>", "c"]);
}

#[test]
fn an_exclamation_mark_escapes_the_braces() {
    assert_eq!(parts("{{!a}}"), ["{{", "a}}"]);
}

#[test]
fn the_longest_defined_name_is_the_variable() {
    let placeholder = Placeholder::parse("a.b.c");
    assert_eq!(placeholder.reference(|name| ["a", "a.b"].contains(&name)), variable("a.b", &["c"]));
    assert_eq!(placeholder.reference(|_| false), variable("a", &["b", "c"]));
}

#[test]
fn an_invalid_name_is_foreign_unless_it_is_defined() {
    let placeholder = Placeholder::parse("first name");
    assert_eq!(placeholder.reference(|_| false), Reference::Foreign);
    assert_eq!(placeholder.reference(|_| true), variable("first name", &[]));
}

#[test]
fn a_fallback_may_contain_a_bar_that_starts_no_filter() {
    let placeholder = Placeholder::parse("env.HOST :-a|b c | upper");
    assert_eq!(
        placeholder.reference(|_| true),
        Reference::Environment { name: "HOST", fallback: Some("a|b c") }
    );
    assert_eq!(placeholder.filters, ["upper"]);
}

#[test]
fn a_variable_name_has_no_dots_or_spaces() {
    assert_eq!(validate_variable_name("größe_2-b"), Ok(()));
    for name in ["", "a.b", "a b"] {
        assert_eq!(validate_variable_name(name).unwrap_err().code, Code::InvalidValue);
    }
}

proptest! {
    #![proptest_config(crate::base::testing::proptest_config())]

    #[test]
    fn the_parts_add_up_to_the_source(source in r"(\{\{|\}\}|[{}!|. aé]){0,16}") {
        // In `{{{{a}}` the first two braces are text without having been escaped.
        let without_escapes = |text: &str| text.replace('!', "");
        prop_assert_eq!(without_escapes(&unparse(&Template::parse(&source))), without_escapes(&source));
    }

    #[test]
    fn text_without_double_braces_is_one_part(source in r"(\{?[}!| aé]){1,12}") {
        prop_assert_eq!(parts(&source), [source]);
    }

    #[test]
    fn a_placeholder_is_read_back_whatever_surrounds_it(
        before in "[{}! a]{0,6}",
        name in NAME,
        path in vec(NAME, 0..3),
        filters in vec(NAME, 0..3),
        space in " {0,2}",
        after in "[}! a]{0,6}",
    ) {
        let dotted: String = path.iter().map(|field| format!(".{field}")).collect();
        let piped: String = filters.iter().map(|filter| format!("|{space}{filter}{space}")).collect();
        let written = format!("{{{{{space}{name}{dotted}{space}{piped}}}}}");
        let template = Template::parse(&format!("{before}{written}{after}"));
        let placeholder = template.placeholders().last().unwrap();
        let path: Vec<&str> = path.iter().map(String::as_str).collect();
        prop_assert_eq!(&placeholder.source, &written);
        prop_assert_eq!(placeholder.reference(|_| false), variable(&name, &path));
        prop_assert_eq!(&placeholder.filters, &filters);
    }
}
