//! Stack frames, and which of them are the application's own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const JDK: [&str; 6] = ["java.", "javax.", "jdk.", "sun.", "com.sun.", "jakarta."];

/// Parts of package names that relocation leaves in place.
const LIBRARIES: &[&str] = &[
    "org.apache.",
    "org.springframework.",
    "org.hibernate.",
    "org.mybatis.",
    "org.jooq.",
    "org.jdbi.",
    "org.eclipse.jetty.",
    "org.postgresql.",
    "org.mariadb.",
    "org.h2.",
    "org.redisson.",
    "com.mysql.",
    "com.microsoft.sqlserver.",
    "com.mongodb.",
    "com.mchange.",
    "com.google.common.",
    "oracle.jdbc.",
    "oracle.net.",
    "alibaba.druid.",
    "alibaba.dubbo.",
    "commons.pool",
    ".pool2.",
    "zaxxer.hikari.",
    "redis.clients.",
    "io.lettuce.",
    "io.netty.",
    "io.undertow.",
    "io.micrometer.",
    "reactor.core.",
    "taoensso.",
    "clojure.",
    "kotlin.",
    "kotlinx.",
    "scala.",
];

/// One call on a thread's stack.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    /// With dots.
    pub class: String,
    /// `?` where the dump does not say.
    pub method: String,
    /// The source file.
    pub file: Option<String>,
    /// The line in it.
    pub line: Option<u32>,
}

/// Whether a class is named `suffix`, or its name ends with that after a dot.
pub fn has_suffix(class: &str, suffix: &str) -> bool {
    class.strip_suffix(suffix).is_some_and(|package| package.is_empty() || package.ends_with('.'))
}

pub fn is_jdk_class(class: &str) -> bool {
    JDK.iter().any(|prefix| class.starts_with(prefix))
}

pub fn is_lambda_class(class: &str) -> bool {
    class.contains("$$Lambda")
}

/// The JDK's, or a known library's.
pub fn is_library_class(class: &str) -> bool {
    is_jdk_class(class) || LIBRARIES.iter().any(|package| class.contains(package))
}

impl Frame {
    /// Code that the user wrote, as far as its name tells.
    pub fn is_own(&self) -> bool {
        !self.is_generated() && !is_library_class(&self.class)
    }

    /// A lambda's bridge or a proxy, which has no source to look at.
    pub fn is_generated(&self) -> bool {
        self.class.contains("$$") || self.class.contains("$Proxy")
    }

    /// Whether this is `Class.method`, where the class may be `*` or lack the start of its package.
    pub fn is(&self, pattern: &str) -> bool {
        let Some(class) = pattern.strip_suffix(self.method.as_str()).and_then(|rest| rest.strip_suffix('.')) else {
            return false;
        };
        class == "*" || has_suffix(&self.class, class)
    }

    pub fn is_any(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| self.is(pattern))
    }
}

/// Reads `at loader/module@1/a.B.method(module@1/B.java:12)`, as Java prints a frame in its various ways.
pub fn parse_frame(line: &str) -> Option<Frame> {
    let line = line.trim();
    let (call, place) = line.strip_prefix("at ").unwrap_or(line).split_once('(')?;
    let place = place.split_once(')')?.0;
    let (class, method) = call.rsplit_once('.').filter(|_| !call.contains(' '))?;
    // A hidden class's own name has a slash before its number.
    let class = class.rsplit('/').find(|part| !part.starts_with(|first: char| first.is_ascii_digit()))?;
    let (file, line) = place
        .rsplit('/')
        .next()?
        .split_once(':')
        .map_or((None, None), |(file, line)| (Some(file.into()), line.parse().ok()));
    Some(Frame { class: class.into(), method: method.into(), file, line })
}
