//! The endpoint in a JDBC URL, and nothing else of it: the user-info part and the parameters can
//! hold passwords.

use super::PoolFacts;
use crate::model::{Purpose, Text};

const DEFAULT_PORTS: [(&str, i64); 6] = [
    ("postgresql", 5432),
    ("mysql", 3306),
    ("mariadb", 3306),
    ("sqlserver", 1433),
    ("oracle", 1521),
    ("h2", 9092),
];

/// Marks a pool as one of JDBC connections to `url`.
pub fn describe(facts: &mut PoolFacts, url: Option<String>) {
    facts.pool.purpose = Purpose::Database;
    facts.pool.endpoint = url.as_deref().and_then(endpoint);
}

/// `None` where the URL can be read in two ways. A member's socket then tells the endpoint.
fn endpoint(url: &str) -> Option<Text> {
    let (scheme, rest) = match url.strip_prefix("jdbc:oracle:") {
        Some(rest) => ("oracle", rest.split_once('@')?.1.trim_start_matches('/')),
        None => url
            .split_once("://")
            .filter(|(scheme, _)| !scheme.contains([';', '?', '=']))?,
    };
    let (authority, tail) = rest.split_at(rest.find(['/', '?', ';']).unwrap_or(rest.len()));
    if tail.contains('@') {
        return None;
    }
    let first_host = authority.rsplit('@').next()?.split(',').next()?;
    let host_end = first_host.find(']').map_or_else(
        || first_host.find(':').unwrap_or(first_host.len()),
        |bracket| bracket + 1,
    );
    let (host, port) = first_host.split_at(host_end);
    let port = match port.split(':').nth(1) {
        Some(port) => port.parse().ok()?,
        None => {
            DEFAULT_PORTS
                .iter()
                .find(|(name, _)| scheme.contains(name))?
                .1
        }
    };
    Text::endpoint(host, port)
}

#[cfg(test)]
mod tests {
    use super::endpoint;

    #[test]
    fn only_the_host_and_port_are_kept() {
        for (url, expected) in [
            (
                "jdbc:postgresql://db:6432/shop?password=secret",
                Some("db:6432"),
            ),
            ("jdbc:postgresql://db/shop", Some("db:5432")),
            ("jdbc:postgresql://[::1]:5433/shop", Some("[::1]:5433")),
            (
                "jdbc:mysql://root:se@cret@one:3307,two:3308/shop",
                Some("one:3307"),
            ),
            (
                "jdbc:sqlserver://db:1434;user=sa;password=secret",
                Some("db:1434"),
            ),
            (
                "jdbc:oracle:thin:scott/secret@db:1522:shop",
                Some("db:1522"),
            ),
            ("jdbc:oracle:thin:@//db/shop", Some("db:1521")),
            ("jdbc:h2:mem:shop;PASSWORD=a://secret:1", None),
            ("jdbc:mysql://root:1234/secret@db:3306/shop", None),
            ("jdbc:mysql://(host=db,password=secret)/shop", None),
        ] {
            assert_eq!(endpoint(url).as_deref(), expected, "{url}");
        }
    }
}
