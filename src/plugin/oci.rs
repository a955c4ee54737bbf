//! Plugins in OCI registries, in the CNCF's layout for WebAssembly artifacts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures::TryStreamExt;
use oci_client::annotations::{
    ORG_OPENCONTAINERS_IMAGE_DESCRIPTION, ORG_OPENCONTAINERS_IMAGE_TITLE, ORG_OPENCONTAINERS_IMAGE_VERSION,
};
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest, OciManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use reqwest::{StatusCode, Url};
use serde_json::json;
use wit_component::DecodedWasm;

use super::Plugin;
use super::download::{DownloadError, IDLE_TIMEOUT, MAX_DOWNLOAD_BYTES};
use crate::base::diagnostic::Source;
use crate::base::{secrets, web};

const CONFIG_MEDIA_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_MEDIA_TYPE: &str = "application/wasm";
/// The name under which Docker keeps the login for Docker Hub.
const DOCKER_HUB_LOGIN: &str = "https://index.docker.io/v1/";
/// Azure, which issues identity tokens, takes one as the password of this user.
const IDENTITY_TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

/// One tag or digest in a registry, and a client for it.
pub struct Artifact {
    reference: Reference,
    client: Client,
    auth: RegistryAuth,
    /// Why Docker's credentials could not be read. A public artifact needs none, so it is no error yet.
    credentials_problem: Option<String>,
}

impl Artifact {
    /// Takes `oci://HOST/REPOSITORY:TAG`.
    pub async fn at(address: &str) -> Result<Self, DownloadError> {
        let reference = parse_reference(address)?;
        web::install_crypto_provider();
        let config = ClientConfig {
            protocol: protocol_for(reference.registry()).await,
            connect_timeout: Some(IDLE_TIMEOUT),
            read_timeout: Some(IDLE_TIMEOUT),
            user_agent: web::USER_AGENT,
            ..ClientConfig::default()
        };
        let client = Client::try_from(config).map_err(|error| registry_error(web::root_cause(&error)))?;
        let (auth, credentials_problem) = match docker_login(reference.registry()) {
            Ok(auth) => (auth, None),
            Err(problem) => (RegistryAuth::Anonymous, Some(problem)),
        };
        Ok(Self { reference, client, auth, credentials_problem })
    }

    pub async fn pull(&self) -> Result<Vec<u8>, DownloadError> {
        let pulled = self.client.pull_manifest(&self.reference, &self.auth).await;
        let layers = match pulled.map_err(|error| self.explain(error))? {
            (OciManifest::Image(manifest), _) => manifest.layers,
            (OciManifest::ImageIndex(_), _) => Vec::new(),
        };
        let wasm_layers: Vec<_> =
            layers.iter().filter(|layer| layer.media_type == LAYER_MEDIA_TYPE).collect();
        let [layer] = wasm_layers[..] else {
            let count = wasm_layers.len();
            return Err(registry_error(format!(
                "it has {count} layers of `{LAYER_MEDIA_TYPE}`, and a plugin has one"
            )));
        };
        let opened = self.client.pull_blob_stream(&self.reference, layer).await;
        let mut chunks = opened.map_err(|error| self.explain(error))?;
        let mut wasm = Vec::new();
        while let Some(chunk) =
            chunks.try_next().await.map_err(|error| registry_error(web::root_cause(&error)))?
        {
            wasm.extend_from_slice(&chunk);
            if wasm.len() > MAX_DOWNLOAD_BYTES {
                return Err(DownloadError::TooLarge);
            }
        }
        Ok(wasm)
    }

    pub async fn push(&self, plugin: &Plugin) -> Result<(), DownloadError> {
        // Other tools save the layer under its title.
        let title = (ORG_OPENCONTAINERS_IMAGE_TITLE.to_owned(), format!("{}.wasm", plugin.manifest.name));
        let layers =
            [ImageLayer::new(plugin.wasm().to_vec(), LAYER_MEDIA_TYPE.to_owned(), Some([title].into()))];
        let config = Config::new(config_json(plugin)?, CONFIG_MEDIA_TYPE.to_owned(), None);
        let annotations = BTreeMap::from([
            (ORG_OPENCONTAINERS_IMAGE_VERSION.to_owned(), plugin.manifest.version.clone()),
            (ORG_OPENCONTAINERS_IMAGE_DESCRIPTION.to_owned(), plugin.manifest.description.clone()),
        ]);
        let mut manifest = OciImageManifest::build(&layers, &config, Some(annotations));
        manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.to_owned());
        let pushed = self.client.push(&self.reference, &layers, config, &self.auth, Some(manifest)).await;
        pushed.map(drop).map_err(|error| self.explain(error))
    }

    fn explain(&self, error: OciDistributionError) -> DownloadError {
        let registry = self.reference.registry();
        if is_refusal(&error) {
            return registry_error(match (&self.auth, &self.credentials_problem) {
                (_, Some(problem)) => {
                    format!("the registry wants a login, and Docker's cannot be read: {problem}")
                }
                (RegistryAuth::Anonymous, None) => {
                    format!("the registry wants a login; run `docker login {registry}`")
                }
                (_, None) => format!("the registry refuses Docker's login for {registry}"),
            });
        }
        match error {
            OciDistributionError::RequestError(error) => error.into(),
            OciDistributionError::RegistryError { envelope, .. } => {
                let messages: Vec<&str> =
                    envelope.errors.iter().map(|error| error.message.as_str()).collect();
                registry_error(format!("the registry says: {}", messages.join("; ")))
            }
            other => registry_error(other.to_string()),
        }
    }
}

