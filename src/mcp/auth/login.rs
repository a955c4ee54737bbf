//! The authorization code flow, with PKCE.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexSet;
use reqwest::Url;
use rmcp::transport::auth::{
    AuthorizationCallback, AuthorizationManager, AuthorizationMetadata, OAuthClientConfig,
};

use super::callback::{Callback, parameter};
use super::discover;
use super::store::{Grant, Store};
use crate::base::output_tail::OutputTail;
use crate::mcp::{Endpoint, HttpEndpoint, McpError, McpErrorKind, Observer, ServerTarget, Session};

const PATIENCE: Duration = Duration::from_secs(5 * 60);

pub struct Login {
    /// For an authorization server that lets no client register itself.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// Stands for the client's id, where the authorization server takes such a document.
    pub client_metadata_url: Option<String>,
    /// In place of those that the server asks for.
    pub scopes: Vec<String>,
    /// 0 for any.
    pub port: u16,
}

impl Login {
    /// The `WWW-Authenticate` that a stranger gets. Some servers let anyone through the handshake.
    pub async fn challenge_of(endpoint: &HttpEndpoint, observer: &Observer) -> Result<Option<String>, McpError> {
        let mut stranger = HttpEndpoint { auth: None, uses_login: false, ..endpoint.clone() };
        stranger.headers.remove(reqwest::header::AUTHORIZATION);
        let visit = async {
            let session = Session::start(
                &ServerTarget::new(Endpoint::Http(Box::new(stranger))),
                observer,
                &OutputTail::default(),
            )
            .await?;
            let listed = session.begin_call(Vec::new(), None).list_tools().await;
            session.close().await;
            listed
        };
        match visit.await {
            Err(McpError { kind: McpErrorKind::Unauthorized { challenge }, .. }) => {
                Ok(Some(challenge.unwrap_or_default()))
            }
            Err(error) if error.as_rpc().is_none() => Err(error),
            _ => Ok(None),
        }
    }

    /// `open` takes the user to a URL. It returns the file that the tokens are in.
    pub async fn run(
        &self,
        endpoint: &HttpEndpoint,
        challenge: Option<&str>,
        open: impl FnOnce(&Url),
    ) -> Result<PathBuf, McpError> {
        let store = Store::of(endpoint).ok_or_else(|| {
            McpError::permanent(
                crate::base::diagnostic::Code::InvalidServer,
                "there is no home folder to keep a login in",
            )
        })?;
        let (mut manager, found) = discover(&endpoint.url, challenge).await?;
        if challenge.is_none() && !found.source.is_discovered() {
            return Err(McpError::permanent(
                crate::base::diagnostic::Code::InvalidServer,
                "it lets anyone in, and names no authorization server",
            ));
        }
        let issuer = found.metadata.issuer.clone().unwrap_or_else(|| found.metadata.token_endpoint.clone());
        let earlier = store.load().ok().flatten().filter(|earlier| earlier.issuer == issuer);
        let scopes = self.scopes(&manager, earlier).await;
        let scope_names: Vec<&str> = scopes.iter().map(String::as_str).collect();

        let callback = Callback::listen(self.port).await?;
        let client = self.client(&mut manager, &found.metadata, callback.url.as_str(), &scope_names).await?;
        manager.configure_client(client.clone())?;
        let page = Url::parse(&manager.get_authorization_url(&scope_names).await?).ok();
        let page = page.filter(|page| matches!(page.scheme(), "http" | "https"));
        let page = page.ok_or_else(|| {
            McpError::permanent(
                crate::base::diagnostic::Code::InvalidServer,
                "its authorization endpoint is not a endpoint page",
            )
        })?;
        open(&page);
        let came_back =
            tokio::time::timeout(PATIENCE, callback.wait(&parameter(&page, "state").unwrap_or_default()))
                .await;
        let came_back =
            came_back.map_err(|_| McpError::protocol("the browser did not come back within 5m"))?;
        if let Some(error) = parameter(&came_back, "error") {
            let description = parameter(&came_back, "error_description").map(|text| format!(": {text}"));
            return Err(McpError::protocol(format!(
                "the authorization server said `{error}`{}",
                description.unwrap_or_default()
            )));
        }
        let AuthorizationCallback { code, csrf_token, issuer: claimed, .. } =
            AuthorizationCallback::from_redirect_url(came_back.as_str())?;
        let tokens =
            manager.exchange_code_for_token_with_issuer(&code, &csrf_token, claimed.as_deref()).await?;

        let mut grant = Grant::default();
        (grant.issuer, grant.scopes) = (issuer, scopes);
        (grant.client_id, grant.client_secret) = (client.client_id, client.client_secret);
        grant.take_tokens(&tokens);
        store.save(&grant)?;
        Ok(store.path)
    }

    /// A second login keeps what the first had, and adds what the server has missed since.
    async fn scopes(&self, manager: &AuthorizationManager, earlier: Option<Grant>) -> Vec<String> {
        if !self.scopes.is_empty() {
            return self.scopes.clone();
        }
        let earlier =
            earlier.into_iter().flat_map(|earlier| [earlier.scopes, earlier.wanted_scopes]).flatten();
        let all: IndexSet<String> =
            manager.select_initial_scopes(&[]).await.into_iter().chain(earlier).collect();
        all.into_iter().collect()
    }

    async fn client(
        &self,
        manager: &mut AuthorizationManager,
        metadata: &AuthorizationMetadata,
        redirect: &str,
        scopes: &[&str],
    ) -> Result<OAuthClientConfig, McpError> {
        let takes_documents =
            metadata.additional_fields.get("client_id_metadata_document_supported") == Some(&true.into());
        let known = self.client_id.as_ref().or(self.client_metadata_url.as_ref().filter(|_| takes_documents));
        let Some(id) = known else {
            let help = "register a client with the authorization server, and give `--client-id` and `--port`";
            let registered = manager.register_client("Ocarina", redirect, scopes).await;
            return registered.map_err(|error| McpError::from(error).note("help", help));
        };
        let mut client = OAuthClientConfig::new(id, redirect);
        client.client_secret = self.client_id.as_ref().and(self.client_secret.clone());
        Ok(client)
    }
}
