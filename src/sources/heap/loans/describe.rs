//! From the graph's parties and trails back to the heap's threads, classes and fields.

use std::cell::OnceCell;

use hashbrown::HashSet;

use super::builder::Builder;
use crate::heap::{Heap, Object, ObjectId};
use crate::knowledge::CLASSES;
use crate::model::{Address, Basis, Claim, Claimant, Loan, Origin, Path, Step, Text};
use crate::ownership::{Actor, Party, Reach, Root, Trail};
use crate::pools::Member;

pub struct Describer<'b, 'a, 'h> {
    builder: &'b Builder<'a, 'h>,
    is_live_dump: bool,
    weakly_held: OnceCell<HashSet<ObjectId>>,
}

impl<'b, 'a, 'h> Describer<'b, 'a, 'h> {
    pub fn new(builder: &'b Builder<'a, 'h>, has_garbage: Option<bool>) -> Self {
        Self {
            builder,
            is_live_dump: has_garbage == Some(false),
            weakly_held: OnceCell::new(),
        }
    }

    pub fn loan(&self, member: &Member, reaches: &[Reach]) -> Loan {
        let mut loan = member.loan.clone();
        if !loan.claims.is_empty() {
            return loan;
        }
        let (by_actors, by_others) =
            reaches.split_at(reaches.partition_point(|at| matches!(at.by, Party::Actor(_))));
        let (idle, working): (Vec<&Reach>, Vec<&Reach>) =
            by_actors.iter().partition(|at| at.basis == Basis::Kept);
        working
            .into_iter()
            .for_each(|reach| self.add(reach, &mut loan));
        self.add_users_of_parts(member, &mut loan);
        let has_a_holder = !loan.claims.is_empty();
        loan.claims
            .extend(member.otherwise.filter(|_| !has_a_holder));
        // The open request has it then, and the ways from the event loop to that
        // request say no more.
        if loan.awaits_its_peer && !has_a_holder {
            return loan;
        }
        idle.into_iter()
            .chain(by_others)
            .for_each(|reach| self.add(reach, &mut loan));

        let orphan = by_others
            .iter()
            .find(|reach| reach.by == Party::Orphan)
            .and_then(|reach| reach.trail.as_ref());
        let survivor = orphan.filter(|trail| !has_a_holder && self.has_survived(trail));
        if let Some(trail) = survivor {
            loan.claims.push(Claimant::Unseen.on(Basis::Inferred));
            loan.paths.push(self.path(Origin::Unseen, trail));
        } else if loan.claims.is_empty() {
            // A wrapper that compiled code had would still be in the heap.
            let is_certain = member.is_wrapped && orphan.is_none();
            loan.claims.push(Claimant::Nobody.on(if is_certain {
                Basis::Unreferenced
            } else {
                Basis::Hideable
            }));
            loan.paths
                .extend(orphan.map(|trail| self.path(Origin::Garbage, trail)));
        }
        loan
    }

    fn add(&self, reach: &Reach, loan: &mut Loan) {
        let by = match reach.by {
            Party::Actor(actor) => self.claimant(actor),
            Party::Onlooker(actor) => self
                .claimant(actor)
                .thread()
                .map_or(Claimant::Structure, Claimant::Onlooker),
            Party::Queue => Claimant::Queue,
            Party::Callback => Claimant::Callback,
            Party::Structure => Claimant::Structure,
            Party::Unsearched => Claimant::Unseen,
            Party::Orphan => return,
        };
        loan.claims.push(Claim {
            by,
            basis: reach.basis,
        });
        loan.paths.extend(
            reach
                .trail
                .as_ref()
                .map(|trail| self.path(self.origin(by, reach.frame, trail), trail)),
        );
    }

