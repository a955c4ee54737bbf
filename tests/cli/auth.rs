//! Credentials. The browser flow is tested on a real server and by the conformance suite.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::project::Project;

fn with_auth(address: &str, auth: &str) -> String {
    format!("server: {{url: '{address}/protected', auth: {auth}}}\nrondo: [{{tool: count, loop: [1, 2, 3]}}]")
}

/// The `Authorization` headers that the server got, in order and without immediate repeats.
pub fn tokens_sent(project: &Project) -> Vec<String> {
    let header =
        |message: &serde_json::Value| message["headers"]["authorization"].as_str().map(str::to_owned);
    let mut tokens: Vec<String> = project.received().iter().filter_map(header).collect();
    tokens.dedup();
    tokens
}

pub fn store_login(project: &Project, url: &str, login: &str) {
    project.write(&format!("home/.local/share/ocarina/tokens/{:x}.json", Sha256::digest(url)), login);
}

#[test]
fn client_credentials_get_a_token_and_another_when_it_is_refused() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    project.passes(&with_auth(
        &address,
        "{client_id: ci, client_secret: '{{env.OCARINA_UNSET:-right}}', scopes: [a, b]}",
    ));
    assert_eq!(tokens_sent(&project), ["Bearer t0", "Bearer t2"]);
    assert!(
        project
            .received()
            .iter()
            .any(|message| message["form"].as_str().is_some_and(|form| form.contains("scope=a+b")))
    );
    project
        .play(&with_auth(&address, "{client_id: ci, client_secret: wrong}"))
        .exits(3)
        .says(&["`auth`", "invalid_client"]);
}

/// The number of requests that a server's token endpoint got, which are those with credentials in them.
fn token_request_count(project: &Project) -> usize {
    let is_token_request = |form: &str| form.contains("grant_type=");
    project.received().iter().filter(|message| message["form"].as_str().is_some_and(is_token_request)).count()
}

#[test]
fn a_renewed_token_comes_from_the_same_authorization_server() {
    for quirks in [&[][..], &["no-oauth-metadata"]] {
        let issuer = Project::new();
        let (_issuer, issuer_origin) = issuer.http_server(&["short-tokens"]);
        let project = Project::new().env("AUTHORIZATION_SERVER", &issuer_origin);
        let (_server, address) = project.http_server(quirks);
        let server = format!("{{url: '{address}/delegated', auth: {{client_id: ci, client_secret: right}}}}");
        project.passes(&format!("server: {server}\nrondo: [tool: count]"));
        assert!(token_request_count(&issuer) >= 2, "the token was not renewed");
        assert_eq!(token_request_count(&project), 0);
    }
}

#[test]
fn a_login_is_refreshed_only_by_its_own_authorization_server() {
    for quirks in [&[][..], &["no-oauth-metadata"]] {
        let issuer = Project::new();
        let (issuer_server, issuer_origin) = issuer.http_server(&[]);
        let project = Project::new().env("AUTHORIZATION_SERVER", &issuer_origin);
        let (_server, address) = project.http_server(quirks);
        let url = format!("{address}/delegated");
        let expired = json!({
            "version": 1, "server": "", "issuer": issuer_origin, "client_id": "ci", "client_secret": "right",
            "access_token": "stale", "refresh_token": "refresh-me", "expires_at": 1, "scopes": [],
        });
        store_login(&project, &url, &expired.to_string());
        project.run(&["hum", &url, "--", "count"]).exits(0);
        assert_eq!((token_request_count(&issuer), token_request_count(&project)), (1, 0));

        drop(issuer_server);
        store_login(&project, &url, &expired.to_string());
        project.run(&["hum", &url, "--", "count"]).exits(3).says(&["ocarina login"]);
        assert_eq!(token_request_count(&project), 0);
    }
}

#[test]
fn a_401_says_what_to_do() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    project
        .run(&["hum", &format!("{address}/protected?key=hush"), "--", "count"])
        .exits(3)
        .says(&[&format!("`ocarina login {address}/protected`")]);
    project
        .play(&format!(
            "server: {{url: '{address}/protected', headers: {{Authorization: old}}}}\nrondo: [tool: count]"
        ))
        .exits(3)
        .says(&["refuses the Authorization header"]);
}

#[test]
fn a_stored_login_goes_to_its_own_server_and_is_renewed() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    let login = json!({
        "version": 1, "server": "", "issuer": address, "client_id": "ci", "client_secret": "right",
        "access_token": "stale", "refresh_token": "r", "expires_at": 1, "scopes": [],
    });
    store_login(&project, &format!("{address}/protected"), &login.to_string());
    project.run(&["hum", &format!("{address}/json"), "--", "mirror"]).exits(0);
    assert_eq!(tokens_sent(&project), [""; 0]);
    project.run(&["hum", &format!("{address}/protected"), "--", "mirror"]).exits(0);
    assert_eq!(tokens_sent(&project), ["Basic Y2k6cmlnaHQ=", "Bearer t1"]);

    store_login(&project, &format!("{address}/protected"), "{");
    project
        .run(&["hum", &format!("{address}/protected"), "--", "count"])
        .exits(3)
        .says(&["cannot read the login", "ocarina login"]);
    project.run(&["logout", &format!("{address}/protected/")]).exits(0).says(&["Logged out"]);
    project.run(&["logout", &format!("{address}/protected")]).exits(0).says(&["no login"]);
}

#[test]
fn login_fails_with_the_cause() {
    let project = Project::new();
    let (_server, address) = project.http_server(&[]);
    project.run(&["login", "faulty"]).exits(2).says(&["`faulty` is a command"]);
    project.run(&["login", &format!("{address}/absent")]).exits(3).says(&["HTTP 404"]);
    project.run(&["login", "--no-browser", &format!("{address}/protected")]).exits(1).says(&["--client-id"]);
}

#[test]
fn errors_in_auth_are_found_before_the_run() {
    for (server, message) in [
        ("{url: 'http://127.0.0.1/', auth: {client_id: a}}", "needs `client_id` and `client_secret`"),
        ("{command: a, auth: {client_id: a, client_secret: b}}", "go with `url`"),
        (
            "{url: 'http://127.0.0.1/', auth: {client_id: a, client_secret: b}, headers: {authorization: c}}",
            "give one of them",
        ),
    ] {
        Project::new().refuses(&format!("server: {server}\nrondo: [tool: a]"), &[message]);
    }
}
