//! The sub-records of the heap: objects, classes and roots.
//!
//! They have no length field, so finding one means parsing the one before. This is the hot loop.

use std::ops::{ControlFlow, Range};

use super::outline::{END, RECORD_HEADER, SEGMENT, WHOLE_HEAP};
use super::prefetch::prefetch;
use super::{Cursor, IdSize, ObjectId, SymbolId, ThreadSerial, TraceSerial};

pub(super) mod tag {
    pub const UNKNOWN_ROOT: u8 = 0xFF;
    pub const JNI_GLOBAL: u8 = 0x01;
    pub const JNI_LOCAL: u8 = 0x02;
    pub const JAVA_FRAME: u8 = 0x03;
    pub const NATIVE_STACK: u8 = 0x04;
    pub const STICKY_CLASS: u8 = 0x05;
    pub const THREAD_BLOCK: u8 = 0x06;
    pub const MONITOR_USED: u8 = 0x07;
    pub const THREAD_OBJECT: u8 = 0x08;
    pub const CLASS: u8 = 0x20;
    pub const INSTANCE: u8 = 0x21;
    pub const OBJECT_ARRAY: u8 = 0x22;
    pub const PRIMITIVE_ARRAY: u8 = 0x23;
}

/// Each record's length depends on its bytes, which hides the next address from the
/// hardware prefetcher.
const PREFETCH_AHEAD: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Object,
    Boolean,
    Char,
    Float,
    Double,
    Byte,
    Short,
    Int,
    Long,
}

impl Type {
    #[inline(always)]
    fn from_code(code: u8) -> Option<Self> {
        use Type::*;
        const PRIMITIVES: [Type; 8] = [Boolean, Char, Float, Double, Byte, Short, Int, Long];
        PRIMITIVES
            .get(usize::from(code).wrapping_sub(4))
            .copied()
            .or((code == 2).then_some(Object))
    }

    #[inline(always)]
    pub fn bytes(self, ids: IdSize) -> usize {
        match self {
            Self::Object => ids.bytes(),
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Float | Self::Int => 4,
            Self::Double | Self::Long => 8,
        }
    }
}