fn registry_error(cause: String) -> DownloadError {
    DownloadError::Network { cause }
}

fn is_refusal(error: &OciDistributionError) -> bool {
    match error {
        OciDistributionError::UnauthorizedError { .. } | OciDistributionError::AuthenticationFailure(_) => {
            true
        }
        OciDistributionError::ServerError { code, .. } => matches!(code, 401 | 403),
        OciDistributionError::RegistryError { envelope, .. } => envelope
            .errors
            .iter()
            .any(|error| matches!(error.code, OciErrorCode::Unauthorized | OciErrorCode::Denied)),
        _ => false,
    }
}

fn parse_reference(address: &str) -> Result<Reference, DownloadError> {
    let wrong_form =
        || registry_error("it is not written as `oci://HOST/REPOSITORY:TAG`, in lower case".to_owned());
    let name = address.strip_prefix(web::OCI_SCHEME).ok_or_else(wrong_form)?;
    let (host, _) = name.split_once('/').ok_or_else(wrong_form)?;
    // The parser would look for a name without a host on Docker Hub.
    if !host.contains(['.', ':']) && host != "localhost" {
        return Err(wrong_form());
    }
    name.parse().map_err(|_| wrong_form())
}

/// The registry's address over plain HTTP, if it is on this machine.
fn loopback_url(registry: &str) -> Option<Url> {
    let url = Url::parse(&format!("http://{registry}/v2/")).ok()?;
    if web::is_loopback(url.host_str()?) { Some(url) } else { None }
}

/// A registry on this machine may use either. One with TLS answers plain HTTP with status 400.
async fn protocol_for(registry: &str) -> ClientProtocol {
    let Some(url) = loopback_url(registry) else { return ClientProtocol::Https };
    let Ok(client) = web::client_for(&url).timeout(IDLE_TIMEOUT).build() else {
        return ClientProtocol::Https;
    };
    match client.get(url).send().await {
        Ok(response) if response.status() != StatusCode::BAD_REQUEST => ClientProtocol::Http,
        _ => ClientProtocol::Https,
    }
}

/// The login that Docker's config file or its credential helper has for the registry.
fn docker_login(registry: &str) -> Result<RegistryAuth, String> {
    let folder = std::env::var_os("DOCKER_CONFIG").map(PathBuf::from);
    let folder = folder.or_else(|| Some(std::env::home_dir()?.join(".docker")));
    let Some(path) = folder.map(|folder| folder.join("config.json")).filter(|path| path.exists()) else {
        return Ok(RegistryAuth::Anonymous);
    };
    let config = Source::read(&path).map_err(|error| error.message)?;
    let key = if registry == "docker.io" { DOCKER_HUB_LOGIN } else { registry };
    let (user, password) = match docker_credential::get_credential_from_reader(config.text.as_bytes(), key) {
        Ok(DockerCredential::UsernamePassword(user, password)) => (user, password),
        Ok(DockerCredential::IdentityToken(token)) => (IDENTITY_TOKEN_USER.to_owned(), token),
        Err(CredentialRetrievalError::NoCredentialConfigured) => return Ok(RegistryAuth::Anonymous),
        Err(CredentialRetrievalError::HelperFailure { stdout, .. })
            if stdout.contains("credentials not found") =>
        {
            return Ok(RegistryAuth::Anonymous);
        }
        Err(error) => return Err(format!("{}: {}", path.display(), error.to_string().trim())),
    };
    secrets::add(&password);
    Ok(RegistryAuth::Basic(user, password))
}

fn config_json(plugin: &Plugin) -> Result<String, DownloadError> {
    let Ok(DecodedWasm::Component(resolve, world)) = wit_component::decode(plugin.wasm()) else {
        return Err(registry_error("its imports and exports cannot be read".to_owned()));
    };
    let world = &resolve.worlds[world];
    let imports: Vec<String> = world.imports.keys().map(|key| resolve.name_world_key(key)).collect();
    let exports: Vec<String> = world.exports.keys().map(|key| resolve.name_world_key(key)).collect();
    let config = json!({
        "created": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [format!("sha256:{}", plugin.sha256())],
        "component": { "imports": imports, "exports": exports },
    });
    Ok(config.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_may_get_plain_http() {
        for registry in ["localhost", "localhost:5000", "127.0.0.2:5000", "[::1]:5000"] {
            assert!(loopback_url(registry).is_some(), "{registry}");
        }
        for registry in ["registry.test", "localhost.test", "127.0.0.1.test:5000", "192.0.2.1:5000"] {
            assert_eq!(loopback_url(registry), None, "{registry}");
        }
    }

    #[test]
    fn a_reference_names_its_host() {
        let reference = parse_reference("oci://registry.test/team/short:1.0").unwrap();
        assert_eq!((reference.registry(), reference.repository()), ("registry.test", "team/short"));
        for wrong in
            ["oci://team/short:1", "oci://short", "oci://registry.test/Short:1", "registry.test/short:1"]
        {
            assert!(parse_reference(wrong).is_err(), "{wrong}");
        }
    }
}
