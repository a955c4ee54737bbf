//! Tests of reading Python's `repr`.

use super::*;

#[test]
fn tuples_and_sets_become_arrays_and_keys_become_strings() {
    assert_eq!(to_json("[(1,), (-2.5e3, None), (), {3}, set()]").unwrap(), "[[1],[-2.5e3,null],[],[3],[]]");
    assert_eq!(to_json("{1: True, None: False}").unwrap(), r#"{"1":true,"null":false}"#);
}

#[test]
fn strings_and_bytes_are_unescaped() {
    let literal = r#"['it\'s', "\"\n", b'\xe9', '\u00e9\U0001f600', '\ud800']"#;
    assert_eq!(to_json(literal).unwrap(), "[\"it's\",\"\\\"\\n\",\"é\",\"é😀\",\"\u{fffd}\"]");
}

#[test]
fn the_objects_in_database_rows_have_json_forms() {
    for (object, json) in [
        ("Decimal('12.50')", "12.50"),
        ("Decimal('NaN')", r#""NaN""#),
        ("-inf", r#""-Infinity""#),
        ("UUID('0a-1b')", r#""0a-1b""#),
        ("np.float64(1.5)", "1.5"),
        ("datetime.date(2026, 3, 1)", r#""2026-03-01""#),
        ("datetime.time(9, 5, 0, 120)", r#""09:05:00.000120""#),
        ("datetime.datetime(2026, 3, 1, 0, 0)", r#""2026-03-01T00:00:00""#),
        (
            "datetime.datetime(2026, 3, 1, 8, 0, tzinfo=datetime.timezone.utc)",
            r#""2026-03-01T08:00:00+00:00""#,
        ),
        ("datetime.time(8, 0, tzinfo=zoneinfo.ZoneInfo(key='Etc/UTC'))", r#""08:00:00+00:00""#),
        ("datetime.time(8, 0, tzinfo=zoneinfo.ZoneInfo(key='Asia/Tokyo'))", r#""08:00:00[Asia/Tokyo]""#),
        (
            "datetime.time(8, 0, tzinfo=datetime.timezone(datetime.timedelta(days=-1, seconds=68400)))",
            r#""08:00:00-05:00""#,
        ),
        ("datetime.timedelta(days=1, microseconds=500000)", "86400.5"),
        ("Range(1, 5, '[)')", r#""Range(1, 5, '[)')""#),
        ("<memory at 0x7f01>", r#""<memory at 0x7f01>""#),
    ] {
        assert_eq!(to_json(&format!("[{object}]")), Ok(format!("[{json}]")));
    }
}

#[test]
fn the_error_is_where_the_data_ends() {
    for (text, offset) in [
        ("[1)", 2),
        ("[1]]", 3),
        ("[1 2]", 3),
        ("[1,]", 3),
        ("[see(1)]", 1),
        ("['open]", 7),
        (r#"{"a": true, …"#, 12),
    ] {
        assert_eq!(to_json(text), Err(offset), "{text}");
    }
    assert!(to_json(&"[".repeat(100_000)).is_err());
}
