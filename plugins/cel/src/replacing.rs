//! Replacing by pattern: the method `replaceRegex`, and CEL's `regex.replace`.

use std::rc::Rc;

use cel::{ExecutionError, ResolveResult, Value};
use kit::{CompileCache, Result};
use regex::Regex;

use crate::convert::text_of;
use crate::messages::wrong_argument;
use crate::originals::NO_VARIABLE;

/// Any negative count means this.
pub const ALL_MATCHES: i64 = -1;

thread_local! {
    static COMPILED: CompileCache<Regex> = CompileCache::default();
}

/// The two functions differ only in how a replacement names a group.
#[derive(Clone, Copy, PartialEq)]
pub enum ReplaceFunction {
    /// `regex.replace` takes `\1`.
    Standard,
    /// `replaceRegex` takes `$1` and `${name}` too.
    Method,
}

impl ReplaceFunction {
    /// Replaces the first `limit` matches, or all if it is negative.
    pub fn call(self, [subject, pattern, replacement]: [Value; 3], limit: &Value) -> ResolveResult {
        let name = if self == Self::Standard { "regex.replace" } else { "replaceRegex" };
        let text = |value| text_of(value, NO_VARIABLE).ok_or_else(|| wrong_argument(name, "text", value));
        let to_error = |message| ExecutionError::function_error(name, message);
        let Value::Int(limit) = *limit else {
            return Err(wrong_argument(name, "an integer for the count", limit));
        };
        let subject = text(&subject)?;
        let pattern = compile_pattern(&text(&pattern)?).map_err(to_error)?;
        let template = self.to_template(&text(&replacement)?, &pattern).map_err(to_error)?;
        if limit == 0 {
            return Ok(subject.into());
        }
        // To the regex crate, a limit of zero means all matches.
        Ok(pattern.replacen(&subject, usize::try_from(limit).unwrap_or(0), template).as_ref().into())
    }

    /// Translates a replacement to the regex crate's syntax, in which an unknown group would be empty text.
    pub fn to_template(self, replacement: &str, pattern: &Regex) -> Result<String> {
        let mut template = String::new();
        let mut characters = replacement.chars().peekable();
        while let Some(character) = characters.next() {
            let is_dollar_syntax = character == '$' && self == Self::Method;
            let is_escape = character == '\\' || is_dollar_syntax;
            if is_escape && let Some(digit) = characters.next_if(char::is_ascii_digit) {
                template.push_str(&group_reference(&digit.to_string(), pattern)?);
            } else if is_dollar_syntax && characters.next_if_eq(&'{').is_some() {
                let group: String = characters.by_ref().take_while(|next| *next != '}').collect();
                template.push_str(&group_reference(&group, pattern)?);
            } else {
                let is_doubled = is_escape && characters.next_if_eq(&character).is_some();
                if character == '\\' && !is_doubled {
                    return Err(r"in a replacement, `\` needs a digit or another `\` after it".into());
                }
                if character == '$' {
                    template.push('$');
                }
                template.push(character);
            }
        }
        Ok(template)
    }
}

fn group_reference(group: &str, pattern: &Regex) -> Result<String> {
    let exists = match group.parse::<usize>() {
        Ok(index) => index < pattern.captures_len(),
        Err(_) => pattern.capture_names().any(|name| name == Some(group)),
    };
    if !exists {
        return Err(format!("the replacement uses the group `{group}`, which the pattern does not have"));
    }
    Ok(format!("${{{group}}}"))
}

pub fn compile_pattern(pattern: &str) -> Result<Rc<Regex>> {
    COMPILED
        .with(|cache| cache.get_or_compile(pattern, |pattern| Regex::new(pattern).map_err(describe_error)))
}

/// Only the last line is the cause. The earlier lines repeat the pattern.
fn describe_error(error: regex::Error) -> String {
    let message = error.to_string();
    format!("broken pattern: {}", message.lines().last().unwrap_or_default().trim_start_matches("error: "))
}

#[cfg(test)]
mod tests {
    use crate::expression::Expression;
    use crate::tests::{assert_errors, assert_values, reads};

    #[test]
    fn the_standard_function_takes_backslash_groups_and_a_count() {
        assert_values(
            r#""a1 b2""#,
            &[
                (r"regex.replace(output, r'(\w)(\d)', r'\2\1x')", r#""1ax 2bx""#),
                (r"regex.replace(output, r'\d', r'$1\\\0')", r#""a$1\\1 b$1\\2""#),
                (r"regex.replace(output, r'\d', '', 1)", r#""a b2""#),
                (r"regex.replace(output, r'\d', '', 0)", r#""a1 b2""#),
                (r"regex.replace(output, r'\d', '', -1)", r#""a b""#),
            ],
        );
    }

    #[test]
    fn the_method_takes_dollar_groups_too() {
        assert_values(
            r#""a1 b2""#,
            &[
                (r"output.replaceRegex(r'(\w)(\d)', r'$2x\1')", r#""1xa 2xb""#),
                (r"output.replaceRegex(r'(?<n>\d)', '$$${n}$')", r#""a$1$ b$2$""#),
                ("output.replaceRegex('z', 'y')", r#""a1 b2""#),
            ],
        );
    }

    #[test]
    fn a_number_is_replaced_in_as_it_was_sent() {
        let cases =
            [("output.replaceRegex('1', 2)", r#""2.50""#), ("regex.replace(output, '1', '')", r#"".50""#)];
        assert_values("1.50", &cases);
    }

    #[test]
    fn a_variable_named_regex_keeps_its_string_method() {
        assert_values(
            "1",
            &[
                ("cel.bind(regex, 'a.a', regex.replace('a', 'b'))", r#""b.b""#),
                ("cel.bind(regex, 'a.a', regex.replace('a', 'b', 1))", r#""b.a""#),
                ("cel.bind(regex, 'a.a', regex.replace('a', 'b', output))", r#""b.a""#),
                ("cel.bind(regex, 'a.', regex.replace('abc', regex, string(output)))", r#""1c""#),
            ],
        );
        assert_eq!(reads("regex.replace(a, b)"), ["regex", "a", "b"]);
        assert_eq!(reads("regex.replace(a, b, 1)"), ["regex", "a", "b"]);
        assert_eq!(reads("regex.replace(a, b, c)"), ["a", "b", "c"]);
    }

    #[test]
    fn broken_literals_are_found_before_the_run() {
        let cases = [
            ("s.replaceRegex('(', r)", "broken pattern: unclosed group"),
            ("regex.replace(s, '(', '')", "broken pattern: unclosed group"),
            (
                "s.replaceRegex('(a)', '$2')",
                "the replacement uses the group `2`, which the pattern does not have",
            ),
            (
                "s.replaceRegex('a', '${n}')",
                "the replacement uses the group `n`, which the pattern does not have",
            ),
            (r"regex.replace(s, 'a', r'\n')", r"in a replacement, `\` needs a digit or another `\` after it"),
        ];
        for (source, message) in cases {
            assert_eq!(Expression::compile(source).err().as_deref(), Some(message), "{source}");
        }
    }

    #[test]
    fn a_computed_argument_is_checked_when_it_is_used() {
        assert_errors(&[
            ("'a'.replaceRegex('(' + 'a', '')", "`replaceRegex`: broken pattern: unclosed group"),
            (
                "regex.replace('a', 'a', '', 0.5)",
                "`regex.replace`: needs an integer for the count, and got 0.5",
            ),
        ]);
    }
}
