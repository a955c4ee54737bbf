//! A duration that is written twice over is twice as long.

#![no_main]

use ocarina_fuzz::value::parse_duration;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let (Ok(once), Ok(twice)) = (parse_duration(text), parse_duration(&text.repeat(2))) {
        assert!((twice.as_secs_f64() - 2.0 * once.as_secs_f64()).abs() <= 2e-9 + twice.as_secs_f64() * 1e-12);
    }
});
