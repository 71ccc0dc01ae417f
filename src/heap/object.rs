//! A view of one object, decoded on demand.
//!
//! Fields are named by paths such as `"factory.hostAndPort|endpoint.port"`: a dot follows a
//! reference, and a bar separates the names that one field has had in different releases.

use super::classes::Field;
use super::{Class, Heap, ObjectId};
use crate::hprof::{Body, Cursor, IdSize, RawObject, Type};

/// An object does not have the shape that its reader expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error("{class} has no field {field} of the expected type")]
    NoField { class: String, field: String },
    #[error("{class}.{field} is null")]
    Null { class: String, field: String },
    #[error("object {:#x} is not in the dump", .0.get())]
    Absent(ObjectId),
    #[error("a list of {0} is a ring")]
    Ring(String),
    #[error("{0} is not of a kind that can be read")]
    Unexpected(String),
}

pub type Read<T> = Result<T, LayoutError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Reference(Option<ObjectId>),
    /// Any integer, character or boolean.
    Integer(i64),
    Floating,
}

impl Value {
    pub(super) fn decode(kind: Type, bytes: &[u8], ids: IdSize) -> Option<Self> {
        let mut cursor = Cursor::new(bytes, ids);
        Some(match kind {
            Type::Object => Self::Reference(ObjectId::new(cursor.id()?)),
            Type::Boolean | Type::Byte => Self::Integer((cursor.u8()? as i8).into()),
            Type::Char => Self::Integer(cursor.u16()?.into()),
            Type::Short => Self::Integer((cursor.u16()? as i16).into()),
            Type::Int => Self::Integer((cursor.u32()? as i32).into()),
            Type::Long => Self::Integer(cursor.u64()? as i64),
            Type::Float | Type::Double => Self::Floating,
        })
    }

    pub fn integer(self) -> Option<i64> {
        if let Self::Integer(number) = self {
            Some(number)
        } else {
            None
        }
    }

    pub fn reference(self) -> Option<ObjectId> {
        if let Self::Reference(id) = self {
            id
        } else {
            None
        }
    }
}

#[derive(Clone, Copy)]
pub struct Object<'h> {
    pub heap: &'h Heap<'h>,
    raw: RawObject<'h>,
}

impl PartialEq for Object<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl<'h> Object<'h> {
    pub(super) fn new(heap: &'h Heap<'h>, raw: RawObject<'h>) -> Self {
        Self { heap, raw }
    }

    pub fn id(&self) -> ObjectId {
        self.raw.id
    }

    /// `None` for an array, and for an instance whose class the dump lacks.
    pub fn class(self) -> Option<&'h Class<'h>> {
        let Body::Instance { class, .. } = self.raw.body else {
            return None;
        };
        self.heap.classes.get(ObjectId::new(class)?)
    }