#[derive(Clone, Copy)]
pub struct RawObject<'a> {
    pub id: ObjectId,
    pub body: Body<'a>,
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Instance { class: u64, fields: &'a [u8] },
    ObjectArray { elements: &'a [u8] },
    PrimitiveArray { element: Type, data: &'a [u8] },
}

#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub object: ObjectId,
    pub kind: RootKind,
}

#[derive(Clone, Copy, Debug)]
pub enum RootKind {
    Thread(ThreadSerial, TraceSerial),
    /// A local of the frame at this depth, 0 being innermost; `None` for a reference
    /// outside any frame.
    Local(ThreadSerial, Option<u32>),
    /// A monitor in use, which is in some thread's hands.
    Monitor,
    Global,
}

pub struct ClassDump<'a> {
    pub id: ObjectId,
    pub superclass: Option<ObjectId>,
    /// Its `ProtectionDomain`, which says where it was loaded from.
    pub domain: Option<ObjectId>,
    pub statics: Vec<(SymbolId, Type, &'a [u8])>,
    pub fields: Vec<(SymbolId, Type)>,
}

pub enum SubRecord<'a> {
    Object(RawObject<'a>),
    /// To be given to [`ClassDump::parse`].
    Class(Cursor<'a>),
    Root(Root),
    /// The header of the next segment. No sub-record has its tag, so a walk steps over it and a run
    /// of segments reads as one, whatever size each claims.
    SegmentHeader {
        claimed_bytes: u64,
    },
    /// The end mark, or a root of null.
    Nothing,
}

/// The bytes of a dump, to be read as sub-records.
#[derive(Clone, Copy)]
pub struct Heaps<'a> {
    pub bytes: &'a [u8],
    pub ids: IdSize,
}

impl<'a> Heaps<'a> {
    /// Visits each sub-record that starts in `span`, with its offset, until `visit` breaks.
    ///
    /// Returns where the next one would start, or as the error the offset of one that
    /// cannot be parsed.
    #[inline(always)]
    pub fn walk(
        self,
        span: Range<usize>,
        visit: impl FnMut(usize, SubRecord<'a>) -> ControlFlow<()>,
    ) -> Result<usize, usize> {
        // One copy of the loop per width, in which every offset is a constant.
        match self.ids {
            IdSize::Eight => walk_with(self.bytes, IdSize::Eight, span, visit),
            IdSize::Four => walk_with(self.bytes, IdSize::Four, span, visit),
        }
    }

    pub fn starts_with_known_tag(self, offset: usize) -> bool {
        matches!(
            self.bytes.get(offset).copied(),
            None | Some(tag::UNKNOWN_ROOT | tag::JNI_GLOBAL..=tag::THREAD_OBJECT)
                | Some(tag::CLASS..=tag::PRIMITIVE_ARRAY)
                | Some(WHOLE_HEAP | SEGMENT | END)
        )
    }

    /// Visits the objects in a span that has been walked before.
    #[inline(always)]
    pub fn objects(
        self,
        span: Range<usize>,
        mut visit: impl FnMut(RawObject<'a>) -> ControlFlow<()>,
    ) {
        let _ = self.walk(
            span,
            #[inline(always)]
            |_, record| match record {
                SubRecord::Object(object) => visit(object),
                _ => ControlFlow::Continue(()),
            },
        );
    }
}

#[inline(always)]
fn walk_with<'a>(
    bytes: &'a [u8],
    ids: IdSize,
    span: Range<usize>,
    mut visit: impl FnMut(usize, SubRecord<'a>) -> ControlFlow<()>,
) -> Result<usize, usize> {
    let mut cursor = Cursor::new(bytes.get(span.start..).ok_or(span.start)?, ids);
    loop {
        let at = bytes.len() - cursor.rest.len();
        if at >= span.end {
            return Ok(at);
        }
        prefetch(cursor.rest, PREFETCH_AHEAD);
        prefetch(cursor.rest, PREFETCH_AHEAD + 64);
        // Each kind of object has its own call of `visit`, which is then compiled for
        // that kind alone.
        let flow = match cursor.u8().ok_or(at)? {
            tag::INSTANCE => visit(at, instance(&mut cursor).ok_or(at)?),
            tag::PRIMITIVE_ARRAY => visit(at, primitive_array(&mut cursor).ok_or(at)?),
            tag::OBJECT_ARRAY => visit(at, object_array(&mut cursor).ok_or(at)?),
            tag => {
                let (record, rest) = other(tag, cursor).ok_or(at)?;
                cursor.rest = rest;
                visit(at, record)
            }
        };
        if flow.is_break() {
            return Ok(bytes.len() - cursor.rest.len());
        }
    }
}

/// Reads an object's id and steps over its trace serial. `more` bytes of header follow.
#[inline(always)]
fn object_header<'a>(cursor: &mut Cursor<'a>, more: usize) -> Option<(ObjectId, Cursor<'a>)> {
    let mut header = cursor.group(cursor.ids.bytes() + 4 + more)?;
    let id = ObjectId::new(header.id()?)?;
    header.u32()?;
    Some((id, header))
}

#[inline(always)]
fn instance<'a>(cursor: &mut Cursor<'a>) -> Option<SubRecord<'a>> {
    let (id, mut header) = object_header(cursor, cursor.ids.bytes() + 4)?;
    let class = header.id()?;
    let fields = cursor.take(header.u32()? as usize)?;
    Some(SubRecord::Object(RawObject {
        id,
        body: Body::Instance { class, fields },
    }))
}

#[inline(always)]
fn object_array<'a>(cursor: &mut Cursor<'a>) -> Option<SubRecord<'a>> {
    let (id, mut header) = object_header(cursor, 4 + cursor.ids.bytes())?;
    let elements = cursor.take((header.u32()? as usize).checked_mul(cursor.ids.bytes())?)?;
    Some(SubRecord::Object(RawObject {
        id,
        body: Body::ObjectArray { elements },
    }))
}