    /// A frame that has only an inner part of the member counts too: compiled code drops what it no
    /// longer needs.
    fn add_users_of_parts(&self, member: &Member, loan: &mut Loan) {
        for part in member
            .parts
            .iter()
            .filter_map(|&id| self.builder.heap.object(id))
        {
            for local in self.builder.actors.threads_with_local(part) {
                let by = self.claimant(local.actor);
                let Claimant::Thread(thread) = by else {
                    continue;
                };
                if loan.claims.iter().all(|claim| claim.by != by) {
                    let origin = Origin::Local {
                        thread,
                        frame: local.frame,
                    };
                    loan.claims.push(by.on(Basis::Private));
                    loan.paths.push(Path {
                        origin,
                        steps: vec![step(part, None)],
                    });
                }
            }
        }
    }

    /// A collection has just run, so something has kept this alive. If it is no weak
    /// reference, it is unseen.
    fn has_survived(&self, trail: &Trail) -> bool {
        let is_weakly_held = |node| {
            self.weakly_held
                .get_or_init(|| weakly_held(self.builder.heap))
                .contains(&self.builder.id(node))
        };
        self.is_live_dump && !trail.nodes().any(is_weakly_held)
    }

    fn claimant(&self, actor: u32) -> Claimant {
        let actors = self.builder.actors;
        match actors.kinds[actor as usize] {
            Actor::Executor => Claimant::Task(actors.executor(actor)),
            Actor::Idle => Claimant::IdleThread(actors.threads[actor as usize].id),
            Actor::Working | Actor::Waiting => Claimant::Thread(actors.threads[actor as usize].id),
        }
    }

    fn origin(&self, by: Claimant, frame: Option<u32>, trail: &Trail) -> Origin {
        if let Some(thread) = by.thread() {
            return self.origin_in_thread(thread, frame, trail);
        }
        match (by, self.builder.graph.objects[trail.start()].root) {
            (Claimant::Task(executor), _) => Origin::Queue { executor },
            (_, Some(Root::Static(number))) => {
                let (class, slot) = self.builder.statics[number as usize];
                let class = self
                    .builder
                    .heap
                    .classes
                    .get(class)
                    .expect("a static root has a class");
                Origin::Static {
                    class: Text::symbol(&class.name),
                    field: Text::symbol(&*class.statics[slot as usize].0),
                }
            }
            _ => Origin::Shared,
        }
    }

    fn origin_in_thread(&self, thread: Address, frame: Option<u32>, trail: &Trail) -> Origin {
        let (first, slot) = (self.builder.object(trail.start()), trail.steps[0].1);
        match slot {
            Some(slot) if thread == first.id().into() => {
                let is_thread_local = CLASSES
                    .thread_local_fields
                    .contains(&first.slot_name(slot).as_str());
                if is_thread_local {
                    Origin::ThreadLocal { thread }
                } else {
                    Origin::ThreadField { thread }
                }
            }
            _ if self.builder.actors.key_of_entry(first).is_some() => {
                Origin::ThreadLocal { thread }
            }
            _ => Origin::Local { thread, frame },
        }
    }

    fn path(&self, origin: Origin, trail: &Trail) -> Path {
        let mut steps: Vec<Step> = trail
            .steps
            .iter()
            .map(|&(node, slot)| step(self.builder.object(node), slot))
            .collect();
        if trail.left_out > 0 {
            steps[trail.steps.len() / 2 - 1].field =
                Some(Text::symbol(format!("({} more objects)", trail.left_out)));
        }
        Path { origin, steps }
    }
}

fn step(object: Object<'_>, slot: Option<u32>) -> Step {
    let field = slot.map(|slot| Text::symbol(object.slot_name(slot)));
    Step {
        address: object.id().into(),
        class: object.class_text(),
        field,
    }
}

fn weakly_held(heap: &Heap<'_>) -> HashSet<ObjectId> {
    let mut targets = HashSet::new();
    for weak in &CLASSES.weak_fields {
        let holders = heap.instances(&[weak.class]);
        targets.extend(
            holders
                .into_iter()
                .filter_map(|holder| holder.id_of(weak.field).ok()?),
        );
    }
    targets
}
