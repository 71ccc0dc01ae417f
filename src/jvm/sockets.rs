//! Sockets: the old `PlainSocketImpl`, and `NioSocketImpl` from JDK 13 (JEP 353) on. TLS runs on either.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::{JavaThread, Jvm};
use crate::heap::Object;
use crate::hprof::Type;
use crate::snapshot::Socket;

/// The frames that can be between a socket call and the top of the stack, a virtual thread's parking included.
const FRAMES_TO_SEARCH: u32 = 16;

/// The socket that a thread's innermost frames are working on.
pub fn socket_of_thread<'h>(jvm: &Jvm<'h>, thread: &JavaThread<'h>) -> Option<Socket> {
    let locals = thread.locals.iter().filter(|local| local.depth.is_some_and(|depth| depth < FRAMES_TO_SEARCH));
    locals.filter_map(|local| jvm.heap.object(local.object)).find_map(socket_state)
}

/// The peer and the time-out of a socket, its implementation or one of its streams.
pub fn socket_state(mut object: Object<'_>) -> Option<Socket> {
    let layers = [
        "java.net.Socket",
        "java.net.DelegatingSocketImpl",
        "java.net.SocketInputStream",
        "java.net.SocketOutputStream",
    ];
    for _ in 0..4 {
        if object.is_a("sun.security.ssl.BaseSSLSocketImpl") && object.get("self").is_ok_and(|inner| inner != object) {
            object = object.get("self").ok()?;
        } else if layers.iter().any(|class| object.is_a(class)) {
            object = object.get("impl|delegate").ok()?;
        }
    }
    object.is_a("java.net.SocketImpl").then(|| Socket {
        peer: object
            .get("address")
            .ok()
            .and_then(host)
            .zip(object.int("port").ok())
            .and_then(|(host, port)| host_and_port(&host, port)),
        timeout_ms: object.count("timeout").ok(),
    })
}

/// `host:port`, or `None` if the host has characters that no host has and so may be something secret.
pub fn host_and_port(host: &str, port: i64) -> Option<String> {
    let plain = !host.is_empty()
        && host.len() <= 255
        && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c));
    let bare_ipv6 = host.contains(':') && !host.starts_with('[');
    (plain && (1..=65535).contains(&port))
        .then(|| if bare_ipv6 { format!("[{host}]:{port}") } else { format!("{host}:{port}") })
}

/// An `InetAddress`, by the name that it was asked for or else by number.
fn host(address: Object<'_>) -> Option<String> {
    let holder = address.get("holder").unwrap_or(address);
    holder.text("originalHostName").or_else(|| match address.get("holder6.ipaddress") {
        Ok(bytes) => Some(Ipv6Addr::from(<[u8; 16]>::try_from(bytes.data(Type::Byte)?).ok()?).to_string()),
        Err(_) => Some(Ipv4Addr::from(holder.int("address").ok()? as u32).to_string()),
    })
}

impl Object<'_> {
    /// An object with the fields `host` and `port`, as `host:port`.
    pub fn as_endpoint(self) -> Option<String> {
        host_and_port(&self.text("host")?, self.int("port").ok()?)
    }

    /// An `InetSocketAddress` as `host:port`.
    pub fn as_socket_address(self) -> Option<String> {
        let holder = self.get("holder").ok()?;
        host_and_port(&holder.text("hostname").or_else(|| host(holder.get("addr").ok()?))?, holder.int("port").ok()?)
    }
}
