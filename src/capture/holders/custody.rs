//! Decides who has each member, and says whatever is in doubt.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::ancestry::{Ancestry, Via, Walk};
use super::graph::{Graph, Node};
use super::holds::{Hold, Holds, Trail, step, trail_to};
use super::owners::{Owner, Owners};
use crate::heap::{Heap, Object};
use crate::pools::Member;
use crate::snapshot::{Custody, Doubt, Loan, Origin, Path};

/// A loan with more holders than this has no paths for the rest.
const MAX_PATHS: usize = 8;

struct Judge<'a, 'h> {
    heap: &'h Heap<'h>,
    ancestry: &'a Ancestry,
    holds: Holds<'a, 'h>,
    /// From the application's own roots, through per-thread objects too.
    listed: Walk,
    /// From the nodes whose referrers are not all known.
    below_unsearched: Walk,
    /// From the nodes that nothing refers to.
    below_garbage: Walk,
    some_references_unseen: bool,
}

/// All that is known of one member.
struct Evidence<'a> {
    handles: Vec<usize>,
    /// The holds of owners that are at work, and of idle threads.
    working: Vec<&'a Hold>,
    idle: Vec<&'a Hold>,
    /// A way to it through shared objects alone.
    kept: Option<Trail>,
    /// Some reference to it may not have been seen.
    unseen: bool,
}

/// One loan for each of `members`.
pub fn decide<'h>(
    heap: &'h Heap<'h>,
    owners: &Owners<'_>,
    graph: &Graph<'_, 'h>,
    ancestry: &Ancestry,
    members: &[&Member],
    some_references_unseen: bool,
) -> Vec<Loan> {
    let nodes: Vec<&Node<'h>> = ancestry.ids.iter().map(|id| &graph.nodes[id]).collect();
    let below = |test: fn(&Node<'_>) -> bool| {
        ancestry.walk((0..nodes.len()).filter(|&at| test(nodes[at])), |node| !ancestry.is_shared(node))
    };
    let judge = Judge {
        heap,
        ancestry,
        listed: ancestry.walk(ancestry.tops.iter().copied(), |_| true),
        below_unsearched: below(is_unsearched),
        below_garbage: below(|node| {
            !node.is_handle && !node.in_pool && node.parents.is_empty() && node.grips.is_empty()
        }),
        some_references_unseen,
        holds: Holds::follow(owners, ancestry, nodes),
    };
    members.par_iter().map(|member| judge.loan(member)).collect()
}

fn is_unsearched(node: &Node<'_>) -> bool {
    !node.complete || node.obscure
}

impl Judge<'_, '_> {
    fn loan(&self, member: &Member) -> Loan {
        let mut loan = member.loan.clone();
        if loan.custody != Custody::Unknown {
            return loan;
        }
        let evidence = self.evidence(member);
        let working = self.paths_of_owners(member, &evidence);
        for owner in working.keys() {
            match *owner {
                Owner::Thread(index) => loan.holders.push(self.holds.owners.threads[index as usize].id),
                Owner::Task(executor, _) => loan.queued_in.push(executor),
                Owner::OpenWork(_) => {}
            }
        }
        loan.queued_in.dedup();

        let has_open_work = working.keys().any(|owner| matches!(owner, Owner::OpenWork(_)));
        let elsewhere = self.pending_work(&evidence).or(has_open_work.then_some(Custody::Async));
        loan.custody = match elsewhere {
            // A thread that has put it into a queue has given it away, though its variable remains.
            Some(Custody::Queued) => Custody::Queued,
            _ if !loan.holders.is_empty() => Custody::Held,
            Some(custody) => custody,
            None if !loan.queued_in.is_empty() => Custody::Queued,
            None if evidence.unseen => Custody::Unknown,
            None if evidence.kept.is_some() || !evidence.idle.is_empty() => Custody::Kept,
            None => member.unreferenced,
        };
        if loan.custody == Custody::Held {
            loan.doubt = elsewhere.map(|_| Doubt::HandedOn).or_else(|| self.doubt(&evidence, member.fresh));
        } else if elsewhere.is_some() {
            loan.queued_in.clear();
        }
        let keepers = self.paths_of_keepers(&evidence, loan.custody == Custody::Lost);
        loan.paths = working.into_values().take(MAX_PATHS).chain(keepers).collect();
        loan
    }

