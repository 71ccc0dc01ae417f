//! Which frames a report shows. No reasoning may depend on this.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{PACKAGES, may_be_application, starts_with_any};

static RELOCATED: LazyLock<AhoCorasick> = LazyLock::new(|| any_of(&PACKAGES.passed_over_anywhere));
static GENERATED: LazyLock<AhoCorasick> = LazyLock::new(|| any_of(&PACKAGES.generated));

fn any_of(parts: &[&str]) -> AhoCorasick {
    AhoCorasick::new(parts).expect("the parts are few")
}

/// What a report needs to know of a frame's class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shown {
    pub may_be_own: bool,
    /// A lambda's bridge or a proxy, which has no source to look at.
    pub is_generated: bool,
}

impl Shown {
    pub fn of(class: &str) -> Self {
        Self {
            may_be_own: may_be_own(class),
            is_generated: GENERATED.is_match(class),
        }
    }
}

/// No library that we know of has this class.
fn may_be_own(class: &str) -> bool {
    let is_a_librarys =
        || starts_with_any(class, &PACKAGES.passed_over) || RELOCATED.is_match(class);
    is_a_page(class) || (may_be_application(class) && !is_a_librarys())
}

/// The class that a server has compiled from a JSP.
pub fn is_a_page(class: &str) -> bool {
    class.starts_with(PACKAGES.pages)
}

/// The class that a framework has made this subclass of, in order to intercept its methods.
pub fn intercepted_by(class: &str) -> Option<&str> {
    PACKAGES
        .subclass_marks
        .iter()
        .find_map(|mark| Some(class.split_once(mark)?.0))
}
