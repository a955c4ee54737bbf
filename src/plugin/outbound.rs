//! wasi:http, to the granted hosts only.

use http_body_util::BodyExt;
use reqwest::redirect::Policy;
use reqwest::{Body, Client, Url};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use crate::base::web;

type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;
type Exchange = Box<dyn Future<Output = Result<(http::Response<WasiBody>, Completion), Error>> + Send>;

pub struct Outbound {
    /// One without a port stands for every port.
    hosts: Vec<String>,
    client: Option<Client>,
    /// The first host that was refused since this was last taken.
    pub denied: Option<String>,
}

impl Outbound {
    pub fn to(hosts: Vec<String>) -> Self {
        Self { hosts, client: None, denied: None }
    }

    /// The URL that is checked is the very one that is fetched, so no two parsers can disagree.
    fn permit(&mut self, uri: &http::Uri) -> Result<(Client, Url), Error> {
        let url = Url::parse(&uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        let host = url.host_str().unwrap_or_default();
        let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
        if !self.hosts.iter().any(|granted| granted == host || *granted == with_port) {
            self.denied.get_or_insert(if url.port().is_some() { with_port } else { host.to_owned() });
            return Err(Error::HttpRequestDenied);
        }
        let client = match &self.client {
            Some(client) => client,
            // A redirect goes back to the plugin, and following it is a new request to be permitted.
            None => self.client.insert(web::client().redirect(Policy::none()).build().map_err(failure)?),
        };
        Ok((client.clone(), url))
    }
}

impl WasiHttpHooks for Outbound {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Completion,
    ) -> Exchange {
        let permitted = self.permit(request.uri());
        Box::new(async move {
            let ((client, url), (head, body)) = (permitted?, request.into_parts());
            let mut request = client.request(head.method.clone(), url).headers(head.headers);
            if !matches!(head.method, http::Method::GET | http::Method::HEAD) {
                request = request.body(Body::wrap_stream(body.into_data_stream()));
            }
            let patience =
                options.and_then(|options| options.first_byte_timeout).unwrap_or(std::time::Duration::MAX);
            let response = tokio::time::timeout(patience, request.send())
                .await
                .map_err(|_| Error::HttpResponseTimeout)?;
            let response = http::Response::from(response.map_err(failure)?)
                .map(|body| body.map_err(failure).boxed_unsync());
            Ok((response, Box::new(std::future::ready(Ok(()))) as Completion))
        })
    }

    fn set_host_header(&mut self) -> bool {
        false
    }
}

fn failure(error: reqwest::Error) -> Error {
    Error::InternalError(Some(web::root_cause(&error.without_url())))
}
