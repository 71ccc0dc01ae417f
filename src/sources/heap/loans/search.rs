//! Climbs from the members, one round of referrers at a time, until every way up ends at an actor
//! or in the application's shared objects.

use hashbrown::HashSet;
use rayon::prelude::*;

use super::builder::Builder;
use super::chains::climb_chains;
use super::garbage::Sample;
use crate::heap::{Heap, ObjectId, Referrers};
use crate::ownership::{Node, Search, Sharing};

// Past any of these, what is still unsearched counts as unknown, and the report says so.
const MAX_ROUNDS: usize = 512;
const MAX_REFERENCES: usize = 8_000_000;
const MAX_NODE_VISITS: usize = 40_000_000;
const MAX_READS_OF_THE_FILE: u64 = 24;
const MAX_BYTES_IF_SMALL: u64 = 4 << 30;

pub struct Outcome {
    pub sharing: Sharing,
    /// `None` if no round was needed.
    pub has_garbage: Option<bool>,
    pub reached_a_limit: bool,
}

pub fn run(builder: &mut Builder<'_, '_>, above_callbacks: bool) -> Outcome {
    let heap = builder.heap;
    let max_bytes = MAX_BYTES_IF_SMALL.max(MAX_READS_OF_THE_FILE * heap.outline.bytes.len() as u64);
    let (mut bytes, mut visits, mut rounds) = (0, 0, 0);
    let (mut has_garbage, mut popular, mut tries_chains) = (None, HashSet::<Node>::new(), true);
    loop {
        let sharing = Sharing::of(&builder.graph);
        let frontier = sharing.still_to_search(&builder.graph, above_callbacks);
        let room = MAX_REFERENCES.saturating_sub(builder.graph.objects.edge_count());
        visits += builder.graph.len();
        let reached_a_limit =
            rounds == MAX_ROUNDS || room == 0 || visits > MAX_NODE_VISITS || bytes > max_bytes;
        if frontier.is_empty() || reached_a_limit {
            return Outcome {
                sharing,
                has_garbage,
                reached_a_limit,
            };
        }
        if rounds > 0
            && std::mem::replace(&mut tries_chains, false)
            && climb_chains(builder, &frontier, room)
        {
            continue;
        }

        // An object with a great many referrers mostly turns out to be shared, so the others are
        // searched first.
        let (postponed, ordinary): (Vec<Node>, Vec<Node>) =
            frontier.iter().partition(|node| popular.contains(*node));
        let is_last_resort = ordinary.is_empty();
        let (asked, most) = match is_last_resort {
            true => (&postponed, (room / postponed.len()) as u32),
            false => (&ordinary, Heap::POPULAR),
        };
        let sample = has_garbage.is_none().then(|| Sample::take(builder));
        let mut targets: HashSet<ObjectId> = asked.iter().map(|&node| builder.id(node)).collect();
        targets.extend(sample.iter().flat_map(|sample| &sample.0));
        let mut referrers = heap.referrers(&targets, most);
        if referrers.references.len() > room || (is_last_resort && !referrers.popular.is_empty()) {
            return Outcome {
                sharing,
                has_garbage,
                reached_a_limit: true,
            };
        }
        if let Some(sample) = sample {
            has_garbage = Some(sample.shows_garbage(&referrers.references));
            referrers
                .references
                .retain(|reference| builder.node(reference.to).is_some());
        }
        (bytes, rounds, tries_chains) = (bytes + referrers.bytes_read, rounds + 1, true);
        popular.extend(referrers.popular.iter().filter_map(|&id| builder.node(id)));
        add_referrers(builder, asked, &referrers);
    }
}

fn add_referrers(builder: &mut Builder<'_, '_>, asked: &[Node], referrers: &Referrers) {
    /// Looked up in parallel, and in batches so that millions are never in memory together.
    const BATCH: usize = 1 << 16;
    let heap = builder.heap;
    for batch in referrers.references.chunks(BATCH) {
        let found: Vec<_> = batch
            .par_iter()
            .map(|&reference| (reference, heap.object(reference.from)))
            .collect();
        found
            .into_iter()
            .for_each(|(reference, from)| _ = builder.link(reference, from));
    }
    let unlisted: HashSet<&ObjectId> = referrers.popular.iter().collect();
    for &node in asked {
        if !unlisted.contains(&builder.id(node)) {
            builder.graph.objects[node].search = Search::Complete;
        }
    }
}
