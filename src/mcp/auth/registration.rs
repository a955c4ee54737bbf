//! Dynamic client registration, by RFC 7591.

use serde_json::json;

use super::auth_error;
use super::discovery::AuthorizationServer;
use super::grant::{OAuthClient, SecretPlacement};
use super::requests::OAuthRequests;
use crate::mcp::McpError;

pub async fn register(
    requests: &OAuthRequests,
    server: &AuthorizationServer,
    redirect_uri: &str,
    scopes: &[String],
) -> Result<OAuthClient, McpError> {
    let Some(endpoint) = &server.registration_endpoint else {
        return Err(auth_error("the authorization server lets no client register itself"));
    };
    // A program on a user's machine cannot keep a secret, so it asks for one only if it must.
    let preferred = [SecretPlacement::NotSent, SecretPlacement::BasicHeader, SecretPlacement::Form];
    let placement = preferred.into_iter().find(|placement| placement.is_listed_by(server));
    let mut metadata = json!({
        "client_name": "Ocarina",
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": placement.unwrap_or(SecretPlacement::NotSent).method_name(),
    });
    if !scopes.is_empty() {
        metadata["scope"] = scopes.join(" ").into();
    }
    let response = requests.post(endpoint, |request| request.json(&metadata)).await?;
    let mut client: OAuthClient = response.parse().map_err(|error| error.context("cannot register"))?;
    client.client_secret.take_if(|secret| secret.is_empty());
    Ok(client)
}
