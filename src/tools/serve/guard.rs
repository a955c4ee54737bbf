//! Which HTTP requests are let in.

use http::header::{AUTHORIZATION, CONTENT_LENGTH, HOST, ORIGIN};
use http::uri::Authority;
use http::{HeaderMap, StatusCode, Uri};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::base::web::is_loopback;

pub const MAX_BODY_BYTES: usize = 4 << 20;

pub struct AccessGuard {
    /// The bearer token that every request must have.
    pub token: Option<String>,
    pub is_on_loopback: bool,
}

/// The status and the text of the reply to a request that is not let in.
pub type Refusal = (StatusCode, &'static str);

impl AccessGuard {
    pub fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let Some(host) = header(HOST).and_then(|host| host.parse::<Authority>().ok()) else {
            return Err((StatusCode::BAD_REQUEST, "the request has no Host"));
        };
        // With DNS rebinding, a page on another site can reach loopback under that site's own name.
        if self.is_on_loopback && !is_loopback(host.host()) {
            return Err((StatusCode::FORBIDDEN, "the Host is not a name of loopback"));
        }
        if header(ORIGIN).is_some_and(|origin| !self.is_own_origin(origin, &host)) {
            return Err((StatusCode::FORBIDDEN, "the Origin is another site"));
        }
        if let Some(token) = &self.token
            && !has_bearer_token(header(AUTHORIZATION).unwrap_or_default(), token)
        {
            return Err((StatusCode::UNAUTHORIZED, "the request needs `Authorization: Bearer TOKEN`"));
        }
        let length = header(CONTENT_LENGTH).and_then(|length| length.parse::<usize>().ok());
        if length.is_some_and(|length| length > MAX_BODY_BYTES) {
            return Err((StatusCode::PAYLOAD_TOO_LARGE, "the body is larger than 4 MiB"));
        }
        Ok(())
    }

    fn is_own_origin(&self, origin: &str, host: &Authority) -> bool {
        let Ok(origin) = origin.parse::<Uri>() else { return false };
        let (Some(_), Some(authority)) = (origin.scheme(), origin.authority()) else { return false };
        if self.is_on_loopback { is_loopback(authority.host()) } else { authority == host }
    }
}

fn has_bearer_token(authorization: &str, token: &str) -> bool {
    let given = match authorization.split_once(' ') {
        Some((scheme, given)) if scheme.eq_ignore_ascii_case("bearer") => given.trim(),
        _ => "",
    };
    // Digests are compared, so that the time taken does not reveal the token's length either.
    Sha256::digest(token).ct_eq(&Sha256::digest(given)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(guard: &AccessGuard, headers: &[(&str, &str)]) -> u16 {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        guard.check(&headers.collect()).map_or_else(|(status, _)| status.as_u16(), |()| 200)
    }

    #[test]
    fn on_loopback_only_loopback_hosts_and_origins_get_in() {
        let guard = AccessGuard { token: None, is_on_loopback: true };
        assert_eq!(status(&guard, &[("host", "[::1]:80"), ("origin", "http://localhost:3000")]), 200);
        assert_eq!(status(&guard, &[("host", "example.com")]), 403);
        assert_eq!(status(&guard, &[("host", "localhost"), ("origin", "http://example.com")]), 403);
        assert_eq!(status(&guard, &[("host", "localhost"), ("origin", "null")]), 403);
        assert_eq!(status(&guard, &[]), 400);
    }

    #[test]
    fn a_token_must_come_whole_and_as_a_bearer_token() {
        let guard = AccessGuard { token: Some("right".to_owned()), is_on_loopback: false };
        let with =
            |authorization| status(&guard, &[("host", "example.com"), ("authorization", authorization)]);
        assert_eq!(["bearer right", "Bearer righ", "Basic right", "right"].map(with), [200, 401, 401, 401]);
    }
}
