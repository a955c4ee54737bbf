//! Which addresses a server may send Ocarina to, when it names its authorization server.

use std::net::{IpAddr, SocketAddr};

use reqwest::Url;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use crate::base::web;

/// A server elsewhere must not reach the services of this machine, or a cloud's metadata, through Ocarina.
/// Private addresses are allowed, because a company's own sign-in commonly has one.
#[derive(Clone)]
pub struct AddressPolicy {
    /// The hosts that the user has chosen: the server's own, and those of the proxies.
    trusted_hosts: Vec<String>,
    allows_loopback: bool,
}

impl AddressPolicy {
    pub fn for_server(server: &Url) -> Self {
        let host = server.host_str().unwrap_or_default();
        let mut trusted_hosts = vec![host.to_owned()];
        trusted_hosts
            .extend(["http://host.invalid", "https://host.invalid"].into_iter().filter_map(proxy_host));
        let is_localhost = host == "localhost" || host.ends_with(".localhost");
        Self { trusted_hosts, allows_loopback: is_localhost || ip_of(host).is_some_and(is_this_machine) }
    }

    /// A host that has a name is checked later, when the name is resolved.
    pub fn allows_url(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default();
        let is_server = host == self.trusted_hosts[0];
        let is_allowed = is_server || ip_of(host).is_none_or(|ip| self.allows_ip(ip));
        is_allowed && matches!(url.scheme(), "http" | "https")
    }

    fn allows_ip(&self, ip: IpAddr) -> bool {
        let is_link_local = match ip.to_canonical() {
            IpAddr::V4(ip) => ip.is_link_local(),
            IpAddr::V6(ip) => ip.is_unicast_link_local(),
        };
        !is_link_local && (self.allows_loopback || !is_this_machine(ip))
    }
}

impl Resolve for AddressPolicy {
    fn resolve(&self, name: Name) -> Resolving {
        let policy = self.clone();
        Box::pin(async move {
            let host = name.as_str();
            let mut addresses: Vec<SocketAddr> = tokio::net::lookup_host((host, 0)).await?.collect();
            if !policy.trusted_hosts.iter().any(|trusted| trusted == host) {
                addresses.retain(|address| policy.allows_ip(address.ip()));
            }
            if addresses.is_empty() {
                return Err(format!("{host} is a local address, which this server may not name").into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

fn proxy_host(url: &str) -> Option<String> {
    let proxy = web::proxy_for(&Url::parse(url).ok()?)?;
    Url::parse(&proxy).ok()?.host_str().map(str::to_owned)
}

fn ip_of(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_this_machine(ip: IpAddr) -> bool {
    let ip = ip.to_canonical();
    ip.is_loopback() || ip.is_unspecified()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(server: &str, url: &str) -> bool {
        AddressPolicy::for_server(&server.parse().unwrap()).allows_url(&url.parse().unwrap())
    }

    #[test]
    fn only_a_server_on_loopback_may_name_loopback() {
        for url in [
            "http://127.0.0.2:1/",
            "http://[::1]/",
            "http://[::ffff:127.0.0.1]/",
            "http://0.0.0.0/",
            "http://2130706433/",
        ] {
            assert!(!allows("https://mcp.example/", url), "{url}");
            assert!(allows("http://localhost:3000/", url), "{url}");
        }
    }

    #[test]
    fn private_addresses_are_allowed_and_link_local_ones_are_not() {
        assert!(allows("https://mcp.example/", "https://10.0.0.1/"));
        assert!(!allows("http://127.0.0.1/", "http://169.254.0.1/"));
        assert!(!allows("http://127.0.0.1/", "http://[fe80::1]/"));
        assert!(!allows("http://127.0.0.1/", "file:///token"));
    }

    #[tokio::test]
    async fn a_name_is_judged_by_its_addresses() {
        let resolve = |server: &str| {
            AddressPolicy::for_server(&server.parse().unwrap()).resolve("localhost".parse().unwrap())
        };
        assert!(resolve("http://127.0.0.1/").await.is_ok());
        let error = resolve("https://mcp.example/").await.err().unwrap();
        assert_eq!(error.to_string(), "localhost is a local address, which this server may not name");
    }
}
