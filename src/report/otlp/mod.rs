//! Sends OpenTelemetry traces over OTLP/HTTP: one trace for each run, with a span for each step.
//!
//! Start at [`OtlpExporter`], which reads the standard `OTEL_*` variables and makes the requests.
//! `spans` turns a run into spans, and `messages` defines how they are encoded.

mod messages;
mod spans;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use prost::Message;
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, Url};

use self::messages::{ExportTraceServiceRequest, OtlpAttribute, OtlpResource};
use self::spans::{TraceParent, spans_of_run};
use super::transcript::Transcript;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::environment::Environment;
use crate::base::{secrets, web};

/// The standard's default of 10 s would stall every run whose collector is down.
const DEFAULT_EXPORT_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_SPANS_PER_REQUEST: usize = 2000;

/// A client for one collector. Its errors are warnings, because a run does not fail for lack of traces.
pub struct OtlpExporter {
    url: Url,
    headers: Vec<(String, String)>,
    timeout: Option<Duration>,
    encoding: OtlpEncoding,
    resource: OtlpResource,
    /// From `TRACEPARENT`, which a CI system may set so that the runs appear under its job.
    parent: Option<TraceParent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum OtlpEncoding {
    Json,
    Protobuf,
}

impl OtlpExporter {
    /// The exporter that the `OTEL_*` variables describe, or `None` if they ask for no traces.
    pub fn from_environment(environment: &Environment) -> Result<Option<Self>, Diagnostic> {
        Self::from_variables(&OtelVariables(&|name| environment.get(name)))
    }

    fn from_variables(variables: &OtelVariables) -> Result<Option<Self>, Diagnostic> {
        let Some(endpoint) = variables.endpoint() else { return Ok(None) };
        let url = match Url::parse(&endpoint) {
            Ok(url) if web::is_url(&endpoint) => url,
            _ => return Err(not_sent("the endpoint does not start with http:// or https://")),
        };
        let encoding = variables.encoding()?;
        let headers = parse_pairs(&variables.exporter_setting("HEADERS").unwrap_or_default());
        for (name, value) in &headers {
            secrets::add_header(name, value);
        }
        Ok(Some(Self {
            url,
            headers,
            timeout: variables.timeout(),
            encoding,
            resource: variables.resource(),
            parent: variables.get("TRACEPARENT").and_then(|text| TraceParent::parse(&text)),
        }))
    }

    /// Sends the spans of every run, and gives up at the first request that fails.
    pub async fn export(&self, transcript: &Transcript) -> Result<(), Diagnostic> {
        let mut builder = web::client_for(&self.url).redirect(Policy::none());
        if let Some(timeout) = self.timeout {
            builder = builder.timeout(timeout);
        }
        let client = builder.build().map_err(|error| self.request_failed(web::root_cause(&error)))?;
        let mut spans = transcript.runs.iter().flat_map(|run| spans_of_run(run, self.parent.as_ref()));
        loop {
            let batch: Vec<_> = spans.by_ref().take(MAX_SPANS_PER_REQUEST).collect();
            if batch.is_empty() {
                return Ok(());
            }
            self.send(&client, &ExportTraceServiceRequest::new(self.resource.clone(), batch)).await?;
        }
    }

    async fn send(&self, client: &Client, body: &ExportTraceServiceRequest) -> Result<(), Diagnostic> {
        let mut request = client.post(self.url.clone());
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let request = match self.encoding {
            OtlpEncoding::Json => request.json(body),
            OtlpEncoding::Protobuf => {
                request.header(CONTENT_TYPE, "application/x-protobuf").body(body.encode_to_vec())
            }
        };
        let response = request.send().await.map_err(|error| self.request_failed(web::root_cause(&error)))?;
        if !response.status().is_success() {
            return Err(self.request_failed(format!("it answered HTTP {}", response.status())));
        }
        Ok(())
    }

    fn request_failed(&self, cause: String) -> Diagnostic {
        not_sent(format!("{}: {cause}", web::address(&self.url)))
    }
}

fn not_sent(cause: impl Display) -> Diagnostic {
    Diagnostic::warning(Code::TracesNotSent, format!("no traces were sent: {cause}"))
}

/// OpenTelemetry's settings, read through a function that looks up an environment variable.
struct OtelVariables<'a>(&'a dyn Fn(&str) -> Option<String>);

impl OtelVariables<'_> {
    /// A blank variable counts as unset.
    fn get(&self, name: &str) -> Option<String> {
        (self.0)(name).filter(|value| !value.trim().is_empty())
    }

    /// The setting for traces if there is one, and otherwise the setting for all kinds of telemetry.
    fn exporter_setting(&self, name: &str) -> Option<String> {
        self.get(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
            .or_else(|| self.get(&format!("OTEL_EXPORTER_OTLP_{name}")))
    }

    /// The URL that traces go to. `None` if there is none, or if traces are turned off.
    fn endpoint(&self) -> Option<String> {
        let is_disabled = self.get("OTEL_SDK_DISABLED").is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
            || self
                .get("OTEL_TRACES_EXPORTER")
                .is_some_and(|names| !names.split(',').any(|name| name.trim().eq_ignore_ascii_case("otlp")));
        if is_disabled {
            return None;
        }
        if let Some(url) = self.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
            return Some(url);
        }
        let base_url = self.get("OTEL_EXPORTER_OTLP_ENDPOINT")?;
        Some(format!("{}/v1/traces", base_url.trim_end_matches('/')))
    }

    fn encoding(&self) -> Result<OtlpEncoding, Diagnostic> {
        match self.exporter_setting("PROTOCOL").map(|name| name.trim().to_lowercase()).as_deref() {
            None | Some("http/json") => Ok(OtlpEncoding::Json),
            Some("http/protobuf") => Ok(OtlpEncoding::Protobuf),
            Some(other) => Err(not_sent(format!(
                "the protocol is `{other}`, and Ocarina speaks http/json and http/protobuf"
            ))),
        }
    }

    /// A timeout of 0 means none.
    fn timeout(&self) -> Option<Duration> {
        let millis = self.exporter_setting("TIMEOUT").and_then(|millis| millis.trim().parse().ok());
        Some(millis.map_or(DEFAULT_EXPORT_TIMEOUT, Duration::from_millis))
            .filter(|timeout| !timeout.is_zero())
    }

    fn resource(&self) -> OtlpResource {
        let mut attributes = Vec::new();
        let mut service_name = "ocarina".to_owned();
        for (key, value) in parse_pairs(&self.get("OTEL_RESOURCE_ATTRIBUTES").unwrap_or_default()) {
            if key == "service.name" {
                service_name = value;
            } else {
                attributes.push(OtlpAttribute::string(&key, &value));
            }
        }
        let service_name = self.get("OTEL_SERVICE_NAME").unwrap_or(service_name);
        attributes.push(OtlpAttribute::string("service.name", &service_name));
        OtlpResource { attributes }
    }
}

/// Parses `a=1,b=2`, where the values may be percent-encoded.
fn parse_pairs(text: &str) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for (key, value) in text.split(',').filter_map(|pair| pair.split_once('=')) {
        let value = percent_decode_str(value.trim()).decode_utf8_lossy();
        pairs.push((key.trim().to_owned(), value.into_owned()));
    }
    pairs
}
