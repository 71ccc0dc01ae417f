//! Names are chosen by the application, and some frameworks put a URL into them.

use std::sync::LazyLock;

use regex_lite::Regex;

static SECRET_PARTS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    [
        (r"://\S*@", "://…@"),
        (r"(?i)(jdbc:\w+:\w+:)[^/]\S*@", "$1…@"),
        (r"\?\S*=\S*", "?…"),
        (r#"(?i)(passw(?:or)?d|pwd|secret|token|credentials?|api_?key)["']?\s*[=:].*"#, "$1=…"),
    ]
    .map(|(pattern, replacement)| (Regex::new(pattern).expect("a valid pattern"), replacement))
});

/// A thread's or a pool's name, without a URL's user-info and parameters, or what follows `password` and its like.
pub fn scrub(name: &str) -> String {
    // Nearly every name with a colon has just an address in it.
    let has_only_ports = name
        .split(':')
        .skip(1)
        .all(|after| after.starts_with(|first: char| first.is_ascii_digit()) && after.contains('-'));
    if !name.contains(['@', '=']) && has_only_ports {
        return name.to_owned();
    }
    SECRET_PARTS
        .iter()
        .fold(name.to_owned(), |name, (pattern, replacement)| pattern.replace_all(&name, *replacement).into_owned())
}

#[cfg(test)]
mod tests {
    use super::scrub;

    #[test]
    fn credentials_and_parameters_go_and_plain_names_stay() {
        assert_eq!(scrub("reader redis://user:p@ss@cache:6379/0"), "reader redis://…@cache:6379/0");
        assert_eq!(scrub("exec-1 GET /pay?card=4111&x=1 done"), "exec-1 GET /pay?… done");
        assert_eq!(scrub("jdbc:h2:mem:x;PASSWORD=abc"), "jdbc:h2:mem:x;PASSWORD=…");
        assert_eq!(scrub("jdbc:oracle:thin:scott/tiger@db"), "jdbc:oracle:thin:…@db");
        assert_eq!(scrub(r#"job {"password": "a b"}"#), r#"job {"password=…"#);
        assert_eq!(scrub("Handler-10.0.0.1:20880-thread-7"), "Handler-10.0.0.1:20880-thread-7");
        assert_eq!(scrub("qtp12-acceptor-0@3f2a"), "qtp12-acceptor-0@3f2a");
    }
}
