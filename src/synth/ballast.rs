//! The rest of a service's heap: maps of strings to beans, some with lists, at about
//! 58 bytes an object.

use std::io::{self, Seek, Write};

use super::classes::Class;
use super::objects::Value::{Flag, Int, Long, Ref};
use super::objects::{Number, Object, Value};
use super::writer::Writer;

const ENTRIES_IN_CACHE: usize = 1024;
const TEXT: [u8; 128] = [b'x'; 128];

type Borrowed<'a> = Object<&'a [Value], &'a [Number], &'a [u8]>;

/// Writes a chain of caches, the first as object `number`, until the file has `bytes`. Returns the
/// next number.
pub fn write<W: Write + Seek>(
    writer: &mut Writer<'_, W>,
    mut number: Number,
    bytes: u64,
) -> io::Result<Number> {
    let mut random: u64 = 0x2545_F491_4F6C_DD1D;
    loop {
        let is_last = writer.position() >= bytes;
        // A mix that a branch predictor cannot learn.
        let draws: Vec<u64> = (0..if is_last { 0 } else { ENTRIES_IN_CACHE })
            .map(|_| xorshift(&mut random))
            .collect();
        let starts: Vec<Number> = draws
            .iter()
            .scan(number + 2, |next, &draw| {
                Some(std::mem::replace(next, *next + objects_in_entry(draw)))
            })
            .collect();
        let after = number + 2 + draws.iter().copied().map(objects_in_entry).sum::<u64>();
        writer.object(
            number,
            &Borrowed::Instance(
                Class::Cache,
                &[Ref(number + 1), Ref(if is_last { 0 } else { after })],
            ),
        )?;
        writer.object(number + 1, &Borrowed::Array(&starts))?;
        for (&start, &draw) in starts.iter().zip(&draws) {
            entry(writer, start, draw)?;
        }
        number = after;
        if is_last {
            return Ok(number);
        }
    }
}

fn has_list(draw: u64) -> bool {
    draw.is_multiple_of(3)
}

fn objects_in_entry(draw: u64) -> u64 {
    if has_list(draw) { 6 } else { 4 }
}

fn entry<W: Write + Seek>(writer: &mut Writer<'_, W>, node: Number, draw: u64) -> io::Result<()> {
    let [key, text, order, list, items] = [1, 2, 3, 4, 5].map(|offset| node + offset);
    writer.object(
        node,
        &Borrowed::Instance(
            Class::MapNode,
            &[Int(draw as i32), Ref(key), Ref(order), Ref(0)],
        ),
    )?;
    writer.object(
        key,
        &Borrowed::Instance(Class::String, &[Ref(text), Int(0), Flag(false)]),
    )?;
    writer.object(
        text,
        &Borrowed::Bytes(&TEXT[..8 + (draw >> 8) as usize % 100]),
    )?;
    let fields = [
        Long(node as i64),
        Long(draw as i64),
        Int(1),
        Ref(key),
        Ref(if has_list(draw) { list } else { 0 }),
    ];
    writer.object(order, &Borrowed::Instance(Class::Order, &fields))?;
    if has_list(draw) {
        writer.object(
            list,
            &Borrowed::Instance(Class::List, &[Ref(items), Int(1)]),
        )?;
        writer.object(
            items,
            &Borrowed::Array(&[key, 0, 0, 0, 0, 0, 0, 0][..1 + (draw >> 20) as usize % 8]),
        )?;
    }
    Ok(())
}

fn xorshift(state: &mut u64) -> u64 {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    *state
}
