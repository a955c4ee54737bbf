//! The cookies of one connection, by which a load balancer keeps a session on one machine.

use reqwest::Url;
use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::HeaderValue;

pub struct SessionCookies {
    /// The `Cookie` under the server's `headers`. The HTTP client would send it in place of the others.
    pub configured: Option<HeaderValue>,
    pub received: Jar,
}

impl CookieStore for SessionCookies {
    fn set_cookies(&self, headers: &mut dyn Iterator<Item = &HeaderValue>, url: &Url) {
        self.received.set_cookies(headers, url);
    }

    fn cookies(&self, url: &Url) -> Option<HeaderValue> {
        match (self.configured.clone(), self.received.cookies(url)) {
            (Some(configured), Some(received)) => {
                HeaderValue::from_bytes(&[configured.as_bytes(), b"; ", received.as_bytes()].concat()).ok()
            }
            (configured, received) => configured.or(received),
        }
    }
}
