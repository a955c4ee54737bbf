//! Pages of one file each. They have no script, and their policy lets them fetch nothing.

mod suite;

pub use self::suite::html_report;
use super::markup::Escaped;

pub fn html_page(title: &str, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <title>{}</title>\n<style>\n{}</style>\n<body>\n{body}</body>\n</html>\n",
        Escaped(title),
        include_str!("style.css"),
    )
}