    fn evidence(&self, member: &Member) -> Evidence<'_> {
        let handles: Vec<usize> = member.handles.iter().filter_map(|&id| self.ancestry.index(id)).collect();
        let mut holds: Vec<&Hold> =
            handles.iter().filter_map(|handle| self.holds.of_handle.get(handle)).flatten().collect();
        holds.sort_by_key(|hold| hold.grip.owner);
        holds.dedup_by_key(|hold| hold.grip.owner);
        let (idle, working) = holds.into_iter().partition(|hold| self.holds.owners.is_idle(hold.grip.owner));
        let kept = handles.iter().find(|&&handle| self.ancestry.kept[handle].is_some());
        Evidence {
            working,
            idle,
            kept: kept.map(|&handle| trail_to(handle, |at| self.ancestry.kept[at].unwrap_or(Via::Start))),
            unseen: self.some_references_unseen
                || handles.len() < member.handles.len()
                || handles.iter().any(|handle| self.below_unsearched.via.contains_key(handle)),
            handles,
        }
    }

    /// A frame that has only an inner part of the member counts too: compiled code drops what it no longer needs.
    fn paths_of_owners(&self, member: &Member, evidence: &Evidence<'_>) -> BTreeMap<Owner, Path> {
        let owners = self.holds.owners;
        let mut paths: BTreeMap<Owner, Path> =
            evidence.working.iter().map(|hold| (hold.grip.owner, self.path_of(hold))).collect();
        for &part in &member.parts {
            for grip in owners.as_local(part).filter(|grip| !owners.is_idle(grip.owner)) {
                let steps = self.heap.object(part).map(|part| step(part, None)).into_iter().collect();
                paths
                    .entry(grip.owner)
                    .or_insert_with(|| Path { origin: self.holds.origin(&Hold { grip, trail: Vec::new() }), steps });
            }
        }
        paths
    }

    fn paths_of_keepers(&self, evidence: &Evidence<'_>, is_lost: bool) -> Vec<Path> {
        let idle = evidence.idle.iter().take(MAX_PATHS).map(|hold| self.path_of(hold));
        let kept = evidence.kept.as_ref().map(|trail| self.holds.path(self.holds.keeper(trail[0].0), trail));
        let dropped = is_lost.then(|| self.below_garbage.trail_to_any(&evidence.handles)).flatten();
        idle.chain(kept).chain(dropped.map(|trail| self.holds.path(Origin::Garbage, &trail))).collect()
    }

    fn path_of(&self, hold: &Hold) -> Path {
        self.holds.path(self.holds.origin(hold), &hold.trail)
    }

    /// A reference can be left over from an earlier loan, and a bare local even from this one: an interpreted
    /// frame keeps it long after the member has gone back or on.
    fn doubt(&self, evidence: &Evidence<'_>, fresh: bool) -> Option<Doubt> {
        let (holds, nodes) = (&evidence.working, &self.holds.nodes);
        let passes = |hold: &Hold, test: &dyn Fn(usize) -> bool| {
            hold.trail.iter().any(|&(node, _)| !nodes[node].is_handle && test(node))
        };
        let all_bare = holds.iter().all(|hold| !passes(hold, &|_| true));
        let all_pass = |test: &dyn Fn(usize) -> bool| {
            !holds.is_empty()
                && holds.iter().all(|hold| passes(hold, &|node| test(node) && !self.ancestry.per_thread[node]))
        };
        let is_contested = |node: usize| {
            self.holds.reachers[node] > 1 || nodes[node].occupant.is_some() && self.listed.via.contains_key(&node)
        };
        let all_listed =
            !holds.is_empty() && holds.iter().all(|hold| passes(hold, &|node| self.listed.via.contains_key(&node)));
        if evidence.kept.is_some() && (all_bare || !fresh) || all_bare && !evidence.idle.is_empty() {
            Some(Doubt::AlsoKept)
        } else if self.holds.owners.own_work_is_scheduled && all_listed {
            Some(Doubt::Watched)
        } else if all_pass(&is_contested) {
            Some(Doubt::SharedObject)
        } else if all_bare && evidence.unseen && !fresh || all_pass(&|node| is_unsearched(nodes[node])) {
            Some(Doubt::UnseenReferences)
        } else {
            None
        }
    }

    /// Whether it lies in a work queue, or beside an open request. Either way another thread is to have it.
    fn pending_work(&self, evidence: &Evidence<'_>) -> Option<Custody> {
        let object = |step: &(usize, Option<u32>)| self.holds.nodes[step.0].object;
        let is_work_queue =
            |object: Object<'_>| object.is_a("java.util.AbstractQueue") && object.has("notEmpty|available|transferer");
        let is_open_request = |object: Object<'_>| {
            object.is_a("core.AsyncContextImpl") && object.id_of("request").is_ok_and(|request| request.is_some())
        };
        let listed = self.listed.trail_to_any(&evidence.handles).unwrap_or_default();
        let nearest = || listed.iter().rev().skip(1).take(4).map(object).filter(|object| !object.is_array());
        if nearest().flat_map(Object::references).filter_map(|(_, id)| self.heap.object(id)).any(is_open_request) {
            return Some(Custody::Async);
        }
        // Bare members in a queue, which no thread has in hand, are a heap of connections and not a list of jobs.
        let is_heap = evidence.working.is_empty()
            && nearest().next().is_some_and(|container| container.class_name().starts_with("java.util."));
        let mut trails =
            evidence.working.iter().map(|hold| &hold.trail).chain([&listed].into_iter().filter(|_| !is_heap));
        trails.any(|trail| trail.iter().map(object).any(is_work_queue)).then_some(Custody::Queued)
    }
}

impl Walk {
    fn trail_to_any(&self, ends: &[usize]) -> Option<Trail> {
        ends.iter().find(|end| self.via.contains_key(*end)).map(|&end| trail_to(end, |at| self.via[&at]))
    }
}
