//! When the request that a server's worker is answering arrived.

use rayon::prelude::*;

use crate::heap::Object;
use crate::jvm::{JavaThread, Jvm, Stamp};
use crate::knowledge::CLASSES;
use crate::model::stack::{self, Duty};

/// One entry for each thread.
pub fn arrivals<'h>(jvm: &Jvm<'h>) -> Vec<Option<Stamp>> {
    let serves: Vec<bool> = jvm
        .threads
        .stacks
        .par_iter()
        .map(|frames| stack::duty(frames) == Duty::Request)
        .collect();
    let classes = jvm.heap.classes.matching(
        &CLASSES
            .request_stamps
            .iter()
            .map(|it| it.class)
            .collect::<Vec<_>>(),
    );
    let has_a_stamp = |object: &Object<'h>| {
        object
            .class()
            .is_some_and(|class| classes.contains(&class.id))
    };
    let arrival = |thread: &JavaThread<'h>| {
        thread
            .stack
            .filter(|&stack| serves[stack as usize] && !classes.is_empty())?;
        // The server's frames are the outer ones.
        thread
            .locals
            .iter()
            .rev()
            .filter_map(|local| jvm.heap.object(local.object))
            .filter(has_a_stamp)
            .find_map(stamp_in)
    };
    jvm.threads.all.par_iter().map(arrival).collect()
}

fn stamp_in(object: Object<'_>) -> Option<Stamp> {
    let mut places = CLASSES
        .request_stamps
        .iter()
        .filter(|place| object.is_a(place.class));
    places.find_map(|place| {
        let value = object.int(place.field).ok().filter(|&value| value != -1)?;
        if place.nanos {
            Stamp::nanos(value)
        } else {
            Stamp::wall(value)
        }
    })
}
