//! Classes by id and by name, with the layout of their instances.

use std::borrow::Cow;
use std::sync::OnceLock;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

use super::{ObjectId, Value};
use crate::hprof::{ClassDump, Cursor, IdSize, Outline, Type};
use crate::knowledge::{CLASSES, has_suffix};

/// Real hierarchies stay under 20 levels. This ends a damaged one that is a ring.
const MAX_ANCESTORS: usize = 64;
/// Bounds the layout of an instance, whatever a damaged class claims.
const MAX_FIELDS: usize = 1 << 16;

pub type ClassSet = HashSet<ObjectId>;

pub struct Class<'a> {
    pub id: ObjectId,
    /// With dots, as in `java.util.HashMap$Node`.
    pub name: String,
    pub statics: Vec<(Cow<'a, str>, Value)>,
    /// Its `ProtectionDomain`.
    pub domain: Option<ObjectId>,
    pub(super) superclass: Option<ObjectId>,
    declared: Vec<(Cow<'a, str>, Type)>,
    layout: OnceLock<Layout>,
}

pub struct Field {
    pub name: Box<str>,
    pub kind: Type,
    pub offset: u32,
}

pub struct Layout {
    /// The class's own fields first, then each superclass's.
    pub fields: Vec<Field>,
    /// The offsets of the references that keep their targets alive.
    pub strong: Vec<u32>,
}

pub struct Classes<'a> {
    all: Vec<Class<'a>>,
    by_id: HashMap<ObjectId, u32>,
    /// Positions in `all`, sorted by the part of the name after its last dot.
    by_simple_name: Vec<(u64, u32)>,
    /// Superclass and subclass, sorted.
    inheritance: Vec<(ObjectId, ObjectId)>,
    ids: IdSize,
}

impl<'a> Classes<'a> {
    pub(super) fn new(outline: &Outline<'a>, records: &[Cursor<'a>]) -> Self {
        let dumps = records
            .par_iter()
            .filter_map(|&record| ClassDump::parse(record));
        let all: Vec<Class<'a>> = dumps.map(|dump| Class::new(outline, dump)).collect();
        let mut by_simple_name: Vec<_> = all
            .iter()
            .zip(0..)
            .map(|(class, at)| (name_key(&class.name), at))
            .collect();
        let mut inheritance: Vec<_> = all
            .iter()
            .filter_map(|class| Some((class.superclass?, class.id)))
            .collect();
        by_simple_name.sort_unstable();
        inheritance.sort_unstable();
        let by_id = all
            .iter()
            .zip(0..)
            .map(|(class, at)| (class.id, at))
            .collect();
        Self {
            all,
            by_id,
            by_simple_name,
            inheritance,
            ids: outline.ids,
        }
    }

    pub fn all(&self) -> &[Class<'a>] {
        &self.all
    }

    pub fn get(&self, id: ObjectId) -> Option<&Class<'a>> {
        self.by_id.get(&id).map(|&at| &self.all[at as usize])
    }

    /// The classes that [`Class::is_named`] so, from every class loader.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Class<'a>> {
        let key = name_key(name);
        let from = self.by_simple_name.partition_point(|entry| entry.0 < key);
        let alike = self.by_simple_name[from..]
            .iter()
            .take_while(move |entry| entry.0 == key);
        alike
            .map(|entry| &self.all[entry.1 as usize])
            .filter(move |class| class.is_named(name))
    }

    /// The classes with one of these names, and all their subclasses.
    pub fn matching(&self, names: &[&str]) -> ClassSet {
        let mut found = ClassSet::new();
        let mut pending: Vec<ObjectId> = names
            .iter()
            .flat_map(|name| self.named(name))
            .map(|class| class.id)
            .collect();
        while let Some(class) = pending.pop() {
            if found.insert(class) {
                let from = self.inheritance.partition_point(|pair| pair.0 < class);
                pending.extend(
                    self.inheritance[from..]
                        .iter()
                        .take_while(|pair| pair.0 == class)
                        .map(|pair| pair.1),
                );
            }
        }
        found
    }

    /// The class, then its superclasses.
    pub fn lineage<'s>(&'s self, class: &'s Class<'a>) -> impl Iterator<Item = &'s Class<'a>> {
        std::iter::successors(Some(class), |class| self.get(class.superclass?)).take(MAX_ANCESTORS)
    }

    /// Those of its instances, with the ones that it inherits.
    pub fn field_names<'s>(&'s self, class: &'s Class<'a>) -> impl Iterator<Item = &'s str> {
        self.layout(class).fields.iter().map(|field| &*field.name)
    }

    pub(super) fn layout<'s>(&'s self, class: &'s Class<'a>) -> &'s Layout {
        class.layout.get_or_init(|| {
            let mut layout = Layout {
                fields: Vec::new(),
                strong: Vec::new(),
            };
            let mut offset = 0;
            let declared = self
                .lineage(class)
                .flat_map(|owner| owner.declared.iter().map(move |field| (owner, field)));
            for (owner, (name, kind)) in declared.take(MAX_FIELDS) {
                if *kind == Type::Object && !owner.refers_weakly_by(name) {
                    layout.strong.push(offset);
                }
                layout.fields.push(Field {
                    name: name.as_ref().into(),
                    kind: *kind,
                    offset,
                });
                offset += kind.bytes(self.ids) as u32;
            }
            layout
        })
    }
}

impl<'a> Class<'a> {
    fn new(outline: &Outline<'a>, dump: ClassDump<'a>) -> Self {
        let symbol = |id| outline.symbol(id).unwrap_or(Cow::Borrowed("?"));
        let statics = dump.statics.iter().filter_map(|&(name, kind, bytes)| {
            Some((symbol(name), Value::decode(kind, bytes, outline.ids)?))
        });
        Self {
            id: dump.id,
            name: outline
                .class_names
                .get(&dump.id)
                .map_or("?".into(), |&name| symbol(name).replace('/', ".")),
            statics: statics.collect(),
            domain: dump.domain,
            superclass: dump.superclass,
            declared: dump
                .fields
                .iter()
                .map(|&(name, kind)| (symbol(name), kind))
                .collect(),
            layout: OnceLock::new(),
        }
    }

    /// Whether the name is `suffix`, or ends with it after a dot. Libraries get relocated, so
    /// `pool2.impl.GenericObjectPool` stands for Apache's class, Tomcat's copy and any shaded one.
    pub fn is_named(&self, suffix: &str) -> bool {
        has_suffix(&self.name, suffix)
    }

    fn refers_weakly_by(&self, field: &str) -> bool {
        // Beside its referent, a `Reference` has only links that the collector uses.
        self.name == "java.lang.ref.Reference"
            || CLASSES
                .weak_fields
                .iter()
                .any(|weak| weak.field == field && self.is_named(weak.class))
    }

    pub fn has_fields(&self) -> bool {
        !self.declared.is_empty()
    }

    pub fn static_value(&self, field: &str) -> Option<Value> {
        self.statics
            .iter()
            .find(|(name, _)| name == field)
            .map(|(_, value)| *value)
    }
}

fn name_key(name: &str) -> u64 {
    name.bytes()
        .rev()
        .take_while(|&byte| byte != b'.')
        .fold(0, |hash, byte| super::scatter(hash ^ u64::from(byte)))
}
