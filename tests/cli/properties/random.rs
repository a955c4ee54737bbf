//! Generators of random text and JSON.

use fastrand::Rng;
use serde_json::{Map, Value as Json, json};

pub const CASES: usize = 200;

/// Random text is made of these. Most have a meaning in YAML, JSON, Python, a template or a terminal.
const SPECIAL_STRINGS: [&str; 58] = [
    "{{",
    "}}",
    "{",
    "}",
    "{{!",
    "{{a}}",
    "{{env.HOME}}",
    "!",
    "[",
    "]",
    ",",
    ":",
    ": ",
    " #",
    "#",
    "- ",
    "? ",
    "&a",
    "*a",
    "|",
    ">",
    "%",
    "@",
    "`",
    "'",
    "\"",
    "\\",
    "\\n",
    "/",
    " ",
    "  ",
    "\t",
    "\n",
    "\n\n",
    "\r",
    "\r\n",
    "---",
    "...",
    "<<",
    "~",
    "null",
    "true",
    "no",
    "1.10",
    "007",
    "0x1f",
    "1e3",
    "\0",
    "\u{1b}[1m",
    "\u{7f}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{feff}",
    "é",
    "日本",
    "🎵",
    "word",
];

pub fn seeded_rng() -> Rng {
    Rng::with_seed(std::env::var("OCARINA_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

pub fn one_of<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn text(rng: &mut Rng) -> String {
    let length = one_of(rng, &[0, 1, 1, 2, 3, 5, 8, 40]);
    (0..length).map(|_| one_of(rng, &SPECIAL_STRINGS)).collect()
}

pub fn number(rng: &mut Rng) -> Json {
    match rng.u8(..4) {
        0 => json!(rng.i8(..)),
        1 => json!(rng.i64(..)),
        2 => json!(rng.u64(..)),
        _ => json!((rng.f64() - 0.5) * 10_f64.powi(rng.i32(-30..30))),
    }
}

/// Any JSON value, nested at most `depth` levels.
pub fn data(rng: &mut Rng, depth: u8) -> Json {
    match rng.u8(..if depth == 0 { 6 } else { 10 }) {
        0 => one_of(rng, &[json!(null), json!(true), json!(false)]),
        1 | 2 => number(rng),
        3..6 => text(rng).into(),
        6 | 7 => (0..rng.u8(..4)).map(|_| data(rng, depth - 1)).collect(),
        _ => map(rng, depth - 1),
    }
}

pub fn map(rng: &mut Rng, depth: u8) -> Json {
    (0..rng.u8(..5)).map(|_| (text(rng), data(rng, depth))).collect::<Map<_, _>>().into()
}

/// JSON with everything but printable ASCII escaped, as Python's servers write it.
pub fn ascii_json(value: &Json) -> String {
    let escape = |character: char| match character {
        ' '..='~' => character.to_string(),
        _ => character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    value.to_string().chars().map(escape).collect()
}

/// The same as YAML, which has no surrogate pairs. Only the emoji needs one.
pub fn yaml(value: &Json) -> String {
    ascii_json(value).replace("\\ud83c\\udfb5", "🎵")
}
