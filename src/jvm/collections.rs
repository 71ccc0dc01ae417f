//! The contents of lists, queues, sets and maps. A dump can catch one halfway through an update, so
//! every walk ends.

use hashbrown::HashSet;

use crate::heap::{LayoutError, Object, ObjectId, Read};

/// `Collections.unmodifiable…`, `synchronized…` and `newSetFromMap` wrap each other a
/// few deep at most.
const MAX_WRAPPERS: usize = 8;

pub struct Entry {
    pub key: Option<ObjectId>,
    pub value: Option<ObjectId>,
}

impl<'h> Object<'h> {
    /// The object at `first`, then those that its `link` leads to. A ring gives an
    /// error, and ends the walk.
    pub fn chain<'p>(
        self,
        first: &str,
        link: &'p str,
    ) -> impl Iterator<Item = Read<Self>> + use<'h, 'p> {
        follow(self.nullable(first), link)
    }

    /// The elements of a list, a queue or a set, without nulls.
    pub fn element_ids(self, at_most: usize) -> Read<Vec<ObjectId>> {
        let collection = self.unwrapped("c")?;
        let linked = |first: &str| {
            let items = collection
                .chain(first, "next")
                .filter_map(|node| node.and_then(|node| node.id_of("item")).transpose());
            items.take(at_most).collect()
        };
        if collection.has("map|m") && collection.is_a("java.util.AbstractSet") {
            Ok(collection
                .get("map|m")?
                .entries()?
                .iter()
                .filter_map(|entry| entry.key)
                .take(at_most)
                .collect())
        } else if let Ok(array) = collection.get("elementData|array|items|elements|queue") {
            // The JDK clears the slots that it no longer uses.
            if array.is_array() {
                Ok(array.slots().flatten().take(at_most).collect())
            } else {
                Err(collection.unexpected())
            }
        } else if collection.has("first") {
            linked("first")
        } else if collection.has("head") {
            linked("head")
        } else {
            Err(collection.unexpected())
        }
    }

    pub fn elements(self) -> Read<Vec<Self>> {
        self.element_ids(usize::MAX)?
            .into_iter()
            .map(|id| self.resolve(id))
            .collect()
    }

    /// How many elements a collection has, from its own count where it keeps one.
    pub fn size(self) -> Read<u32> {
        self.count("count|size")
            .or_else(|_| Ok(self.element_ids(usize::MAX)?.len() as u32))
    }

    /// The entries of a hash map of any kind, or of a `TreeMap`.
    pub fn entries(self) -> Read<Vec<Entry>> {
        let map = self.unwrapped("m")?;
        if map.is_a("java.util.TreeMap") {
            return map.entries_of_a_tree();
        }
        let Some(table) = map.nullable("table")? else {
            return Ok(Vec::new());
        };
        if map.is_a("java.util.IdentityHashMap") {
            let slots: Vec<_> = table.slots().collect();
            let (pairs, _) = slots.as_chunks();
            return Ok(pairs
                .iter()
                .map(|&[key, value]| Entry { key, value })
                .filter(|entry| entry.key.is_some())
                .collect());
        }
        // While a ConcurrentHashMap grows, a moved bin's entries are in `nextTable` only.
        let next_table = if map.has("nextTable") {
            map.nullable("nextTable")?
        } else {
            None
        };
        let (mut entries, mut keys) = (Vec::new(), HashSet::new());
        for bin in table
            .slots()
            .chain(next_table.into_iter().flat_map(Object::slots))
            .flatten()
        {
            let bin = map.resolve(bin)?;
            let is_tree = bin.class_name().ends_with("$TreeBin");
            for node in follow(
                if is_tree {
                    bin.nullable("first")
                } else {
                    Ok(Some(bin))
                },
                "next",
            ) {
                let node = node?;
                let entry = Entry {
                    key: node.id_of("key|referent")?,
                    value: node.id_of("value|val")?,
                };
                if entry.key.or(entry.value).is_none() {
                    continue;
                }
                if !keys.insert(entry.key) {
                    break;
                }
                entries.push(entry);
            }
        }
        Ok(entries)
    }

    fn entries_of_a_tree(self) -> Read<Vec<Entry>> {
        let (mut entries, mut seen) = (Vec::new(), HashSet::new());
        let mut pending: Vec<Self> = self.nullable("root")?.into_iter().collect();
        while let Some(node) = pending.pop() {
            if seen.insert(node.id()) {
                entries.push(Entry {
                    key: node.id_of("key")?,
                    value: node.id_of("value")?,
                });
                pending.extend(
                    node.nullable("right")?
                        .into_iter()
                        .chain(node.nullable("left")?),
                );
            }
        }
        Ok(entries)
    }

    /// If this is an entry of a map, its key.
    pub fn entry_key(self) -> Option<ObjectId> {
        self.has("value|val")
            .then(|| self.id_of("key|referent").ok())??
    }

    /// The entries whose key and value are both set.
    pub fn pairs(self) -> Read<Vec<(Self, Self)>> {
        let set = self
            .entries()?
            .into_iter()
            .filter_map(|entry| entry.key.zip(entry.value));
        set.map(|(key, value)| Ok((self.resolve(key)?, self.resolve(value)?)))
            .collect()
    }

    pub fn values(self) -> Read<Vec<Self>> {
        self.entries()?
            .into_iter()
            .filter_map(|entry| entry.value)
            .map(|id| self.resolve(id))
            .collect()
    }

    fn unwrapped(mut self, field: &str) -> Read<Self> {
        for _ in 0..MAX_WRAPPERS {
            if self.class_name().starts_with("java.util.Collections$") && self.has(field) {
                self = self.get(field)?;
            }
        }
        Ok(self)
    }

    pub fn unexpected(self) -> LayoutError {
        LayoutError::Unexpected(self.class_name().to_owned())
    }
}

/// Finds rings by Brent's method, which needs no set of the nodes seen.
fn follow<'h>(
    first: Read<Option<Object<'h>>>,
    link: &str,
) -> impl Iterator<Item = Read<Object<'h>>> {
    let mut next = first.transpose();
    let (mut marked, mut steps) = (None, 0usize);
    std::iter::from_fn(move || {
        let current = next.take()?;
        if let Ok(node) = current {
            steps += 1;
            if steps.is_power_of_two() {
                marked = Some(node.id());
            }
            next = match node.nullable(link) {
                // The JDK's queues link a removed node to itself.
                Ok(Some(following)) if following == node => None,
                Ok(Some(following)) if Some(following.id()) == marked => {
                    Some(Err(LayoutError::Ring(node.class_name().to_owned())))
                }
                following => following.transpose(),
            };
        }
        Some(current)
    })
}
