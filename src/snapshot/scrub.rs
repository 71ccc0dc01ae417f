//! Names are chosen by the application, and some frameworks put a URL into them.

use std::sync::LazyLock;

use regex_lite::Regex;

static SECRET_PARTS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [(r"://\S*@", "://…@"), (r"\?\S*=\S*", "?…"), (r"(?i)(password|pwd|secret|token)=\S*", "$1=…")]
        .map(|(pattern, replacement)| (Regex::new(pattern).expect("a valid pattern"), replacement))
});

/// A thread's or a pool's name, without a URL's user-info and parameters.
pub fn scrub(name: &str) -> String {
    if !name.contains(['@', '=']) {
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
        assert_eq!(scrub("qtp12-acceptor-0@3f2a"), "qtp12-acceptor-0@3f2a");
    }
}