    pub fn class_name(self) -> &'h str {
        match self.raw.body {
            Body::Instance { .. } => self.class().map_or("?", |class| &class.name),
            Body::ObjectArray { .. } => "java.lang.Object[]",
            Body::PrimitiveArray { .. } => "primitive[]",
        }
    }

    /// Whether the object's class or a superclass [`Class::is_named`] so.
    pub fn is_a(self, name: &str) -> bool {
        self.class().is_some_and(|class| {
            self.heap
                .classes
                .lineage(class)
                .any(|class| class.is_named(name))
        })
    }

    fn fields(self) -> &'h [Field] {
        self.class()
            .map_or(&[], |class| &self.heap.classes.layout(class).fields)
    }

    pub fn field_names(self) -> impl Iterator<Item = &'h str> {
        self.fields().iter().map(|field| &*field.name)
    }

    /// Whether a field is a `boolean` or an `AtomicBoolean`.
    pub fn is_a_boolean(self, name: &str) -> bool {
        self.fields()
            .iter()
            .any(|field| &*field.name == name && field.kind == Type::Boolean)
            || self
                .get(name)
                .is_ok_and(|it| it.is_a("java.util.concurrent.atomic.AtomicBoolean"))
    }

    fn decode(self, field: &Field) -> Option<Value> {
        let Body::Instance { fields, .. } = self.raw.body else {
            return None;
        };
        Value::decode(
            field.kind,
            fields.get(field.offset as usize..)?,
            self.heap.outline.ids,
        )
    }

    /// The library's field wins over one of the same name in an application's subclass.
    fn field(self, names: &str) -> Read<(&'h str, Value)> {
        let fields = self.fields();
        let field = names
            .split('|')
            .find_map(|name| fields.iter().rfind(|field| &*field.name == name));
        field
            .and_then(|field| Some((&*field.name, self.decode(field)?)))
            .ok_or_else(|| self.no_field(names))
    }

    fn no_field(self, field: &str) -> LayoutError {
        LayoutError::NoField {
            class: self.class_name().to_owned(),
            field: field.to_owned(),
        }
    }

    /// The object that has the last field of `path`, and that field's names.
    fn parent(self, path: &str) -> Read<(Self, &str)> {
        match path.rsplit_once('.') {
            Some((parents, last)) => Ok((self.get(parents)?, last)),
            None => Ok((self, path)),
        }
    }

    pub fn value(self, path: &str) -> Read<Value> {
        let (parent, names) = self.parent(path)?;
        Ok(parent.field(names)?.1)
    }

    pub fn has(self, path: &str) -> bool {
        self.value(path).is_ok()
    }

    /// Which of the `names` this object's class uses.
    pub fn field_name(self, names: &str) -> Read<&'h str> {
        Ok(self.field(names)?.0)
    }

    /// A reference, without looking its target up.
    pub fn id_of(self, path: &str) -> Read<Option<ObjectId>> {
        match self.value(path)? {
            Value::Reference(id) => Ok(id),
            _ => Err(self.no_field(path)),
        }
    }

    /// The target of a reference that may be null.
    pub fn nullable(self, path: &str) -> Read<Option<Self>> {
        self.id_of(path)?.map(|id| self.resolve(id)).transpose()
    }

    /// The target of a reference that must be set.
    pub fn get(self, path: &str) -> Read<Self> {
        self.nullable(path)?.ok_or_else(|| LayoutError::Null {
            class: self.class_name().to_owned(),
            field: path.to_owned(),
        })
    }

    pub fn resolve(self, id: ObjectId) -> Read<Self> {
        self.heap.object(id).ok_or(LayoutError::Absent(id))
    }

    /// A number, whether the field is primitive, boxed or atomic.
    pub fn int(self, path: &str) -> Read<i64> {
        match self.value(path)? {
            Value::Integer(number) => Ok(number),
            Value::Reference(Some(id)) => self
                .resolve(id)?
                .value("value")?
                .integer()
                .ok_or_else(|| self.no_field(path)),
            _ => Err(self.no_field(path)),
        }
    }

    /// A number that counts things, and so is never below zero.
    pub fn count(self, path: &str) -> Read<u32> {
        Ok(self.int(path)?.clamp(0, u32::MAX.into()) as u32)
    }

    pub fn flag(self, path: &str) -> Read<bool> {
        Ok(self.int(path)? != 0)
    }

    /// The slots of an object array.
    pub fn slots(self) -> impl ExactSizeIterator<Item = Option<ObjectId>> + 'h {
        let ids = self.heap.outline.ids;
        let bytes = if let Body::ObjectArray { elements, .. } = self.raw.body {
            elements
        } else {
            &[]
        };
        bytes
            .chunks_exact(ids.bytes())
            .map(move |slot| ObjectId::new(ids.read(slot, 0)?))
    }

    /// The raw contents of a primitive array of this type.
    pub fn data(self, wanted: Type) -> Option<&'h [u8]> {
        match self.raw.body {
            Body::PrimitiveArray { element, data } if element == wanted => Some(data),
            _ => None,
        }
    }

    pub fn is_array(self) -> bool {
        !matches!(self.raw.body, Body::Instance { .. })
    }

    /// The references that keep other objects alive, each with its slot: a field's offset or an
    /// array's index.
    pub fn references(self) -> impl Iterator<Item = (u32, ObjectId)> + 'h {
        let ids = self.heap.outline.ids;
        let fields = if let Body::Instance { fields, .. } = self.raw.body {
            fields
        } else {
            &[]
        };
        let strong = self
            .class()
            .map_or(&[][..], |class| &self.heap.classes.layout(class).strong);
        let in_fields = strong.iter().filter_map(move |&offset| {
            Some((offset, ObjectId::new(ids.read(fields, offset as usize)?)?))
        });
        in_fields.chain(
            (0..)
                .zip(self.slots())
                .filter_map(|(index, id)| Some((index, id?))),
        )
    }

    /// The way to the nearest instance that is `wanted`, through at most `depth` fields and no
    /// array. It starts with this object. The search is small, and gives up rather than wander.
    pub fn nearest(self, depth: usize, wanted: impl Fn(Self) -> bool) -> Option<Vec<Self>> {
        self.nearest_avoiding(depth, wanted, |_| false)
    }

    pub fn nearest_avoiding(
        self,
        depth: usize,
        wanted: impl Fn(Self) -> bool,
        avoid: impl Fn(ObjectId) -> bool,
    ) -> Option<Vec<Self>> {
        const BUDGET: usize = 160;
        // Each object with its depth and the position of the one that led to it.
        let mut seen = vec![(self, 0, None::<usize>)];
        let mut next = 0;
        while let Some(&(object, level, _)) = seen.get(next) {
            if wanted(object) {
                let way_back = std::iter::successors(Some(next), |&at| seen[at].2);
                return Some(
                    way_back
                        .map(|at| seen[at].0)
                        .collect::<Vec<_>>()
                        .into_iter()
                        .rev()
                        .collect(),
                );
            }
            for (_, id) in object.references().take(if level < depth {
                BUDGET.saturating_sub(seen.len())
            } else {
                0
            }) {
                let is_new = !avoid(id) && seen.iter().all(|known| known.0.id() != id);
                let child = is_new.then(|| self.heap.object(id)).flatten();
                let child = child
                    .filter(|child| !child.is_array() && child.class_name() != "java.lang.String");
                seen.extend(child.map(|child| (child, level + 1, Some(next))));
            }
            next += 1;
        }
        None
    }

    /// The name of a slot from [`Object::references`].
    pub fn slot_name(self, slot: u32) -> String {
        let field = self.fields().iter().find(|field| field.offset == slot);
        field.map_or_else(|| format!("[{slot}]"), |field| field.name.to_string())
    }
}
