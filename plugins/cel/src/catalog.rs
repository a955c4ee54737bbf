//! Every function and macro that an expression can call, for the hint on a call of an unknown one.

use crate::nearest::nearest;

/// The names that stand before a dot without being a value.
pub const NAMESPACES: [&str; 7] = ["base64", "cel", "lists", "math", "optional", "regex", "strings"];

/// How each is called, as `docs/plugins.md` shows it. Optional arguments are left out.
#[rustfmt::skip]
const USAGES: &[&str] = &[
    "has(m.field)", "defined(name)", "cel.bind(name, value, expr)", "size(x)", "x.size()", "type(x)",
    "bool(x)", "bytes(x)", "double(x)", "duration(x)", "dyn(x)", "int(x)", "string(x)",
    "timestamp(x)", "uint(x)",
    "xs.all(x, test)", "xs.exists(x, test)", "xs.exists_one(x, test)", "xs.existsOne(x, test)",
    "xs.filter(x, test)", "xs.map(x, expr)", "xs.groupBy(x, key)", "xs.sortBy(x, key)",
    "xs.distinct()", "xs.flatten()", "xs.join(separator)", "xs.reverse()", "xs.slice(start, end)", "xs.sort()",
    "xs.sum()", "xs.min()", "xs.max()", "min(a, b)", "max(a, b)", "lists.range(n)",
    "m.keys()", "keys(m)", "m.values()", "values(m)", "m.merge(other)",
    "s.contains(part)", "s.startsWith(part)", "s.endsWith(part)", "s.indexOf(part)", "s.lastIndexOf(part)",
    "s.charAt(index)", "s.substring(start, end)", "s.split(separator)", "s.replace(old, new)", "s.trim()",
    "s.lowerAscii()", "s.upperAscii()", "s.reverse()", "s.format(xs)", "strings.quote(s)",
    "base64.encode(bytes)", "base64.decode(s)",
    "s.matches(pattern)", "matches(s, pattern)", "s.replaceRegex(pattern, replacement)",
    "regex.replace(s, pattern, replacement)",
    "round(x, places)", "x.round(places)", "math.round(x, places)", "math.ceil(x)", "math.floor(x)",
    "math.trunc(x)", "math.abs(x)", "math.sign(x)", "math.sqrt(x)", "math.least(a, b)", "math.greatest(a, b)",
    "math.isFinite(x)", "math.isInf(x)", "math.isNaN(x)",
    "math.bitAnd(a, b)", "math.bitOr(a, b)", "math.bitXor(a, b)", "math.bitNot(x)",
    "math.bitShiftLeft(x, n)", "math.bitShiftRight(x, n)",
    "t.getFullYear()", "t.getMonth()", "t.getDate()", "t.getDayOfMonth()", "t.getDayOfWeek()",
    "t.getDayOfYear()", "t.getHours()", "t.getMinutes()", "t.getSeconds()", "t.getMilliseconds()",
    "optional.of(x)", "optional.ofNonZeroValue(x)", "optional.none()", "o.hasValue()", "o.value()",
    "o.or(other)", "o.orValue(x)", "o.optMap(x, expr)", "o.optFlatMap(x, expr)",
];

#[derive(Clone, Copy, PartialEq)]
pub struct FunctionName<'a> {
    pub namespace: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> FunctionName<'a> {
    /// `target` is the word before the dot, which may be a namespace or a variable.
    pub fn new(target: Option<&'a str>, name: &'a str) -> Self {
        Self { namespace: target.filter(|target| NAMESPACES.contains(target)), name }
    }

    fn from_usage(usage: &'a str) -> Self {
        let callee = usage.split('(').next().unwrap_or_default();
        match callee.split_once('.') {
            Some((target, name)) => Self::new(Some(target), name),
            None => Self::new(None, callee),
        }
    }

    fn qualified(self) -> String {
        match self.namespace {
            Some(namespace) => format!("{namespace}.{}", self.name),
            None => self.name.to_owned(),
        }
    }
}

/// The error for a call that no function or macro takes.
pub fn describe_unknown(unknown: FunctionName) -> String {
    let message = format!("there is no function `{}`", unknown.qualified());
    let usages: Vec<&str> =
        USAGES.iter().copied().filter(|usage| FunctionName::from_usage(usage) == unknown).collect();
    if !usages.is_empty() {
        return format!("{message} in this form; write `{}`", usages.join("` or `"));
    }
    match nearest_function(unknown) {
        Some(known) => format!("{message}; did you mean `{}`?", known.qualified()),
        None => message,
    }
}

/// Namespaces only break ties. Otherwise any two short names in `math` would look alike.
fn nearest_function(unknown: FunctionName) -> Option<FunctionName<'static>> {
    let (mut functions, others): (Vec<_>, Vec<_>) = USAGES
        .iter()
        .map(|usage| FunctionName::from_usage(usage))
        .partition(|known| known.namespace == unknown.namespace);
    functions.extend(others);
    let name = nearest(unknown.name, functions.iter().map(|known| known.name))?;
    functions.into_iter().find(|known| known.name == name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expression::Expression;

    fn error(source: &str) -> Option<String> {
        Expression::compile(source).err()
    }

    #[test]
    fn every_listed_function_exists() {
        for usage in USAGES {
            assert_eq!(error(usage), None, "{usage}");
        }
    }

    #[test]
    fn the_manual_lists_the_same_functions() {
        let page = include_str!("../../../docs/plugins.md");
        let (_, section) = page.split_once("### Functions\n").unwrap();
        let rows = section.lines().skip_while(|line| !line.starts_with('|'));
        let rows = rows.take_while(|line| line.starts_with('|'));
        let documented: Vec<&str> = rows.flat_map(|row| row.split('`').skip(1).step_by(2)).collect();
        assert_eq!(documented, USAGES);
    }

    #[test]
    fn an_unknown_function_gets_the_nearest_name() {
        let cases = [
            ("xs.groupby(x, x)", "`groupby`; did you mean `groupBy`?"),
            ("rond(x)", "`rond`; did you mean `round`?"),
            ("math.rond(x)", "`math.rond`; did you mean `math.round`?"),
            ("regex.replac(a, b, c)", "`regex.replac`; did you mean `regex.replace`?"),
            ("cel.bnd(a, b, c)", "`cel.bnd`; did you mean `cel.bind`?"),
            ("abs(x)", "`abs`; did you mean `math.abs`?"),
            ("math.max(a, b)", "`math.max`; did you mean `max`?"),
            ("math.pow(a, b)", "`math.pow`"),
        ];
        for (source, ending) in cases {
            assert_eq!(error(source), Some(format!("there is no function {ending}")));
        }
    }

    #[test]
    fn a_known_name_in_the_wrong_form_gets_the_right_form() {
        let cases = [
            ("sum(xs)", "`sum` in this form; write `xs.sum()`"),
            ("xs.groupBy(x)", "`groupBy` in this form; write `xs.groupBy(x, key)`"),
            ("max()", "`max` in this form; write `xs.max()` or `max(a, b)`"),
            ("cel.bind(a, 1)", "`cel.bind` in this form; write `cel.bind(name, value, expr)`"),
        ];
        for (source, ending) in cases {
            assert_eq!(error(source), Some(format!("there is no function {ending}")));
        }
    }
}
