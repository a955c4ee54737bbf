//! OAuth, on rmcp's implementation: client credentials for CI, and a browser login for people.
//!
//! Start with [`TokenSource`], which gives each request its token. [`Login`] is `ocarina login`: `callback`
//! receives the browser's redirect, and `store` keeps the tokens for later runs.

mod callback;
mod login;
mod store;
mod token_source;

use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationMetadataResolution,
};

pub use self::login::Login;
pub use self::store::{LogoutOutcome, logout};
pub use self::token_source::TokenSource;
use super::{McpError, McpErrorKind};
use crate::base::diagnostic::Code;
use crate::base::web::root_cause;

#[derive(Clone, PartialEq)]
pub struct ClientCredentials {
    pub client_id: String,
    pub client_secret: String,
    pub scopes: Vec<String>,
}

/// Finds a server's authorization server. `challenge` is the `WWW-Authenticate` header of its 401.
async fn discover(
    url: &Url,
    challenge: Option<&str>,
) -> Result<(AuthorizationManager, AuthorizationMetadataResolution), AuthError> {
    // A company's own sign-in is commonly at a private address.
    let mut manager =
        AuthorizationManager::new_allowing_private_addresses(crate::base::web::address(url)).await?;
    let resolution = manager.resolve_metadata_from_challenge(challenge).await?;
    manager.set_metadata(resolution.metadata.clone());
    Ok((manager, resolution))
}

/// Like `discover`, for credentials that belong to the authorization server `issuer` and may go to no other.
/// It returns `None` if that server cannot be found.
async fn discover_issuer(
    url: &Url,
    challenge: Option<&str>,
    issuer: &str,
) -> Result<Option<AuthorizationManager>, AuthError> {
    let (mut manager, resolution) = discover(url, challenge).await?;
    if issuer_of(&resolution.metadata) == issuer {
        return Ok(Some(manager));
    }
    // Some servers name their authorization server only in a 401. Without one, discovery ends at the
    // MCP server itself, so the issuer is asked for its own metadata.
    let Ok(issuer_url) = Url::parse(issuer) else { return Ok(None) };
    let (_, resolution) = discover(&issuer_url, None).await?;
    if issuer_of(&resolution.metadata) != issuer {
        return Ok(None);
    }
    manager.set_metadata(resolution.metadata);
    Ok(Some(manager))
}

/// What identifies an authorization server. One that publishes no metadata has only its token endpoint.
fn issuer_of(metadata: &AuthorizationMetadata) -> &str {
    metadata.issuer.as_deref().unwrap_or(&metadata.token_endpoint)
}

impl From<AuthError> for McpError {
    fn from(error: AuthError) -> Self {
        let summary = error.to_string();
        let cause = root_cause(&error);
        let message = if summary.contains(&cause) { summary } else { format!("{summary}: {cause}") };
        Self::new(McpErrorKind::Unauthorized { challenge: None }, Code::Unauthorized, message)
    }
}
