//! Who may come in over HTTP.

use std::net::IpAddr;

use http::header::{AUTHORIZATION, CONTENT_LENGTH, HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderMap, StatusCode, Uri};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

pub const MAX_BODY_BYTES: usize = 4 << 20;

pub struct Guard {
    pub token: Option<String>,
    pub is_on_loopback: bool,
}

impl Guard {
    /// Why a request is turned away, if it is.
    pub fn objection(&self, headers: &HeaderMap) -> Option<(StatusCode, &'static str)> {
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let Some(host) = header(HOST).and_then(|host| host.parse::<Authority>().ok()) else {
            return Some((StatusCode::BAD_REQUEST, "the request has no Host"));
        };
        // A page on another site can reach loopback under that site's own name.
        if self.is_on_loopback && !is_loopback(&host) {
            return Some((StatusCode::FORBIDDEN, "the Host is not a name of loopback"));
        }
        let is_ours =
            |origin: &Authority| if self.is_on_loopback { is_loopback(origin) } else { *origin == host };
        if header(ORIGIN).is_some_and(|origin| {
            !origin
                .parse::<Uri>()
                .is_ok_and(|origin| origin.scheme().and(origin.authority()).is_some_and(is_ours))
        }) {
            return Some((StatusCode::FORBIDDEN, "the Origin is another site"));
        }
        let shown = header(AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        // Digests are compared, so that the time does not tell the token's length either.
        let is_right = |token: &String| {
            bool::from(Sha256::digest(token).ct_eq(&Sha256::digest(shown.unwrap_or_default().1.trim())))
        };
        if !self.token.as_ref().is_none_or(is_right) {
            return Some((StatusCode::UNAUTHORIZED, "the request needs `Authorization: Bearer TOKEN`"));
        }
        let is_too_long = header(CONTENT_LENGTH)
            .and_then(|length| length.parse::<usize>().ok())
            .is_some_and(|length| length > MAX_BODY_BYTES);
        is_too_long.then_some((StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than 4 MiB"))
    }
}

fn is_loopback(authority: &Authority) -> bool {
    let host = authority.host().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost")
        || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
