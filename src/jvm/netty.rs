//! Netty's channels, which most asynchronous clients are built on.

use super::{Jvm, Stamp};
use crate::heap::Object;
use crate::model::Text;

impl<'h> Object<'h> {
    /// The channel notes its peer once someone has asked. The JDK's channel under it always has it.
    pub fn peer_of_channel(self) -> Option<Text> {
        let paths = ["remoteAddress", "ch.remoteAddress", "remote"];
        paths
            .into_iter()
            .find_map(|path| self.get(path).ok()?.as_socket_address())
    }

    pub fn attribute_of_channel(self, name: &str) -> Option<Self> {
        let mut all = self.attributes_of_channel();
        all.find(|attribute| attribute.text("key.name").as_deref() == Some(name))?
            .get("value")
            .ok()
    }

    /// They are a sorted array from 4.1.53 on, and a hash table before.
    pub fn attributes_of_channel(self) -> impl Iterator<Item = Self> {
        let table = self
            .get("attributes")
            .map(|attributes| attributes.get("array").unwrap_or(attributes));
        let slots = table.into_iter().flat_map(Object::slots).flatten();
        let firsts = slots.filter_map(move |id| self.heap.object(id));
        firsts.flat_map(|first| std::iter::once(first).chain(first.chain("next", "next").flatten()))
    }

    /// The places in its pipeline, without the two ends.
    pub fn contexts_of_channel(self) -> impl Iterator<Item = Self> {
        self.chain("pipeline.head.next", "next")
            .flatten()
            .filter(|context| context.has("handler"))
    }

    pub fn handlers_of_channel(self) -> impl Iterator<Item = Self> {
        self.contexts_of_channel()
            .filter_map(|context| context.get("handler").ok())
    }

    /// When a pending time-out of a `HashedWheelTimer` was set, given how long it is.
    pub fn start_of_timer(self, length_ms: i64) -> Option<Stamp> {
        const PENDING: i64 = 0;
        let due = self
            .int("timer.startTime")
            .ok()?
            .wrapping_add(self.int("deadline").ok()?);
        Stamp::nanos(due)?
            .earlier_by(length_ms)
            .filter(|_| self.int("state") == Ok(PENDING))
    }
}

impl<'h> Jvm<'h> {
    /// The channels that have this object in an attribute.
    pub fn channels_marked_with(&self, mark: Object<'h>) -> Vec<Object<'h>> {
        let values = |channel: Object<'h>| {
            channel
                .attributes_of_channel()
                .filter_map(|attribute| attribute.id_of("value").ok()?)
                .collect()
        };
        self.leading_to("netty.channel.AbstractChannel", "attributes", values, mark)
    }
}
