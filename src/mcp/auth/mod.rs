//! OAuth, on rmcp's implementation: client credentials for CI, and a browser login for people.
//!
//! Start with [`TokenSource`], which gives each request its token. [`Login`] is `ocarina login`: `callback`
//! receives the browser's redirect, and `store` keeps the tokens for later runs.

mod callback;
mod login;
mod store;
mod token_source;

use reqwest::Url;
use rmcp::transport::auth::{AuthError, AuthorizationManager, AuthorizationMetadataResolution};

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

impl From<AuthError> for McpError {
    fn from(error: AuthError) -> Self {
        let summary = error.to_string();
        let cause = root_cause(&error);
        let message = if summary.contains(&cause) { summary } else { format!("{summary}: {cause}") };
        Self::new(McpErrorKind::Unauthorized { challenge: None }, Code::Unauthorized, message)
    }
}
