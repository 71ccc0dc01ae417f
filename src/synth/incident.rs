//! The objects of a ring of exhausted pools.

use super::Recipe;
use super::classes::Class;
use super::objects::Value::{Flag, Int, Long, Ref};
use super::objects::{Number, Object, OwnedObject, PlantedThread, TAKEN_AT_MS, Value};

const QUEUED_PER_HOLDER: u32 = 3;
/// A `threadStatus`: alive, and parked with no time limit.
const PARKED: i32 = 0x291;
/// The `waitStatus` of a node in a condition's queue.
const ON_CONDITION: i32 = -2;

#[derive(Default)]
pub struct Incident {
    pub objects: Vec<OwnedObject>,
    pub threads: Vec<PlantedThread>,
}

impl Incident {
    pub fn plant(recipe: &Recipe) -> Self {
        let mut incident = Self::default();
        let allocated = incident.instance(Class::State, &[]);
        incident.add(Object::Bytes(recipe.payload.clone()));
        // What every worker reaches: all the pools, and the ballast, which starts
        // right after these objects.
        let beans = incident.reserve();
        let pools: Vec<(Number, Number)> = (0..recipe.pools)
            .map(|_| (incident.reserve(), incident.reserve()))
            .collect();
        for (&(pool, condition), &(next_pool, next_condition)) in
            pools.iter().zip(pools.iter().cycle().skip(1))
        {
            let connections: Vec<Number> = (0..recipe.capacity)
                .map(|_| incident.instance(Class::Connection, &[Ref(pool)]))
                .collect();
            incident.pool(pool, condition, &connections, allocated);
            let held = connections
                .iter()
                .map(|&connection| Some((pool, connection)));
            let mut first_waiter = 0;
            for held in held.chain((0..recipe.capacity * QUEUED_PER_HOLDER).map(|_| None)) {
                let thread =
                    incident.worker(held, recipe.depth, next_condition, [next_pool, beans]);
                first_waiter = incident.instance(
                    Class::WaitNode,
                    &[Ref(thread), Int(ON_CONDITION), Ref(first_waiter)],
                );
            }
            incident.set(
                next_condition,
                Object::Instance(Class::Condition, vec![Ref(first_waiter)]),
            );
        }
        let ballast = incident.objects.len() as Number + 1;
        incident.set(
            beans,
            Object::Array(pools.iter().map(|pool| pool.0).chain([ballast]).collect()),
        );
        incident
    }

    fn pool(&mut self, pool: Number, condition: Number, connections: &[Number], allocated: Number) {
        let borrowed_at = Long(TAKEN_AT_MS - 600_000);
        let mut pooled = |&connection| {
            (
                self.instance(Class::Link, &[Ref(0)]),
                self.instance(
                    Class::Pooled,
                    &[Ref(connection), Ref(allocated), borrowed_at, borrowed_at],
                ),
            )
        };
        let entries: Vec<_> = connections.iter().map(&mut pooled).collect();
        let (all, sync, size) = (
            self.map(&entries),
            self.instance(Class::Link, &[Ref(0)]),
            connections.len() as i64,
        );
        let lock = self.instance(Class::Lock, &[Ref(sync)]);
        let deque = self.instance(Class::Deque, &[Int(0), Ref(lock), Ref(condition)]);
        let own = [Ref(deque), Ref(all), Ref(sync), Long(size), Int(0)];
        let inherited = [
            Int(size as i32),
            Long(-1),
            Flag(true),
            Flag(false),
            Flag(false),
            Long(size),
            Long(size),
            Long(0),
            Long(0),
            Long(0),
        ];
        self.set(
            pool,
            Object::Instance(Class::Pool, [&own[..], &inherited].concat()),
        );
    }

    fn worker(
        &mut self,
        held: Option<(Number, Number)>,
        depth: u32,
        condition: Number,
        [wanted, beans]: [Number; 2],
    ) -> Number {
        let number = self.threads.len() + 1;
        let text = self.add(Object::Bytes(format!("worker-{number}").into_bytes()));
        let name = self.instance(Class::String, &[Ref(text), Int(0), Flag(false)]);
        let thread = self.instance(
            Class::Thread,
            &[Ref(name), Long(number as i64), Int(PARKED), Ref(condition)],
        );
        let map = self.map(held.as_slice());
        let connections = (0..depth).fold(map, |next, _| self.instance(Class::Link, &[Ref(next)]));
        let pipeline = self.instance(Class::Pipeline, &[Ref(connections)]);
        self.threads.push(PlantedThread {
            object: thread,
            locals: vec![
                (0, condition),
                (1, wanted),
                (2, pipeline),
                (2, beans),
                (3, thread),
            ],
        });
        thread
    }

    fn map(&mut self, entries: &[(Number, Number)]) -> Number {
        let nodes = entries
            .iter()
            .map(|&(key, value)| {
                self.instance(Class::MapNode, &[Int(0), Ref(key), Ref(value), Ref(0)])
            })
            .collect();
        let table = self.add(Object::Array(nodes));
        self.instance(Class::Map, &[Ref(table)])
    }

    fn instance(&mut self, class: Class, values: &[Value]) -> Number {
        self.add(Object::Instance(class, values.to_vec()))
    }

    fn reserve(&mut self) -> Number {
        self.add(Object::Array(Vec::new()))
    }

    fn add(&mut self, object: OwnedObject) -> Number {
        self.objects.push(object);
        self.objects.len() as Number
    }

    fn set(&mut self, number: Number, object: OwnedObject) {
        self.objects[number as usize - 1] = object;
    }
}
