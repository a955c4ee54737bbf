//! The token that goes with each request during a run. No browser is ever opened from here.

use reqwest::StatusCode;
use reqwest::header::AUTHORIZATION;
use rmcp::transport::auth::{
    AuthError, ClientCredentialsConfig, CredentialStore, InMemoryCredentialStore, OAuthClientConfig,
    WWWAuthenticateParams,
};
use tokio::sync::Mutex;

use super::store::{Grant, Store};
use super::{ClientCredentials, discover};
use crate::mcp::{HttpEndpoint, McpError};

pub struct Bearer {
    endpoint: HttpEndpoint,
    /// Where the grant is that of a login.
    store: Option<Store>,
    grant: Mutex<Option<Grant>>,
}

impl Bearer {
    pub fn of(endpoint: &HttpEndpoint) -> Result<Self, McpError> {
        let has_own_header = endpoint.headers.contains_key(AUTHORIZATION);
        let store = Store::of(endpoint).filter(|_| endpoint.uses_login && endpoint.auth.is_none() && !has_own_header);
        let loaded = store.as_ref().map(Store::load).transpose();
        let grant =
            loaded.map_err(|error| error.note("help", format!("run `{}` again", login_command(endpoint))))?;
        Ok(Self { endpoint: endpoint.clone(), store, grant: Mutex::new(grant.flatten()) })
    }

    pub async fn token(&self) -> Result<Option<String>, McpError> {
        let Some(grant) = self.grant.lock().await.clone() else { return Ok(None) };
        let renewed =
            if grant.has_expired() { self.renew(Some(&grant.access_token), None).await? } else { None };
        Ok(renewed.or(Some(grant.access_token)))
    }

    /// A token other than `spent`, where there is a way to get one.
    pub async fn renew(
        &self,
        spent: Option<&str>,
        challenge: Option<&str>,
    ) -> Result<Option<String>, McpError> {
        let mut current = self.grant.lock().await;
        if current.as_ref().is_none_or(|grant| Some(grant.access_token.as_str()) == spent) {
            *current =
                match (&self.endpoint.auth, &self.store) {
                    (Some(credentials), _) => {
                        let granted = self.exchange(credentials, challenge).await;
                        Some(granted.map_err(|error| {
                            McpError::from(error).context("cannot get a token with `auth`")
                        })?)
                    }
                    (None, Some(store)) if current.is_some() => {
                        match self.refresh(store, spent, challenge).await? {
                            Some(grant) => Some(grant),
                            None => return Ok(None),
                        }
                    }
                    (None, _) => return Ok(None),
                };
        }
        Ok(current.as_ref().map(|grant| grant.access_token.clone()))
    }

    async fn exchange(
        &self,
        credentials: &ClientCredentials,
        challenge: Option<&str>,
    ) -> Result<Grant, AuthError> {
        let (mut manager, _) = discover(&self.endpoint.url, challenge).await?;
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
        let mut grant = Grant::default();
        grant.take_tokens(&manager.exchange_client_credentials(&config).await?);
        Ok(grant)
    }

    /// `None` where only a new login will do.
    async fn refresh(
        &self,
        store: &Store,
        spent: Option<&str>,
        challenge: Option<&str>,
    ) -> Result<Option<Grant>, McpError> {
        let _turn = store.lock().await;
        let Some(mut grant) = store.load()? else { return Ok(None) };
        if Some(grant.access_token.as_str()) != spent {
            return Ok(Some(grant));
        }
        if grant.refresh_token.is_none() {
            return Ok(None);
        }
        let refreshed = async {
            let (mut manager, _) = discover(&self.endpoint.url, challenge).await?;
            let seeded = InMemoryCredentialStore::new();
            seeded.save(grant.for_rmcp()).await?;
            manager.set_credential_store(seeded);
            let mut client = OAuthClientConfig::new(&grant.client_id, self.endpoint.address());
            client.client_secret.clone_from(&grant.client_secret);
            manager.configure_client(client)?;
            manager.refresh_token().await
        };
        match refreshed.await {
            Ok(tokens) => grant.take_tokens(&tokens),
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => return Ok(None),
            Err(error) => {
                let help = format!("if that lasts, run `{}` again", login_command(&self.endpoint));
                return Err(McpError::from(error).context("cannot renew the login").note("help", help));
            }
        }
        store.save(&grant)?;
        Ok(Some(grant))
    }

    /// What to do about a 401 or a 403. A scope that a login lacks is noted for the next one.
    pub async fn advice(&self, status: StatusCode, challenge: Option<&str>) -> Option<String> {
        let asked = WWWAuthenticateParams::parse(challenge.unwrap_or_default(), &self.endpoint.url);
        let lacking = asked.scope.clone().filter(|_| asked.is_insufficient_scope());
        let login = login_command(&self.endpoint);
        let has_grant = self.grant.lock().await.is_some();
        Some(match (lacking, &self.endpoint.auth) {
            (Some(scope), Some(_)) => {
                format!("the token lacks the scope `{scope}`; add it to `scopes` under `auth`")
            }
            (Some(scope), None) if has_grant => {
                self.want(&scope).await;
                format!("the login lacks the scope `{scope}`; run `{login}` again to ask for it")
            }
            _ if status == StatusCode::FORBIDDEN => return None,
            (_, Some(_)) => "the server refuses the token that `auth` got".to_owned(),
            _ if self.endpoint.headers.contains_key(AUTHORIZATION) => {
                "the server refuses the Authorization header".to_owned()
            }
            _ if has_grant => format!("the login has expired or was withdrawn; run `{login}` again"),
            _ => {
                format!("run `{login}`, or give the server `auth: {{client_id, client_secret}}` or `headers`")
            }
        })
    }

    async fn want(&self, scopes: &str) -> Option<()> {
        let store = self.store.as_ref()?;
        let _turn = store.lock().await;
        let mut grant = store.load().ok()??;
        grant.wanted_scopes.extend(scopes.split_whitespace().map(str::to_owned));
        grant.wanted_scopes.sort();
        grant.wanted_scopes.dedup();
        store.save(&grant).ok()
    }
}

fn login_command(endpoint: &HttpEndpoint) -> String {
    let server = endpoint.name.clone().unwrap_or_else(|| endpoint.address());
    format!("ocarina login {}", shlex::try_quote(&server).unwrap_or_default())
}
