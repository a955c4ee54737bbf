//! The JSON forms of the objects that database drivers put in rows, such as `datetime.date(2026, 3, 1)`.

use crate::base::value::json::{quote, unquote};

const SECONDS_PER_DAY: i64 = 24 * 60 * 60;

/// Whether a name followed by `(` is an object's `repr`, and not prose such as `see(this)`.
pub fn is_class_name(word: &str) -> bool {
    let is_dotted = word.starts_with(char::is_alphabetic) && word.contains('.');
    word.starts_with(char::is_uppercase) || is_dotted || matches!(word, "set" | "frozenset" | "bytearray")
}

pub struct PythonObject<'a> {
    pub class: &'a str,
    /// Each argument's name, which may be empty, and its JSON.
    pub arguments: Vec<(&'a str, String)>,
    /// The whole `repr`.
    pub source: &'a str,
}

impl PythonObject<'_> {
    /// An object with no better form becomes its `repr`.
    pub fn to_json(&self) -> String {
        let known = match (self.class, self.arguments.as_slice()) {
            ("Decimal", [(_, text)]) => Some(decimal(text)),
            ("set" | "frozenset", []) => Some("[]".to_owned()),
            ("datetime.date", _) => self.date().map(|date| quote(&date)),
            ("datetime.time", _) => self.time(0).map(|time| quote(&time)),
            ("datetime.datetime", _) => self.date_and_time().map(|text| quote(&text)),
            ("datetime.timedelta", _) => self.seconds(),
            ("datetime.timezone", [(_, seconds), ..]) => offset(seconds).map(|offset| quote(&offset)),
            // These wrap one value, as `UUID('…')` and `ZoneInfo(key='UTC')` do.
            (_, [("" | "key", value)]) => Some(value.clone()),
            _ => None,
        };
        known.unwrap_or_else(|| quote(self.source))
    }

    /// An argument that was left out is zero.
    fn number_at(&self, index: usize) -> Option<u32> {
        match self.arguments.get(index) {
            Some(("", json)) => json.parse().ok(),
            _ => Some(0),
        }
    }

    fn named(&self, name: &str) -> Option<&str> {
        self.arguments.iter().find(|(own, _)| *own == name).map(|(_, json)| json.as_str())
    }

    fn date(&self) -> Option<String> {
        Some(format!("{:04}-{:02}-{:02}", self.number_at(0)?, self.number_at(1)?, self.number_at(2)?))
    }

    /// `first` is the index of the hour.
    fn time(&self, first: usize) -> Option<String> {
        let [hour, minute, second, microsecond] = [0, 1, 2, 3].map(|index| self.number_at(first + index));
        let mut text = format!("{:02}:{:02}:{:02}", hour?, minute?, second?);
        if microsecond? > 0 {
            text.push_str(&format!(".{:06}", microsecond?));
        }
        if let Some(zone) = self.named("tzinfo").map(unquote) {
            if matches!(zone.as_str(), "UTC" | "Etc/UTC") {
                text.push_str("+00:00");
            } else if zone.starts_with(['+', '-']) {
                text.push_str(&zone);
            } else {
                text.push_str(&format!("[{zone}]"));
            }
        }
        Some(text)
    }

    fn date_and_time(&self) -> Option<String> {
        Some(format!("{}T{}", self.date()?, self.time(3)?))
    }

    /// The length of a `timedelta`.
    fn seconds(&self) -> Option<String> {
        let part = |name: &str| self.named(name).unwrap_or("0").parse::<i32>().ok().map(i64::from);
        let whole = part("days")? * SECONDS_PER_DAY + part("seconds")?;
        Some((whole as f64 + part("microseconds")? as f64 / 1e6).to_string())
    }
}

/// A number with the same digits. `Decimal('NaN')` stays text.
fn decimal(quoted: &str) -> String {
    let digits = quoted.trim_matches('"');
    if digits.parse::<serde_json::Number>().is_ok() { digits.to_owned() } else { quoted.to_owned() }
}

/// An offset from UTC, such as `-05:00`.
fn offset(seconds: &str) -> Option<String> {
    let minutes = seconds.parse::<i32>().ok()? / 60;
    let sign = if minutes < 0 { '-' } else { '+' };
    Some(format!("{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60))
}
