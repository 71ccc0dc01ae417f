//! Sockets: the old `PlainSocketImpl`, and `NioSocketImpl` from JDK 13 (JEP 353) on.
//! TLS runs on either.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::{JavaThread, Jvm};
use crate::heap::{Object, ObjectId};
use crate::hprof::Type;
use crate::model::{Socket, Text};

/// A stream, a TLS socket, a plain socket and a SOCKS layer.
const WRAPPERS_OF_A_SOCKET: usize = 4;
/// The frames that can be between a socket call and the top of the stack, a virtual thread's
/// parking included.
const FRAMES_TO_SEARCH: u32 = 16;

/// The socket that a thread's innermost frames are working on.
pub fn socket_of_thread<'h>(jvm: &Jvm<'h>, thread: &JavaThread<'h>) -> Socket {
    if let Some(socket) = call_of_the_http_client(jvm, thread) {
        return socket;
    }
    let locals = thread
        .locals
        .iter()
        .filter(|local| local.depth.is_some_and(|depth| depth < FRAMES_TO_SEARCH));
    let sockets: Vec<Socket> = locals
        .filter_map(|local| socket_state(jvm.heap.object(local.object)?))
        .collect();
    // A bare channel has no time-out, and a wrapper further out may.
    let first = sockets.first().cloned().unwrap_or_default();
    let mut socket = sockets
        .into_iter()
        .find(|it| it.peer == first.peer && it.timeout_ms.is_some())
        .unwrap_or(first);
    // Where the socket's time-out cannot be read, the frames may show that it has none.
    let is_in = |method| {
        jvm.threads
            .frames(thread)
            .iter()
            .any(|frame| frame.is(method))
    };
    if is_in("NioSocketImpl.implRead")
        && is_in("NioSocketImpl.park")
        && !is_in("NioSocketImpl.timedRead")
    {
        socket.timeout_ms.get_or_insert(0);
    }
    socket
}

/// The JDK's `HttpClient` reads on a thread of its own, so the caller has only the request.
fn call_of_the_http_client<'h>(jvm: &Jvm<'h>, thread: &JavaThread<'h>) -> Option<Socket> {
    let locals = jvm
        .threads
        .locals_in(thread, &["HttpClientImpl.send", "HttpClientFacade.send"]);
    let request = locals
        .into_iter()
        .find(|local| local.is_a("java.net.http.HttpRequest"))?;
    let port = match request.int("uri.port").ok()? {
        ..0 if request.text("uri.scheme")? == "https" => 443,
        ..0 => 80,
        port => port,
    };
    let timeout_ms = if request.id_of("timeout") == Ok(None) {
        Ok(0)
    } else {
        request.millis("timeout")
    };
    Some(Socket {
        peer: Text::endpoint(&request.text("uri.host")?, port),
        timeout_ms: timeout_ms.ok().and_then(|ms| ms.try_into().ok()),
    })
}

/// The way from a pool's member through its driver's layers to its socket, never
/// through what is to be avoided.
pub fn way_to_socket<'h>(
    member: Object<'h>,
    avoid: impl Fn(ObjectId) -> bool,
) -> Option<Vec<Object<'h>>> {
    const LAYERS: usize = 5;
    member.heap.classes.named("java.net.Socket").next()?;
    member.nearest_avoiding(LAYERS, |object| object.is_a("java.net.Socket"), avoid)
}

/// The peer and the time-out of a socket, its implementation or one of its streams.
pub fn socket_state(mut object: Object<'_>) -> Option<Socket> {
    if object.is_a("oracle.net.nt.SocketChannelWrapper") {
        return channel_of_oracle(object);
    }
    if object.is_a("sun.nio.ch.SocketAdaptor") || object.is_a("sun.nio.ch.SocketChannelImpl") {
        return channel(object);
    }
    let layers = [
        "java.net.Socket",
        "java.net.DelegatingSocketImpl",
        "java.net.SocketInputStream",
        "java.net.SocketOutputStream",
    ];
    for _ in 0..WRAPPERS_OF_A_SOCKET {
        if object.is_a("sun.security.ssl.BaseSSLSocketImpl")
            && object.get("self").is_ok_and(|inner| inner != object)
        {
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
            .and_then(|(host, port)| Text::endpoint(&host, port)),
        timeout_ms: object.count("timeout").ok(),
    })
}

/// A channel, or the socket that stands for it. Only that socket has a time-out.
fn channel(object: Object<'_>) -> Option<Socket> {
    let channel = object.get("sc").unwrap_or(object);
    let peer = channel
        .get("remoteAddress")
        .ok()
        .and_then(Object::as_socket_address);
    Some(Socket {
        peer,
        timeout_ms: channel.count("socket.timeout").ok(),
    })
}

/// Oracle's driver reads from a channel, through wrappers of which one has the time-out.
fn channel_of_oracle(outermost: Object<'_>) -> Option<Socket> {
    let layers = || {
        std::iter::once(outermost).chain(
            outermost
                .chain("socketChannel", "socketChannel")
                .map_while(Result::ok),
        )
    };
    Some(Socket {
        peer: layers().find_map(|layer| layer.get("remoteAddress").ok()?.as_socket_address()),
        timeout_ms: layers().find_map(|layer| layer.count("soTimeout").ok()),
    })
}

/// An `InetAddress`, by the name that it was asked for or else by number.
fn host(address: Object<'_>) -> Option<String> {
    let holder = address.get("holder").unwrap_or(address);
    holder
        .text("originalHostName")
        .or_else(|| match address.get("holder6.ipaddress") {
            Ok(bytes) => Some(
                Ipv6Addr::from(<[u8; 16]>::try_from(bytes.data(Type::Byte)?).ok()?).to_string(),
            ),
            Err(_) => Some(Ipv4Addr::from(holder.int("address").ok()? as u32).to_string()),
        })
}

impl Object<'_> {
    /// An object with the fields `host` and `port`, as `host:port`.
    pub fn as_endpoint(self) -> Option<Text> {
        Text::endpoint(&self.text("host")?, self.int("port").ok()?)
    }

    /// An `InetSocketAddress` as `host:port`.
    pub fn as_socket_address(self) -> Option<Text> {
        let holder = self.get("holder").ok()?;
        Text::endpoint(
            &holder
                .text("hostname")
                .or_else(|| host(holder.get("addr").ok()?))?,
            holder.int("port").ok()?,
        )
    }
}
