//! Choosing the value of `free_port`.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Mutex;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::sync::lock;

const MAX_REMEMBERED: usize = 1000;

/// A port is free until its server listens, so the system could offer it again in the meantime.
static RECENT_PORTS: Mutex<VecDeque<u16>> = Mutex::new(VecDeque::new());

pub fn free_port() -> Result<u16, Diagnostic> {
    let cannot_find =
        |error| Diagnostic::error(Code::InvalidServer, format!("cannot find a free port: {error}"));
    let mut recent = lock(&RECENT_PORTS);
    // The listeners stay open until the search ends, so that each try gives another port.
    let mut listeners = Vec::new();
    loop {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(cannot_find)?;
        let port = listener.local_addr().map_err(cannot_find)?.port();
        if !recent.contains(&port) {
            recent.truncate(MAX_REMEMBERED);
            recent.push_front(port);
            return Ok(port);
        }
        listeners.push(listener);
    }
}
