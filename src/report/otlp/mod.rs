//! OpenTelemetry traces over OTLP/HTTP: one for each run, with a span for each step.

mod protobuf;
mod spans;

use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::Url;
use reqwest::header::CONTENT_TYPE;
use serde_json::json;

use super::transcript::Transcript;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::secrets;
use crate::base::web;

/// The standard's 10 s would stall every run that has a dead collector.
const USUAL_TIMEOUT: Duration = Duration::from_secs(2);
const SPANS_A_REQUEST: usize = 2000;

pub struct OtlpExporter {
    url: Url,
    headers: Vec<(String, String)>,
    timeout: Duration,
    is_protobuf: bool,
    resource: Vec<(String, String)>,
    parent: Option<String>,
}

impl OtlpExporter {
    /// The one that the standard variables name, if any. The error says why it cannot be used.
    pub fn from_environment(environment: &Environment) -> Result<Option<Self>, Diagnostic> {
        Self::named_by(environment).map_err(not_sent)
    }

    pub async fn export(&self, transcript: &Transcript) -> Result<(), Diagnostic> {
        self.send(transcript).await.map_err(not_sent)
    }

    fn named_by(environment: &Environment) -> Result<Option<Self>, String> {
        let get =
            |name: &str| environment.get(&format!("OTEL_{name}")).filter(|value| !value.trim().is_empty());
        let setting = |name: &str| {
            get(&format!("EXPORTER_OTLP_TRACES_{name}")).or_else(|| get(&format!("EXPORTER_OTLP_{name}")))
        };
        let of_all =
            || get("EXPORTER_OTLP_ENDPOINT").map(|base| format!("{}/v1/traces", base.trim_end_matches('/')));
        let is_off = get("SDK_DISABLED").is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
            || get("TRACES_EXPORTER").is_some_and(|name| name == "none");
        let Some(url) = get("EXPORTER_OTLP_TRACES_ENDPOINT").or_else(of_all).filter(|_| !is_off) else {
            return Ok(None);
        };
        let url = Url::parse(&url)
            .ok()
            .filter(|_| web::is_url(&url))
            .ok_or("the endpoint does not start with http:// or https://")?;
        let is_protobuf = match setting("PROTOCOL").as_deref() {
            None | Some("http/json") => false,
            Some("http/protobuf") => true,
            Some(other) => {
                return Err(format!(
                    "the protocol is `{other}`, and Ocarina speaks http/json and http/protobuf"
                ));
            }
        };
        let headers = pairs(&setting("HEADERS").unwrap_or_default());
        headers.iter().for_each(|(name, value)| secrets::add_header(name, value));
        let mut resource = pairs(&get("RESOURCE_ATTRIBUTES").unwrap_or_default());
        let named = resource.extract_if(.., |(key, _)| key == "service.name").last().map(|(_, name)| name);
        resource.push((
            "service.name".to_owned(),
            get("SERVICE_NAME").or(named).unwrap_or_else(|| "ocarina".to_owned()),
        ));
        let timeout = setting("TIMEOUT")
            .and_then(|millis| millis.parse().ok())
            .map_or(USUAL_TIMEOUT, Duration::from_millis);
        Ok(Some(Self {
            url,
            headers,
            timeout,
            is_protobuf,
            resource,
            parent: environment.get("TRACEPARENT"),
        }))
    }

    /// It gives up at the first request that fails.
    async fn send(&self, transcript: &Transcript) -> Result<(), String> {
        let failed = |cause: String| format!("{}: {cause}", web::address(&self.url));
        let client = web::client_for(&self.url)
            .redirect(reqwest::redirect::Policy::none())
            .timeout(self.timeout)
            .build();
        let client = client.map_err(|error| failed(web::root_cause(&error)))?;
        let resource: Vec<_> =
            self.resource.iter().map(|(key, value)| spans::attribute(key, value)).collect();
        let mut spans =
            transcript.runs.iter().flat_map(|run| spans::of(run, self.parent.as_deref())).peekable();
        while spans.peek().is_some() {
            let scope = json!({ "name": "ocarina", "version": env!("CARGO_PKG_VERSION") });
            let batch: Vec<_> = spans.by_ref().take(SPANS_A_REQUEST).collect();
            let export = json!({ "resourceSpans": [{ "resource": { "attributes": resource }, "scopeSpans": [{ "scope": scope, "spans": batch }] }] });
            let request = self
                .headers
                .iter()
                .fold(client.post(self.url.clone()), |request, (name, value)| request.header(name, value));
            let request = match self.is_protobuf {
                true => {
                    request.header(CONTENT_TYPE, "application/x-protobuf").body(protobuf::encode("", &export))
                }
                false => request.json(&export),
            };
            let status = request.send().await.map_err(|error| failed(web::root_cause(&error)))?.status();
            if !status.is_success() {
                return Err(failed(format!("it answered HTTP {status}")));
            }
        }
        Ok(())
    }
}

fn not_sent(cause: String) -> Diagnostic {
    Diagnostic::warning(Code::TracesNotSent, format!("no traces were sent: {cause}"))
}

/// From `a=1,b=2`.
fn pairs(text: &str) -> Vec<(String, String)> {
    let pairs = text.split(',').filter_map(|pair| pair.split_once('='));
    pairs
        .map(|(key, value)| {
            (key.trim().to_owned(), percent_decode_str(value.trim()).decode_utf8_lossy().into_owned())
        })
        .collect()
}
