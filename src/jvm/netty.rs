//! Netty's channels, which most asynchronous clients are built on.

use crate::heap::Object;
use crate::model::Text;

impl Object<'_> {
    /// The channel notes its peer once someone has asked. The JDK's channel under it always has it.
    pub fn peer_of_channel(self) -> Option<Text> {
        let paths = ["remoteAddress", "ch.remoteAddress", "remote"];
        paths.into_iter().find_map(|path| self.get(path).ok()?.as_socket_address())
    }

    /// The attributes are a sorted array from 4.1.53 on, and a hash table before.
    pub fn attribute_of_channel(self, name: &str) -> Option<Self> {
        let attributes = self.get("attributes").ok()?;
        let slots = attributes.get("array").unwrap_or(attributes).slots().flatten();
        let firsts = slots.filter_map(|id| self.heap.object(id));
        let mut all = firsts.flat_map(|first| std::iter::once(first).chain(first.chain("next", "next").flatten()));
        all.find(|attribute| attribute.text("key.name").as_deref() == Some(name))?.get("value").ok()
    }
}
