//! A short search forward from the threads, which finds the likely paths to the members.
//!
//! Only a search for referrers can say that nothing else refers to an object, and each round of
//! that climbs one level. With these paths known, one round confirms all their levels together.
//! Whatever this misses, further rounds find.

use hashbrown::HashMap;
use rayon::prelude::*;

use super::builder::Builder;
use crate::heap::{Object, ObjectId, Reference};
use crate::ownership::Node;

const MAX_OBJECTS: usize = 60_000;
const MAX_OBJECTS_PER_START: u32 = 1024;
const MAX_ARRAY_SLOTS: usize = 512;
/// What this many others have come to as well is likely shared, and not worth entering.
const CROWD: usize = 3;

struct Reached<'h> {
    /// The first thread, pool or member to reach it, whose budget it is charged to.
    start: u32,
    /// How many more have reached it since, roughly.
    others: usize,
    /// Set once it has been entered.
    object: Option<Object<'h>>,
}

struct Forward<'h> {
    reached: HashMap<ObjectId, Reached<'h>>,
    spent: Vec<u32>,
}

/// Adds the references that lead to a member. Returns how many of the application's
/// locals the dump lacks.
pub fn add_likely_paths(builder: &mut Builder<'_, '_>) -> u32 {
    let handles: Vec<Node> = builder.graph.nodes().collect();
    let mut structures: Vec<ObjectId> = builder.pool_parts.iter().copied().collect();
    structures.extend(handles.iter().map(|&handle| builder.id(handle)));
    structures.sort_unstable();

    let threads = builder.actors.threads.len();
    let mut forward = Forward {
        reached: HashMap::new(),
        spent: vec![0; threads + structures.len()],
    };
    let starts = builder
        .actors
        .starting_points()
        .chain(structures.into_iter().zip(threads as u32..));
    let first_level = starts
        .filter(|&(id, start)| forward.reach(id, start))
        .map(|(id, _)| id)
        .collect();
    let mut references = forward.explore(builder, first_level);
    references.par_sort_unstable();
    climb(builder, handles, &references, |id| {
        forward.reached[&id].object
    });

    let heap = builder.heap;
    let locals: Vec<ObjectId> = builder
        .actors
        .locals_of_the_application()
        .into_iter()
        .collect();
    let is_missing = |id: &&ObjectId| {
        let is_entered = forward
            .reached
            .get(*id)
            .is_some_and(|reached| reached.object.is_some());
        !is_entered && heap.classes.get(**id).is_none() && heap.object(**id).is_none()
    };
    locals.par_iter().filter(is_missing).count() as u32
}

/// Adds those of `references`, which are sorted by target, that lead to `starts` by
/// any number of steps.
pub fn climb<'h>(
    builder: &mut Builder<'_, 'h>,
    mut starts: Vec<Node>,
    references: &[Reference],
    object: impl Fn(ObjectId) -> Option<Object<'h>>,
) {
    while let Some(node) = starts.pop() {
        let to = builder.id(node);
        let first = references.partition_point(|reference| reference.to < to);
        for &reference in references[first..]
            .iter()
            .take_while(|reference| reference.to == to)
        {
            starts.extend(object(reference.from).and_then(|from| builder.foresee(reference, from)));
        }
    }
}

impl<'h> Forward<'h> {
    /// Returns whether the object is new, and within the budgets.
    fn reach(&mut self, id: ObjectId, start: u32) -> bool {
        if let Some(known) = self.reached.get_mut(&id) {
            known.others += usize::from(known.start != start);
            return false;
        }
        self.spent[start as usize] += 1;
        let is_affordable =
            self.reached.len() < MAX_OBJECTS && self.spent[start as usize] <= MAX_OBJECTS_PER_START;
        if is_affordable {
            self.reached.insert(
                id,
                Reached {
                    start,
                    others: 0,
                    object: None,
                },
            );
        }
        is_affordable
    }

    /// Breadth first, from all starts at once. Returns every reference that it has read.
    fn explore(&mut self, builder: &Builder<'_, 'h>, mut level: Vec<ObjectId>) -> Vec<Reference> {
        let (mut references, mut is_first_level) = (Vec::new(), true);
        while !level.is_empty() {
            let is_worth_entering =
                |object: &Object<'h>| is_worth_entering(builder, *object, is_first_level);
            let uncrowded = level
                .par_iter()
                .filter(|id| self.reached[*id].others < CROWD);
            let entered: Vec<Object<'h>> = uncrowded
                .filter_map(|&id| builder.heap.object(id))
                .filter(is_worth_entering)
                .collect();
            level.clear();
            for object in entered {
                let reached = self.reached.get_mut(&object.id()).expect("it was reached");
                reached.object = Some(object);
                let start = reached.start;
                for (slot, to) in object.references() {
                    references.push(Reference {
                        to,
                        from: object.id(),
                        slot,
                    });
                    level.extend(self.reach(to, start).then_some(to));
                }
            }
            is_first_level = false;
        }
        references
    }
}

/// A thread or a pool's part is entered only where the search starts.
fn is_worth_entering(builder: &Builder<'_, '_>, object: Object<'_>, is_a_start: bool) -> bool {
    if object.slots().len() > MAX_ARRAY_SLOTS {
        false
    } else if builder.actors.is_thread_object(object.id())
        || builder.pool_parts.contains(&object.id())
    {
        is_a_start
    } else {
        !builder.is_barrier(object)
    }
}
