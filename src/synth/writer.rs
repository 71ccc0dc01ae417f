//! HPROF, written by hand.

use std::io::{self, Seek, SeekFrom, Write};

use super::classes::{CLASSES, Class, FRAMES, type_code};
use super::objects::{Number, Object, PlantedThread, TAKEN_AT_MS, Value};
use super::{Recipe, Shape};

mod tag {
    pub const SYMBOL: u8 = 0x01;
    pub const LOAD_CLASS: u8 = 0x02;
    pub const FRAME: u8 = 0x04;
    pub const TRACE: u8 = 0x05;
    pub const SEGMENT: u8 = 0x1C;
    pub const END: u8 = 0x2C;

    // Inside a segment.
    pub const LOCAL_ROOT: u8 = 0x03;
    pub const THREAD_ROOT: u8 = 0x08;
    pub const CLASS: u8 = 0x20;
    pub const INSTANCE: u8 = 0x21;
    pub const OBJECT_ARRAY: u8 = 0x22;
    pub const PRIMITIVE_ARRAY: u8 = 0x23;
}

const FLUSH_AT: usize = 4 << 20;
const FIELD_SYMBOLS: u64 = 1 << 24;
const FRAME_SYMBOLS: u64 = 2 << 24;

pub struct Writer<'a, W> {
    out: W,
    recipe: &'a Recipe,
    buffer: Vec<u8>,
    flushed: u64,
    /// Where the open segment's length goes.
    length_at: u64,
}

impl<'a, W: Write + Seek> Writer<'a, W> {
    /// Writes everything up to the first object or root.
    pub fn start(out: W, recipe: &'a Recipe, threads: &[PlantedThread]) -> io::Result<Self> {
        let mut writer = Self {
            out,
            recipe,
            buffer: b"JAVA PROFILE 1.0.2\0".to_vec(),
            flushed: 0,
            length_at: 0,
        };
        writer.u32(if recipe.narrow_ids { 4 } else { 8 });
        writer.buffer.extend(TAKEN_AT_MS.to_be_bytes());
        let class_count = CLASSES.len() as u64 + u64::from(recipe.classes);
        (0..class_count).for_each(|class| writer.class_names(class));
        writer.stacks(threads);
        writer.open_segment();
        for class in 0..class_count {
            writer.class_dump(class);
            writer.between_records()?;
        }
        Ok(writer)
    }

    pub fn position(&self) -> u64 {
        self.flushed + self.buffer.len() as u64
    }

    pub fn object(
        &mut self,
        number: Number,
        object: &Object<impl AsRef<[Value]>, impl AsRef<[Number]>, impl AsRef<[u8]>>,
    ) -> io::Result<()> {
        self.buffer.push(match object {
            Object::Instance(..) => tag::INSTANCE,
            Object::Array(_) => tag::OBJECT_ARRAY,
            Object::Bytes(_) => tag::PRIMITIVE_ARRAY,
        });
        self.reference(number);
        self.u32(1);
        match object {
            Object::Instance(class, values) => {
                self.id(class_id(*class as u64));
                self.with_length(|writer| {
                    values
                        .as_ref()
                        .iter()
                        .for_each(|&value| writer.value(value))
                });
            }
            Object::Array(elements) => {
                self.u32(elements.as_ref().len() as u32);
                self.id(class_id(Class::ObjectArray as u64));
                elements
                    .as_ref()
                    .iter()
                    .for_each(|&element| self.reference(element));
            }
            Object::Bytes(bytes) => {
                self.u32(bytes.as_ref().len() as u32);
                self.buffer.push(type_code::BYTE);
                self.buffer.extend_from_slice(bytes.as_ref());
            }
        }
        self.between_records()
    }

