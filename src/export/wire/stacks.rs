//! The list of stacks. It can have millions of frames, so it is written and read a stack at a time.

use std::borrow::Cow;
use std::fmt;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{SeqAccess, Visitor};
use serde::ser::{Error, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use super::threads::Frame;
use crate::export::mirror::Mirror;
use crate::model;

pub struct Stacks(pub Vec<model::Stack>);

impl Serialize for Stacks {
    /// Each distinct frame is turned into JSON once, and has a line to itself.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut known: HashMap<usize, Box<RawValue>> = HashMap::new();
        let mut list = serializer.serialize_seq(Some(self.0.len()))?;
        for stack in &self.0 {
            for frame in stack.iter() {
                if let Entry::Vacant(new) = known.entry(frame.address()) {
                    new.insert(to_raw_value(&Frame::of(frame)).map_err(S::Error::custom)?);
                }
            }
            let frames = stack.iter().map(|frame| &known[&frame.address()]);
            list.serialize_element(&frames.collect::<Vec<_>>())?;
        }
        list.end()
    }
}

impl<'de> Deserialize<'de> for Stacks {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(StacksVisitor)
    }
}

struct StacksVisitor;

impl<'de> Visitor<'de> for StacksVisitor {
    type Value = Stacks;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of stacks")
    }

    /// Equal frames are kept once.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Stacks, A::Error> {
        let mut known: HashMap<Frame, model::Frame> = HashMap::new();
        let mut stacks = Vec::new();
        while let Some(frames) = list.next_element::<Vec<Frame>>()? {
            let share = |frame| {
                known
                    .entry(frame)
                    .or_insert_with_key(|new| new.clone().into_model())
                    .clone()
            };
            stacks.push(frames.into_iter().map(share).collect());
        }
        Ok(Stacks(stacks))
    }
}

impl JsonSchema for Stacks {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Stacks".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        <Vec<Vec<Frame>>>::json_schema(generator)
    }
}
