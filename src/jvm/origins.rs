//! Where classes were loaded from, and what proxies and reflection stand for.

use super::Jvm;
use crate::heap::{Class, Object, ObjectId};
use crate::knowledge::CLASSES;

impl<'h> Jvm<'h> {
    /// The path of the jar or the folder that a protection domain's classes came from. It is not
    /// safe to print.
    pub fn location_of(&self, domain: ObjectId) -> Option<String> {
        let url = self.heap.object(domain)?.get("codesource.location").ok()?;
        let is_of_the_jdk = url.text("protocol")? == "jrt";
        url.text("path").filter(|_| !is_of_the_jdk)
    }

    /// The main class or the jar that the JVM was started with.
    pub fn main_program(&self) -> Option<String> {
        let properties = self.static_object("java.lang.System", "props")?;
        let entries = properties.get("map").unwrap_or(properties).pairs().ok()?;
        let (_, command) = entries
            .into_iter()
            .find(|(key, _)| key.as_text().as_deref() == Some("sun.java.command"))?;
        Some(command.as_text()?.split(' ').next()?.to_owned())
    }

    /// The interfaces of a proxy class: those that Spring has listed for it, and then those that
    /// declare its methods.
    pub fn interfaces_of(&self, proxy: &Class<'h>) -> Vec<&'h str> {
        let instance = self.heap.last_instances(&[&proxy.name], 1).pop();
        let listed = instance.and_then(|it| {
            it.get("h.advised.interfaces")
                .ok()?
                .element_ids(usize::MAX)
                .ok()
        });
        let methods = proxy
            .statics
            .iter()
            .filter_map(|(_, value)| self.heap.object(value.reference()?));
        let declaring = methods.filter_map(|method| method.id_of("clazz").ok()?);
        let classes = listed
            .into_iter()
            .flatten()
            .chain(declaring)
            .filter_map(|id| self.heap.classes.get(id));
        let says_nothing = |name: &str| {
            CLASSES
                .common_interfaces
                .iter()
                .any(|start| name.starts_with(start))
        };
        classes
            .map(|class| class.name.as_str())
            .filter(|name| !says_nothing(name))
            .collect()
    }
}

impl<'h> Object<'h> {
    /// The class and the name of a `java.lang.reflect.Method`.
    pub fn as_method(self) -> Option<(&'h str, String)> {
        Some((
            &self.heap.classes.get(self.id_of("clazz").ok()??)?.name,
            self.text("name")?,
        ))
    }
}
