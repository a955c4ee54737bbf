//! CEL expressions in `rule`, `when` and `set`.

use crate::project::{Project, fails, passes};

#[test]
fn true_rules_pass() {
    let rules = [
        "'5555.00' == 5555 && 5555 == '5555.00' && '10' > 9 && 'abc' != 1",
        "'1.0' != '1' && '10' < '9'",
        "true == 'true' && null == 'null' && [1] == '[1]'",
        "'2' in [1, 2] && 2 in ['2'] && 'a' in {'a': 1}",
        "7 / 2 == 3 && 7 / 2.0 == 3.5 && 1 + 0.5 == 1.5 && 2 * 1.5 == 3",
        "big == 9007199254740993 && big != 9007199254740992",
        "version.startsWith('1.10') && string(version) == '1.10' && big.contains(993)",
        "string(version) != string(1.1) && version != '1.10x' && 'n' in rows[0] && 'x' != rows",
        "rows.contains(\"'n': 1\") && rows[0].n == 1",
        "[1, 2.5, '3'].sum() == 6.5 && [].sum() == 0",
        "'a,b'.split(',').join('-').upperAscii() == 'A-B' && [1, 2].join(',') == '1,2'",
        "[2, 1, 2].distinct().sort() == [1, 2] && lists.range(2) == [0, 1]",
        "math.greatest(1, 2) == 2 && math.round(2.6) == 3 && math.round(2) == 2",
        "rows.all(row, row.n > 0) && has(rows[0].n) && !has(rows[0].m)",
        "type(big) == int && type == 'mine' && type(type) == string",
        "timestamp('2026-12-25T00:00:00Z') + duration('1h') > timestamp('2026-12-25T00:30:00Z')",
        "defined(big) && !defined(nothing)",
        "output == 'out' && !response.is_error && response.duration_ms >= 0",
    ];
    let checks: String = rules.iter().map(|rule| format!("      - rule: |\n          {rule}\n")).collect();
    passes(&format!(
        "keys: {{big: 9007199254740993, version: 1.10, type: mine}}\nparams: [{{name: nothing}}]\nrondo:\n  - {{value: \"[{{'n': 1}}]\", echo: rows}}\n  - value: out\n    expect:\n{checks}"
    ));
}

#[test]
fn a_failed_rule_shows_the_values_in_it() {
    fails(
        "keys: {most: 2}\nrondo: [{value: {n: 3}, expect: {rule: output.n <= most}}]",
        &["expected a result where `output.n <= most`, got output.n = 3, most = 2"],
    );
}

#[test]
fn an_expression_that_cannot_be_evaluated_fails_the_step() {
    fails(
        "- {value: {n: 3}, expect: {rule: output.m > 1}}",
        &[r#"there is no field `m`, given output = {"n":3}"#],
    );
    fails("- {print: a, when: \"'many' > 1\"}", &[r#""many" cannot be compared with 1"#]);
    fails("- {print: a, when: run_id}", &["not true or false"]);
    fails("- set: {n: 1 / 0}", &["`n`: division by zero"]);
    fails("- set: {n: 1.0 / 0}", &["JSON cannot hold"]);
}

#[test]
fn set_follows_dependencies_and_reads_its_own_old_value() {
    let project = Project::new();
    project.passes(
        r#"
        keys: {n: 1, map: {z: 1, a: {y: 2, b: 3}}}
        server: faulty
        rondo:
          - set: {double: n * 2, n: n + 1, copy: map, names: "map.map(key, key)", made: "{'z': n, 'm': 0, 'a': 1}"}
          - {tool: mirror, args: {all: ["{{n}}", "{{double}}", "{{copy}}", "{{names}}", "{{made}}"]}}"#,
    );
    assert_eq!(project.sent(), [r#"{"all":[2,4,{"z":1,"a":{"y":2,"b":3}},["z","a"],{"z":2,"m":0,"a":1}]}"#]);
}

#[test]
fn rules_can_read_the_response() {
    passes(
        r#"
        - tool: mirror
          args: {a: 1}
          expect:
            - rule: response.arguments.a == 1 && response.tool.name == "mirror" && !response.update
            - rule: response.result.content[0].type == "text" && !has(response.error)
            - rule: 'response.server == {"name": "faulty", "version": "1", "protocol": "2025-11-25"}'
        - {value: {own: 1}, echo: response, expect: {rule: response.own == 1}}"#,
    );
}
