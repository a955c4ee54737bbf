//! The token that goes with each request during a run. No browser is ever opened from here.

use std::sync::OnceLock;

use reqwest::StatusCode;
use reqwest::header::AUTHORIZATION;
use rmcp::transport::auth::{
    AuthError, ClientCredentialsConfig, CredentialStore, InMemoryCredentialStore, OAuthClientConfig,
    WWWAuthenticateParams,
};
use tokio::sync::Mutex;

use super::store::{LoginStore, StoredLogin};
use super::{ClientCredentials, discover, discover_issuer, issuer_of};
use crate::base::diagnostic::Code;
use crate::mcp::{HttpEndpoint, McpError};

pub struct TokenSource {
    endpoint: HttpEndpoint,
    /// It is `None` if the server has `auth` or an Authorization header, so that no stored login is used.
    store: Option<LoginStore>,
    /// The current tokens, whether they come from a stored login or from `auth`.
    login: Mutex<Option<StoredLogin>>,
    /// The `WWW-Authenticate` of the first 401. It says where the metadata is, which a renewal needs
    /// when a token has expired without a 401.
    first_challenge: OnceLock<String>,
}

impl TokenSource {
    pub fn of(endpoint: &HttpEndpoint) -> Result<Self, McpError> {
        let has_own_credentials = endpoint.auth.is_some() || endpoint.headers.contains_key(AUTHORIZATION);
        let store = if endpoint.uses_login && !has_own_credentials { LoginStore::of(endpoint) } else { None };
        let mut login = None;
        if let Some(store) = &store {
            login = store
                .load()
                .map_err(|error| error.note("help", format!("run `{}` again", login_command(endpoint))))?;
        }
        Ok(Self {
            endpoint: endpoint.clone(),
            store,
            login: Mutex::new(login),
            first_challenge: OnceLock::new(),
        })
    }

    /// The token for the next request. With `auth` there is none until the server has asked for one.
    pub async fn token(&self) -> Result<Option<String>, McpError> {
        let Some(login) = self.login.lock().await.clone() else { return Ok(None) };
        if login.has_expired()
            && let Some(renewed) = self.renew(Some(&login.access_token), None).await?
        {
            return Ok(Some(renewed));
        }
        Ok(Some(login.access_token))
    }

    /// Returns a token other than `rejected_token`, if there is a way to get one.
    pub async fn renew(
        &self,
        rejected_token: Option<&str>,
        challenge: Option<&str>,
    ) -> Result<Option<String>, McpError> {
        let mut current = self.login.lock().await;
        // Another request may have renewed it meanwhile.
        if let Some(login) = &*current
            && Some(login.access_token.as_str()) != rejected_token
        {
            return Ok(Some(login.access_token.clone()));
        }
        if let Some(challenge) = challenge {
            self.first_challenge.get_or_init(|| challenge.to_owned());
        }
        let challenge = challenge.or(self.first_challenge.get().map(String::as_str));
        let renewed = match (&self.endpoint.auth, &self.store) {
            (Some(credentials), _) => {
                let known_issuer = current.as_ref().map(|login| login.issuer.as_str());
                let login = self.request_client_token(credentials, challenge, known_issuer).await;
                Some(login.map_err(|error| error.context("cannot get a token with `auth`"))?)
            }
            (None, Some(store)) if current.is_some() => {
                self.refresh(store, rejected_token, challenge).await?
            }
            (None, _) => None,
        };
        let Some(login) = renewed else { return Ok(None) };
        let token = login.access_token.clone();
        *current = Some(login);
        Ok(Some(token))
    }

    /// The client credentials flow. `known_issuer` is the authorization server of the previous token.
    async fn request_client_token(
        &self,
        credentials: &ClientCredentials,
        challenge: Option<&str>,
        known_issuer: Option<&str>,
    ) -> Result<StoredLogin, McpError> {
        let (mut manager, issuer) = match known_issuer {
            Some(issuer) => match discover_issuer(&self.endpoint.url, challenge, issuer).await? {
                Some(manager) => (manager, issuer.to_owned()),
                None => {
                    let message = format!(
                        "the authorization server {issuer} is no longer found, and the secret goes to no other"
                    );
                    return Err(McpError::permanent(Code::Unauthorized, message));
                }
            },
            None => {
                let (manager, resolution) = discover(&self.endpoint.url, challenge).await?;
                (manager, issuer_of(&resolution.metadata).to_owned())
            }
        };
        let mut scopes = credentials.scopes.clone();
        if scopes.is_empty() {
            scopes = manager.select_initial_scopes(&[]).await;
            scopes.retain(|scope| scope != "offline_access");
        }
        let config = ClientCredentialsConfig::ClientSecret {
            client_id: credentials.client_id.clone(),
            client_secret: credentials.client_secret.clone(),
            scopes,
            resource: Some(self.endpoint.address()),
        };
        manager.validate_client_credentials_metadata(&config)?;
        manager.configure_client_credentials(&config)?;
        let mut login = StoredLogin::default();
        login.issuer = issuer;
        login.set_tokens(&manager.exchange_client_credentials(&config).await?);
        Ok(login)
    }

