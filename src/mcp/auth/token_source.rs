//! The token that goes with each request during a run. No browser is ever opened from here.

use std::sync::OnceLock;

use reqwest::StatusCode;
use reqwest::header::AUTHORIZATION;
use tokio::sync::{Mutex, OnceCell};

use super::challenge::Challenge;
use super::credentials::RefusedAssertion;
use super::discovery::{AuthorizationServer, Discovery};
use super::dpop::DpopKey;
use super::grant::Tokens;
use super::requests::OAuthRequests;
use super::store::{LoginStore, StoredLogin};
use super::{ClientCredentials, split_scopes};
use crate::mcp::{HttpEndpoint, McpError};

pub struct AccessToken {
    pub text: String,
    /// The key that the token is bound to. Without one, it is a bearer token.
    pub dpop_key: Option<DpopKey>,
}

impl AccessToken {
    fn of(login: &StoredLogin) -> Self {
        Self {
            text: login.access_token.clone(),
            dpop_key: if login.is_bound { login.client.dpop_key.clone() } else { None },
        }
    }
}

pub struct TokenSource {
    endpoint: HttpEndpoint,
    /// It is `None` if the server has `auth` or an Authorization header, so that no stored login is used.
    store: Option<LoginStore>,
    /// The current tokens, whether they come from a stored login or from `auth`.
    login: Mutex<Option<StoredLogin>>,
    /// The `WWW-Authenticate` of the first 401. It says where the metadata is, which a renewal needs
    /// when a token has expired without a 401.
    first_challenge: OnceLock<String>,
    /// The authorization server of `auth`. It is found once, so that the secret goes to no other.
    client_discovery: OnceCell<Discovery>,
    refused_assertion: std::sync::Mutex<Option<RefusedAssertion>>,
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
            client_discovery: OnceCell::new(),
            refused_assertion: std::sync::Mutex::default(),
        })
    }

    /// Whether a token can be got for a request that had none.
    pub fn has_credentials(&self) -> bool {
        self.endpoint.auth.is_some()
    }

    /// The token for the next request. With `auth` there is none until the server has asked for one.
    pub async fn token(&self) -> Result<Option<AccessToken>, McpError> {
        let Some(login) = self.login.lock().await.clone() else { return Ok(None) };
        if login.has_expired()
            && let Some(renewed) = Box::pin(self.renew(Some(&login.access_token), None)).await?
        {
            return Ok(Some(renewed));
        }
        Ok(Some(AccessToken::of(&login)))
    }

    /// Returns a token other than `rejected_token`, if there is a way to get one.
    pub async fn renew(
        &self,
        rejected_token: Option<&str>,
        challenge: Option<&str>,
    ) -> Result<Option<AccessToken>, McpError> {
        let mut current = self.login.lock().await;
        // Another request may have renewed it meanwhile.
        if let Some(login) = &*current
            && Some(login.access_token.as_str()) != rejected_token
        {
            return Ok(Some(AccessToken::of(login)));
        }
        if let Some(challenge) = challenge {
            self.first_challenge.get_or_init(|| challenge.to_owned());
        }
        let challenge = challenge.or(self.first_challenge.get().map(String::as_str));
        let renewed = match (&self.endpoint.auth, &self.store) {
            (Some(credentials), _) => {
                let login = self.request_client_token(credentials, challenge).await;
                Some(login.map_err(|error| error.context("cannot get a token with `auth`"))?)
            }
            (None, Some(store)) if current.is_some() => {
                self.refresh(store, rejected_token, challenge).await?
            }
            (None, _) => None,
        };
        let Some(login) = renewed else { return Ok(None) };
        let token = AccessToken::of(&login);
        *current = Some(login);
        Ok(Some(token))
    }

    async fn request_client_token(
        &self,
        credentials: &ClientCredentials,
        challenge: Option<&str>,
    ) -> Result<StoredLogin, McpError> {
        let requests = OAuthRequests::for_server(&self.endpoint.url)?;
        let discover = || Discovery::run(&requests, &self.endpoint.url, challenge);
        let discovery = self.client_discovery.get_or_try_init(discover).await?;
        credentials.log_in(&requests, discovery, &self.refused_assertion).await
    }

    /// Uses the refresh token of a stored login. It returns `None` if the user has to log in again.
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
        let refreshed = self.request_refreshed_tokens(&login, challenge).await.map_err(|error| {
            let help = format!("if that lasts, run `{}` again", login_command(&self.endpoint));
            error.context("cannot renew the login").help(help)
        });
        let Some(tokens) = refreshed? else { return Ok(None) };
        login.set_tokens(tokens);
        store.save(&login)?;
        Ok(Some(login))
    }

    async fn request_refreshed_tokens(
        &self,
        login: &StoredLogin,
        challenge: Option<&str>,
    ) -> Result<Option<Tokens>, McpError> {
        let Some(refresh_token) = &login.refresh_token else { return Ok(None) };
        let requests = OAuthRequests::for_server(&self.endpoint.url)?;
        let Discovery { mut server, resource, .. } =
            Discovery::run(&requests, &self.endpoint.url, challenge).await?;
        // Some servers name their authorization server only in a 401. Without one, discovery ends at the
        // MCP server itself, so the login's issuer is asked for its own metadata.
        if server.issuer() != login.issuer {
            match AuthorizationServer::of_issuer(&requests, &login.issuer).await? {
                Some(found) if found.issuer() == login.issuer => server = found,
                _ => return Ok(None),
            }
        }
        let resource = login.resource.as_ref().unwrap_or(&resource);
        let grant =
            [("grant_type", "refresh_token"), ("refresh_token", refresh_token), ("resource", resource)];
        let response = login.client.request_tokens(&requests, &server, &grant).await?;
        if matches!(response.error_code(), Some("invalid_grant" | "invalid_client" | "unauthorized_client")) {
            return Ok(None);
        }
        response.parse().map(Some)
    }

    /// What to do about a 401 or a 403. A scope that a login lacks is noted for the next one.
    pub async fn advice(&self, status: StatusCode, challenge: Option<&str>) -> Option<String> {
        let asked = Challenge::parse(challenge.unwrap_or_default());
        let command = login_command(&self.endpoint);
        let has_login = self.login.lock().await.is_some();
        Some(match (asked.missing_scope(), &self.endpoint.auth) {
            (Some(scope), Some(_)) => {
                format!("the token lacks the scope `{scope}`; add it to `scopes` under `auth`")
            }
            (Some(scope), None) if has_login => {
                self.remember_wanted_scopes(scope).await;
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
        login.wanted_scopes.extend(split_scopes(scopes));
        login.wanted_scopes.sort();
        login.wanted_scopes.dedup();
        store.save(&login).ok();
    }
}

fn login_command(endpoint: &HttpEndpoint) -> String {
    let server = endpoint.name.clone().unwrap_or_else(|| endpoint.address());
    format!("ocarina login {}", shlex::try_quote(&server).unwrap_or_default())
}
