//! Everything that is a string in JSON. Text goes through the allow-list again as it is read.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::export::mirror::Mirror;
use crate::model::{self, Text};

macro_rules! string {
    ($name:ident($model:ty), read: $read:expr, inline: $inline:literal, $schema:tt) => {
        #[derive(Clone, PartialEq, Eq, Hash)]
        pub struct $name($model);

        impl Mirror for $name {
            type Model = $model;

            fn of(model: &$model) -> Self {
                Self(model.clone())
            }

            fn into_model(self) -> $model {
                self.0
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(&self.0)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let read: fn(&str) -> Result<$model, &'static str> = $read;
                read(&String::deserialize(deserializer)?)
                    .map(Self)
                    .map_err(serde::de::Error::custom)
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                $inline
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

// An address is a string because JavaScript rounds integers above 2^53.
string!(Address(model::Address), read: str::parse, inline: false, {
    "type": "string",
    "pattern": "^0x[0-9a-f]+$",
    "description": "An object's address in the dump. A thread's id is the address of its Thread."
});
string!(Label(model::Label), read: str::parse, inline: false, {
    "type": "string",
    "pattern": "^[PLFE][1-9][0-9]*$",
    "description": "A pool, lock, future or executor, by its position in its list, from 1."
});
string!(Stamp(i64), read: |text| text.parse().map_err(|_| "a stamp is a number"), inline: true, { "type": "string" });
string!(Symbol(Text), read: |text| Ok(Text::symbol(text)), inline: true, { "type": "string" });
string!(Name(Text), read: |text| Ok(Text::name(text)), inline: true, { "type": "string" });
string!(Table(Text), read: |text| Text::table(text).ok_or("a table's name is one word"), inline: true, { "type": "string" });
string!(Endpoint(Text), read: endpoint, inline: true, { "type": "string" });

impl Copy for Address {}
impl Copy for Label {}

fn endpoint(text: &str) -> Result<Text, &'static str> {
    let parts = text
        .rsplit_once(':')
        .and_then(|(host, port)| Some((host, port.parse().ok()?)));
    parts
        .and_then(|(host, port)| Text::endpoint(host, port))
        .ok_or("an endpoint looks like db:5432")
}