    /// VariableUses the refresh token of a stored login. It returns `None` if the user has to log in again.
    async fn refresh(
        &self,
        store: &LoginStore,
        rejected_token: Option<&str>,
        challenge: Option<&str>,
    ) -> Result<Option<StoredLogin>, McpError> {
        let _lock = store.lock().await;
        let Some(mut login) = store.load()? else { return Ok(None) };
        // Another process may have refreshed it while this one waited for the lock.
        if Some(login.access_token.as_str()) != rejected_token {
            return Ok(Some(login));
        }
        if login.refresh_token.is_none() {
            return Ok(None);
        }
        let refreshed = async {
            let manager = discover_issuer(&self.endpoint.url, challenge, &login.issuer).await?;
            let mut manager = manager.ok_or(AuthError::AuthorizationRequired)?;
            let credential_store = InMemoryCredentialStore::new();
            credential_store.save(login.to_rmcp_credentials()).await?;
            manager.set_credential_store(credential_store);
            let mut client = OAuthClientConfig::new(&login.client_id, self.endpoint.address());
            client.client_secret.clone_from(&login.client_secret);
            manager.configure_client(client)?;
            manager.refresh_token().await
        };
        match refreshed.await {
            Ok(tokens) => login.set_tokens(&tokens),
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => return Ok(None),
            Err(error) => {
                let help = format!("if that lasts, run `{}` again", login_command(&self.endpoint));
                return Err(McpError::from(error).context("cannot renew the login").note("help", help));
            }
        }
        store.save(&login)?;
        Ok(Some(login))
    }

    /// What to do about a 401 or a 403. A scope that a login lacks is noted for the next one.
    pub async fn advice(&self, status: StatusCode, challenge: Option<&str>) -> Option<String> {
        let asked = WWWAuthenticateParams::parse(challenge.unwrap_or_default(), &self.endpoint.url);
        let missing_scope = if asked.is_insufficient_scope() { asked.scope } else { None };
        let command = login_command(&self.endpoint);
        let has_login = self.login.lock().await.is_some();
        Some(match (missing_scope, &self.endpoint.auth) {
            (Some(scope), Some(_)) => {
                format!("the token lacks the scope `{scope}`; add it to `scopes` under `auth`")
            }
            (Some(scope), None) if has_login => {
                self.remember_wanted_scopes(&scope).await;
                format!("the login lacks the scope `{scope}`; run `{command}` again to ask for it")
            }
            _ if status == StatusCode::FORBIDDEN => return None,
            (_, Some(_)) => "the server refuses the token that `auth` got".to_owned(),
            _ if self.endpoint.headers.contains_key(AUTHORIZATION) => {
                "the server refuses the Authorization header".to_owned()
            }
            _ if has_login => format!("the login has expired or was withdrawn; run `{command}` again"),
            _ => {
                format!(
                    "run `{command}`, or give the server `auth: {{client_id, client_secret}}` or `headers`"
                )
            }
        })
    }

    /// A failure to save is ignored, since the user can still name the scopes with `--scope`.
    async fn remember_wanted_scopes(&self, scopes: &str) {
        let Some(store) = &self.store else { return };
        let _lock = store.lock().await;
        let Ok(Some(mut login)) = store.load() else { return };
        login.wanted_scopes.extend(scopes.split_whitespace().map(str::to_owned));
        login.wanted_scopes.sort();
        login.wanted_scopes.dedup();
        store.save(&login).ok();
    }
}

fn login_command(endpoint: &HttpEndpoint) -> String {
    let server = endpoint.name.clone().unwrap_or_else(|| endpoint.address());
    format!("ocarina login {}", shlex::try_quote(&server).unwrap_or_default())
}
