//! The tokens that `login` got, a file for each server, which only the user can read.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use oauth2::basic::BasicTokenType;
use oauth2::{AccessToken, RefreshToken, TokenResponse};
use rmcp::transport::auth::{OAuthTokenResponse, StoredCredentials, VendorExtraTokenFields};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::base::secrets;
use crate::base::{files, folders};
use crate::mcp::{HttpEndpoint, McpError};

const VERSION: u32 = 1;
/// A token this near its end is not worth sending.
const MARGIN_SECONDS: u64 = 5;

/// The format is Ocarina's own, so that no library's update can make the files unreadable.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Grant {
    version: u32,
    server: String,
    /// The authorization server. The refresh token goes to no other.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// In seconds since 1970.
    expires_at: Option<u64>,
    pub scopes: Vec<String>,
    /// Those that the server has since asked for, and the next login is to request.
    #[serde(default)]
    pub wanted_scopes: Vec<String>,
}

impl Grant {
    pub fn take_tokens(&mut self, tokens: &OAuthTokenResponse) {
        self.access_token.clone_from(tokens.access_token().secret());
        self.refresh_token = tokens.refresh_token().map(|token| token.secret().clone());
        self.expires_at = tokens.expires_in().map(|lifetime| now().saturating_add(lifetime.as_secs()));
        if let Some(scopes) = tokens.scopes() {
            self.scopes = scopes.iter().map(|scope| scope.to_string()).collect();
        }
        self.keep_secret();
    }

    fn keep_secret(&self) {
        [&self.access_token]
            .into_iter()
            .chain(&self.refresh_token)
            .chain(&self.client_secret)
            .for_each(|secret| secrets::add(secret));
    }

    pub fn has_expired(&self) -> bool {
        self.expires_at.is_some_and(|end| now() + MARGIN_SECONDS >= end)
    }

    pub fn for_rmcp(&self) -> StoredCredentials {
        let access_token = AccessToken::new(self.access_token.clone());
        let mut tokens =
            OAuthTokenResponse::new(access_token, BasicTokenType::Bearer, VendorExtraTokenFields::default());
        tokens.set_refresh_token(self.refresh_token.clone().map(RefreshToken::new));
        StoredCredentials::new(self.client_id.clone(), Some(tokens), self.scopes.clone(), None)
            .with_issuer(Some(self.issuer.clone()))
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

pub struct Store {
    server: String,
    pub path: PathBuf,
}

impl Store {
    /// The file is named after the origin and the path, so no other server can be given its tokens.
    pub fn of(endpoint: &HttpEndpoint) -> Option<Self> {
        let server = endpoint.address().trim_end_matches('/').to_owned();
        let path = folders::data()?.join("tokens").join(format!("{:x}.json", Sha256::digest(&server)));
        Some(Self { server, path })
    }

    pub fn load(&self) -> Result<Option<Grant>, McpError> {
        let grant: Grant = match std::fs::read(&self.path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| self.fault("read", &error))?,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Err(error) => return Err(self.fault("read", &error)),
        };
        if grant.version > VERSION {
            return Err(self.fault("read", &"a newer Ocarina wrote it"));
        }
        grant.keep_secret();
        Ok(Some(grant))
    }

    pub fn save(&self, grant: &Grant) -> Result<(), McpError> {
        let grant = Grant { version: VERSION, server: self.server.clone(), ..grant.clone() };
        let json = serde_json::to_vec_pretty(&grant).expect("it has only text for keys");
        files::write_privately(&self.path, &json).map_err(|error| self.fault("write", &error))
    }

    /// A refresh token may work only once, so runs side by side take turns.
    pub async fn lock(&self) -> Option<File> {
        let folder = File::open(self.path.parent()?).ok()?;
        tokio::task::spawn_blocking(move || folder.lock().ok().map(|()| folder)).await.ok()?
    }

    fn fault(&self, verb: &str, cause: &dyn std::fmt::Display) -> McpError {
        McpError::permanent(
            crate::base::diagnostic::Code::InvalidServer,
            format!("cannot {verb} the login for {} in {}: {cause}", self.server, self.path.display()),
        )
    }
}

/// It says whether there was a login to forget.
pub fn logout(endpoint: &HttpEndpoint) -> Result<bool, McpError> {
    let Some(store) = Store::of(endpoint) else { return Ok(false) };
    match std::fs::remove_file(&store.path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(store.fault("remove", &error)),
    }
}