    pub fn roots(&mut self, threads: &[PlantedThread]) -> io::Result<()> {
        for (serial, thread) in (1..).zip(threads) {
            self.root(tag::THREAD_ROOT, thread.object, serial, serial + 1);
            thread
                .locals
                .iter()
                .for_each(|&(depth, local)| self.root(tag::LOCAL_ROOT, local, serial, depth));
            self.between_records()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.close_segment()?;
        self.record(tag::END, |_| {});
        self.out.write_all(&self.buffer)
    }

    fn root(&mut self, tag: u8, object: Number, thread: u32, more: u32) {
        self.buffer.push(tag);
        self.reference(object);
        self.u32(thread);
        self.u32(more);
    }

    fn class_names(&mut self, class: u64) {
        let known = CLASSES.get(class as usize);
        self.symbol(
            class + 1,
            &known.map_or_else(
                || format!("app/generated/Class{class}"),
                |known| known.name.to_owned(),
            ),
        );
        for (field, (name, _)) in (0..).zip(known.into_iter().flat_map(|known| known.fields())) {
            self.symbol(FIELD_SYMBOLS + class * 32 + field, name);
        }
        self.record(tag::LOAD_CLASS, |writer| {
            writer.u32(class as u32 + 1);
            writer.id(class_id(class));
            writer.u32(1);
            writer.id(class + 1);
        });
    }

    fn class_dump(&mut self, class: u64) {
        let known = CLASSES.get(class as usize);
        self.buffer.push(tag::CLASS);
        self.id(class_id(class));
        self.u32(1);
        self.id(known
            .and_then(|known| known.superclass)
            .map_or(0, |superclass| class_id(superclass as u64)));
        (0..5).for_each(|_| self.id(0));
        self.buffer.extend([0; 6]);
        // The one static: an enum's constant, which is the first object.
        let has_constant = class == Class::State as u64;
        self.buffer.extend(u16::from(has_constant).to_be_bytes());
        if has_constant {
            self.id(FRAME_SYMBOLS - 1);
            self.buffer.push(type_code::REFERENCE);
            self.reference(1);
        }
        let fields: Vec<_> = known.into_iter().flat_map(|known| known.fields()).collect();
        self.buffer.extend((fields.len() as u16).to_be_bytes());
        for (field, (_, code)) in (0..).zip(fields) {
            self.id(FIELD_SYMBOLS + class * 32 + field);
            self.buffer.push(code);
        }
    }

    fn stacks(&mut self, threads: &[PlantedThread]) {
        self.symbol(FRAME_SYMBOLS - 1, "ALLOCATED");
        for (frame, (class, method)) in (1..).zip(FRAMES) {
            self.symbol(FRAME_SYMBOLS + frame, method);
            self.record(tag::FRAME, |writer| {
                [frame, FRAME_SYMBOLS + frame, 0, 0]
                    .into_iter()
                    .for_each(|id| writer.id(id));
                writer.u32(class as u32 + 1);
                writer.u32(0);
            });
        }
        for serial in 1..=threads.len() as u32 {
            self.record(tag::TRACE, |writer| {
                [serial + 1, serial, FRAMES.len() as u32]
                    .into_iter()
                    .for_each(|number| writer.u32(number));
                (1..=FRAMES.len() as u64).for_each(|frame| writer.id(frame));
            });
        }
    }

    fn symbol(&mut self, id: u64, text: &str) {
        self.record(tag::SYMBOL, |writer| {
            writer.id(id);
            writer.buffer.extend(text.bytes());
        });
    }

    fn record(&mut self, tag: u8, body: impl FnOnce(&mut Self)) {
        self.buffer.extend([tag, 0, 0, 0, 0]);
        self.with_length(body);
    }

    fn with_length(&mut self, body: impl FnOnce(&mut Self)) {
        self.u32(0);
        let start = self.buffer.len();
        body(self);
        let length = (self.buffer.len() - start) as u32;
        self.buffer[start - 4..start].copy_from_slice(&length.to_be_bytes());
    }

    fn between_records(&mut self) -> io::Result<()> {
        if self.position() - self.length_at
            > if self.recipe.shape == Shape::Jdk8 {
                2 << 30
            } else {
                1 << 20
            }
        {
            self.close_segment()?;
            self.open_segment();
        }
        if self.buffer.len() >= FLUSH_AT {
            self.flush()?;
        }
        Ok(())
    }

    fn open_segment(&mut self) {
        self.record(tag::SEGMENT, |_| {});
        self.length_at = self.position() - 4;
    }

    fn close_segment(&mut self) -> io::Result<()> {
        self.flush()?;
        self.out.seek(SeekFrom::Start(self.length_at))?;
        self.out
            .write_all(&((self.flushed - self.length_at - 4) as u32).to_be_bytes())?;
        self.out.seek(SeekFrom::End(0)).map(drop)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&self.buffer)?;
        self.flushed = self.position();
        self.buffer.clear();
        Ok(())
    }

    fn value(&mut self, value: Value) {
        match value {
            Value::Ref(number) => self.reference(number),
            Value::Int(number) => self.u32(number as u32),
            Value::Long(number) => self.buffer.extend(number.to_be_bytes()),
            Value::Flag(flag) => self.buffer.push(flag.into()),
        }
    }

    fn reference(&mut self, number: Number) {
        // Multiplying by an odd number permutes the numbers below a power of two.
        let mask = if self.recipe.narrow_ids {
            (1 << 26) - 1
        } else {
            (1 << 36) - 1
        };
        let slot = if self.recipe.shuffled {
            number.wrapping_mul(0x9_E377_9B97) & mask
        } else {
            number
        };
        self.id(if number == 0 {
            0
        } else {
            0x4000_0000 + slot * 32
        });
    }

    fn id(&mut self, id: u64) {
        if self.recipe.narrow_ids {
            self.u32(id as u32)
        } else {
            self.buffer.extend(id.to_be_bytes())
        }
    }

    fn u32(&mut self, number: u32) {
        self.buffer.extend(number.to_be_bytes());
    }
}

fn class_id(class: u64) -> u64 {
    0x1000_0000 + class * 128
}
