//! `ocarina login`: OAuth's authorization code flow, with PKCE.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexSet;
use reqwest::Url;
use rmcp::transport::auth::{
    AuthorizationCallback, AuthorizationManager, AuthorizationMetadata, OAuthClientConfig,
};

use super::callback::{CallbackServer, query_parameter};
use super::store::{LoginStore, StoredLogin};
use super::{discover, issuer_of};
use crate::base::diagnostic::Code;
use crate::base::output_tail::OutputTail;
use crate::mcp::{Endpoint, HttpEndpoint, McpError, McpErrorKind, Observer, ServerTarget, Session};

const BROWSER_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// The settings of one login.
pub struct Login {
    /// A client that is registered already, for an authorization server that lets none register itself.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// The URL of a client ID metadata document. It is the client's id if the authorization server accepts it.
    pub client_metadata_url: Option<String>,
    /// If there are any, they replace the scopes that the server asks for.
    pub scopes: Vec<String>,
    /// The port of the callback, or 0 for any free one.
    pub port: u16,
}

impl Login {
    /// The `WWW-Authenticate` header that a client without credentials gets, or `None` if it is let in.
    /// The tools are listed too, because some servers let anyone through the handshake.
    pub async fn challenge_of(
        endpoint: &HttpEndpoint,
        observer: &Observer,
    ) -> Result<Option<String>, McpError> {
        let mut anonymous = HttpEndpoint { auth: None, uses_login: false, ..endpoint.clone() };
        anonymous.headers.remove(reqwest::header::AUTHORIZATION);
        let probe = async {
            let session = Session::start(
                &ServerTarget::new(Endpoint::Http(Box::new(anonymous))),
                observer,
                &OutputTail::default(),
            )
            .await?;
            let listed = session.begin_call(Vec::new(), None).list_tools().await;
            session.close().await;
            listed
        };
        match probe.await {
            Err(McpError { kind: McpErrorKind::Unauthorized { challenge }, .. }) => {
                Ok(Some(challenge.unwrap_or_default()))
            }
            Err(error) if error.as_rpc().is_none() => Err(error),
            _ => Ok(None),
        }
    }

    /// Returns the file that the tokens were saved in. `open` is called with the page that the user has to visit.
    pub async fn run(
        &self,
        endpoint: &HttpEndpoint,
        challenge: Option<&str>,
        open: impl FnOnce(&Url),
    ) -> Result<PathBuf, McpError> {
        let store = LoginStore::of(endpoint).ok_or_else(|| {
            McpError::permanent(Code::Unauthorized, "there is no home folder to keep a login in")
        })?;
        let (mut manager, resolution) = discover(&endpoint.url, challenge).await?;
        if challenge.is_none() && !resolution.source.is_discovered() {
            return Err(McpError::permanent(
                Code::Unauthorized,
                "it lets anyone in, and names no authorization server",
            ));
        }
        let issuer = issuer_of(&resolution.metadata).to_owned();
        let earlier = store.load().ok().flatten().filter(|earlier| earlier.issuer == issuer);
        let scopes = self.scopes(&manager, earlier).await;
        let scope_names: Vec<&str> = scopes.iter().map(String::as_str).collect();

        let callback = CallbackServer::listen(self.port).await?;
        let client =
            self.client(&mut manager, &resolution.metadata, callback.url.as_str(), &scope_names).await?;
        manager.configure_client(client.clone())?;
        let page = Url::parse(&manager.get_authorization_url(&scope_names).await?).ok();
        let page = page.filter(|page| matches!(page.scheme(), "http" | "https"));
        let page = page.ok_or_else(|| {
            McpError::permanent(Code::Unauthorized, "its authorization endpoint is not a web page")
        })?;
        open(&page);
        let redirect = wait_for_redirect(callback, &page).await?;
        let AuthorizationCallback { code, csrf_token, issuer: claimed, .. } =
            AuthorizationCallback::from_redirect_url(redirect.as_str())?;
        let tokens =
            manager.exchange_code_for_token_with_issuer(&code, &csrf_token, claimed.as_deref()).await?;

        let mut login = StoredLogin::new(issuer, client, scopes);
        login.set_tokens(&tokens);
        store.save(&login)?;
        Ok(store.path)
    }

    /// A second login keeps what the first had, and adds what the server has asked for since.
    async fn scopes(&self, manager: &AuthorizationManager, earlier: Option<StoredLogin>) -> Vec<String> {
        if !self.scopes.is_empty() {
            return self.scopes.clone();
        }
        let mut scopes: IndexSet<String> = manager.select_initial_scopes(&[]).await.into_iter().collect();
        if let Some(earlier) = earlier {
            scopes.extend(earlier.scopes);
            scopes.extend(earlier.wanted_scopes);
        }
        scopes.into_iter().collect()
    }

    /// The client that is given, or else a newly registered one.
    async fn client(
        &self,
        manager: &mut AuthorizationManager,
        metadata: &AuthorizationMetadata,
        redirect: &str,
        scopes: &[&str],
    ) -> Result<OAuthClientConfig, McpError> {
        let accepts_metadata_url =
            metadata.additional_fields.get("client_id_metadata_document_supported") == Some(&true.into());
        if let Some(id) = &self.client_id {
            let mut client = OAuthClientConfig::new(id, redirect);
            client.client_secret.clone_from(&self.client_secret);
            return Ok(client);
        }
        if let Some(url) = &self.client_metadata_url
            && accepts_metadata_url
        {
            return Ok(OAuthClientConfig::new(url, redirect));
        }
        let help = "register a client with the authorization server, and give `--client-id` and `--port`";
        manager
            .register_client("Ocarina", redirect, scopes)
            .await
            .map_err(|error| McpError::from(error).note("help", help))
    }
}

/// Returns the URL that the browser comes back to from `page`.
async fn wait_for_redirect(callback: CallbackServer, page: &Url) -> Result<Url, McpError> {
    let state = query_parameter(page, "state").unwrap_or_default();
    let Ok(redirect) = tokio::time::timeout(BROWSER_TIMEOUT, callback.wait(&state)).await else {
        return Err(McpError::protocol("the browser did not come back within 5m"));
    };
    let Some(error) = query_parameter(&redirect, "error") else { return Ok(redirect) };
    let mut message = format!("the authorization server said `{error}`");
    if let Some(description) = query_parameter(&redirect, "error_description") {
        message += &format!(": {description}");
    }
    Err(McpError::protocol(message))
}
