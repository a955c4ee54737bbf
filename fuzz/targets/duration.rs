//! A duration that is written twice in a row is twice as long.

#![cfg_attr(fuzzing, no_main)]

use ocarina::fuzzing::parse_duration;
use ocarina_fuzz::fuzz_text;

fuzz_text!(check);

fn check(text: &str) {
    if let (Ok(once), Ok(twice)) = (parse_duration(text), parse_duration(&text.repeat(2))) {
        // Durations are added up as doubles, and then rounded to nanoseconds.
        let tolerance = 2e-9 + twice.as_secs_f64() * 1e-12;
        assert!((twice.as_secs_f64() - 2.0 * once.as_secs_f64()).abs() <= tolerance);
    }
}
