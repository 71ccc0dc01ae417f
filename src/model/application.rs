//! What a dump says of the program as a whole. Only reports use it.

use super::Text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Application {
    /// The packages of its own code, without a last dot. None where the dump does not tell.
    pub packages: Vec<Text>,
    /// The user has named them, so they count even if they look like a library's.
    pub packages_are_given: bool,
    /// The JDK's proxy classes that are on a stack.
    pub proxies: Vec<Proxy>,
    /// The version of Spring Boot, if it is there.
    pub spring_boot: Option<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Proxy {
    pub class: Text,
    /// The interface that the application knows it by.
    pub interface: Text,
}
