//! OAuth, on rmcp's implementation: client credentials for CI, and a login for people.

mod bearer;
mod callback;
mod login;
mod store;

use reqwest::Url;
use rmcp::transport::auth::{AuthError, AuthorizationManager, AuthorizationMetadataResolution};

pub use self::bearer::Bearer;
pub use self::login::Login;
pub use self::store::logout;
use super::{McpError, McpErrorKind};
use crate::base::web::root_cause;

#[derive(Clone, PartialEq)]
pub struct ClientCredentials {
    pub client_id: String,
    pub client_secret: String,
    pub scopes: Vec<String>,
}

/// Finds a server's authorization server. `challenge` is the `WWW-Authenticate` of its refusal.
async fn discover(
    url: &Url,
    challenge: Option<&str>,
) -> Result<(AuthorizationManager, AuthorizationMetadataResolution), AuthError> {
    // A company's own sign-in is commonly at a private address.
    let mut manager =
        AuthorizationManager::new_allowing_private_addresses(crate::base::web::address(url)).await?;
    let found = manager.resolve_metadata_from_challenge(challenge).await?;
    manager.set_metadata(found.metadata.clone());
    Ok((manager, found))
}

impl From<AuthError> for McpError {
    fn from(error: AuthError) -> Self {
        let (said, cause) = (error.to_string(), root_cause(&error));
        let message = if said.contains(&cause) { said } else { format!("{said}: {cause}") };
        Self::new(
            McpErrorKind::Unauthorized { challenge: None },
            crate::base::diagnostic::Code::Unauthorized,
            message,
        )
    }
}