#[inline(always)]
fn primitive_array<'a>(cursor: &mut Cursor<'a>) -> Option<SubRecord<'a>> {
    let (id, mut header) = object_header(cursor, 5)?;
    let (length, code) = (header.u32()? as usize, header.u8()?);
    let element = Type::from_code(code).filter(|&element| element != Type::Object)?;
    // The low two bits of a primitive's code are the logarithm of its size.
    let data = cursor.take(length.checked_mul(1 << (code & 3))?)?;
    Some(SubRecord::Object(RawObject {
        id,
        body: Body::PrimitiveArray { element, data },
    }))
}

#[cold]
fn other(tag: u8, mut cursor: Cursor<'_>) -> Option<(SubRecord<'_>, &[u8])> {
    let record = match tag {
        tag::CLASS => {
            let start = cursor;
            class(&mut cursor, |_, _, _| {}, |_, _| {})?;
            SubRecord::Class(start)
        }
        WHOLE_HEAP | SEGMENT => {
            let (_time, length) = (cursor.u32()?, cursor.u32()?);
            SubRecord::SegmentHeader {
                claimed_bytes: RECORD_HEADER as u64 + u64::from(length),
            }
        }
        END => cursor.take(RECORD_HEADER - 1).map(|_| SubRecord::Nothing)?,
        _ => {
            let object = ObjectId::new(cursor.id()?);
            let kind = root_kind(tag, &mut cursor)?;
            object.map_or(SubRecord::Nothing, |object| {
                SubRecord::Root(Root { object, kind })
            })
        }
    };
    Some((record, cursor.rest))
}

fn root_kind(tag: u8, cursor: &mut Cursor<'_>) -> Option<RootKind> {
    Some(match tag {
        tag::UNKNOWN_ROOT | tag::STICKY_CLASS => RootKind::Global,
        tag::MONITOR_USED => RootKind::Monitor,
        tag::JNI_GLOBAL => cursor.id().map(|_| RootKind::Global)?,
        tag::JNI_LOCAL | tag::JAVA_FRAME => RootKind::Local(
            ThreadSerial(cursor.u32()?),
            Some(cursor.u32()?).filter(|&depth| depth != u32::MAX),
        ),
        tag::NATIVE_STACK | tag::THREAD_BLOCK => RootKind::Local(ThreadSerial(cursor.u32()?), None),
        tag::THREAD_OBJECT => {
            RootKind::Thread(ThreadSerial(cursor.u32()?), TraceSerial(cursor.u32()?))
        }
        _ => return None,
    })
}

fn class<'a>(
    cursor: &mut Cursor<'a>,
    mut on_static: impl FnMut(SymbolId, Type, &'a [u8]),
    mut on_field: impl FnMut(SymbolId, Type),
) -> Option<(ObjectId, [Option<ObjectId>; 4])> {
    let ids = cursor.ids;
    let (id, mut header) = object_header(cursor, 6 * ids.bytes() + 4)?;
    let related = [header.id()?, header.id()?, header.id()?, header.id()?].map(ObjectId::new);
    for _constant in 0..cursor.u16()? {
        cursor.u16()?;
        let kind = Type::from_code(cursor.u8()?)?;
        cursor.take(kind.bytes(ids))?;
    }
    for _ in 0..cursor.u16()? {
        let (name, kind) = (SymbolId(cursor.id()?), Type::from_code(cursor.u8()?)?);
        on_static(name, kind, cursor.take(kind.bytes(ids))?);
    }
    for _ in 0..cursor.u16()? {
        on_field(SymbolId(cursor.id()?), Type::from_code(cursor.u8()?)?);
    }
    Some((id, related))
}

impl<'a> ClassDump<'a> {
    pub fn parse(mut cursor: Cursor<'a>) -> Option<Self> {
        let (mut statics, mut fields) = (Vec::new(), Vec::new());
        let (id, [superclass, _loader, _signers, domain]) = class(
            &mut cursor,
            |name, kind, value| statics.push((name, kind, value)),
            |name, kind| fields.push((name, kind)),
        )?;
        Some(Self {
            id,
            superclass,
            domain,
            statics,
            fields,
        })
    }
}
