//! Reads any pool that a rule describes.

mod check;
mod draft;
mod members;
mod waiters;

use std::collections::BTreeSet;

pub use check::check_rules;
pub use draft::draft_rule;

use members::Stock;

use super::{PoolFacts, PoolReader};
use crate::heap::{Object, Read};
use crate::jvm::Jvm;
use crate::knowledge::{Amount, PoolRule, RulePurpose, is_jdk};
use crate::model::{Purpose, Role, Text};

pub struct Ruled<'r> {
    rule: &'r PoolRule,
    /// As `Class.method`.
    waiting_frames: Vec<String>,
    /// Those, and every other method of the pool that is on a stack.
    own_frames: Vec<String>,
}

impl<'r> Ruled<'r> {
    pub fn new(jvm: &Jvm<'_>, rule: &'r PoolRule) -> Self {
        // A method may be declared in a superclass or in a subclass.
        let classes = &jvm.heap.classes;
        let related = classes
            .matching(&[rule.class.get_ref()])
            .into_iter()
            .filter_map(|id| classes.get(id));
        let names = related
            .flat_map(|class| classes.lineage(class))
            .map(|class| class.name.as_str());
        let owners: BTreeSet<&str> = names.filter(|name| !is_jdk(name)).collect();

        let mut waiting_frames = Vec::new();
        for method in rule.waits_in.iter().map(|method| method.get_ref()) {
            if method.contains('.') {
                waiting_frames.push(method.clone());
            } else {
                waiting_frames.extend(owners.iter().map(|owner| format!("{owner}.{method}")));
            }
        }
        let stacks = if owners.is_empty() {
            &[]
        } else {
            &jvm.threads.stacks[..]
        };
        let inside = stacks
            .iter()
            .flat_map(|stack| stack.iter())
            .filter(|frame| owners.contains(frame.class.as_str()));
        let methods: BTreeSet<_> = inside.map(|frame| (&frame.class, &frame.method)).collect();
        let mut own_frames = waiting_frames.clone();
        own_frames.extend(
            methods
                .into_iter()
                .map(|(class, method)| format!("{class}.{method}")),
        );
        Self {
            rule,
            waiting_frames,
            own_frames,
        }
    }
}

impl PoolReader for Ruled<'_> {
    fn name(&self) -> &str {
        let class = self.rule.class.get_ref();
        self.rule
            .library
            .as_deref()
            .unwrap_or_else(|| class.rsplit(['.', '$']).next().unwrap_or(class))
    }

    fn anchors(&self) -> Vec<&str> {
        vec![self.rule.class.get_ref()]
    }

    fn bookkeeping(&self) -> Vec<&str> {
        self.rule.not_holders.iter().map(String::as_str).collect()
    }

    fn transit_frames(&self) -> Vec<&str> {
        self.own_frames.iter().map(String::as_str).collect()
    }

    fn read<'h>(&self, jvm: &Jvm<'h>, pool: Object<'h>) -> Read<Vec<PoolFacts>> {
        let rule = self.rule;
        let mut facts = PoolFacts::new(self.name(), purpose(rule.purpose), pool);
        facts.set_name(
            rule.name
                .as_ref()
                .and_then(|name| pool.text(name.get_ref())),
        );
        facts.pool.endpoint = rule
            .address
            .as_ref()
            .and_then(|path| pool.get(path.get_ref()).ok()?.as_socket_address());
        facts.pool.fails_fast = rule.fails_fast;
        let limit = amount(pool, rule.limit.get_ref())?;
        // No pool is meant to lend nothing, so a limit of 0 stands for none.
        facts.set_capacity(
            setting_name(pool, rule.limit.get_ref(), "its size"),
            if limit == 0 { -1 } else { limit },
        );
        if let Some(pending) = &rule.pending {
            let requests = Stock::read(pool, pending.get_ref())?;
            facts.set_requests(requests.listed().iter().map(Object::id).collect());
            facts.pool.callbacks = requests.len();
        }
        members::add(jvm, rule, pool, &mut facts)?;

        waiters::add(jvm, self, pool, &mut facts)?;
        if let Some(wait_limit) = &rule.wait_limit {
            let ms = amount(pool, wait_limit.get_ref())?;
            facts.set(
                Role::WaitLimit,
                setting_name(pool, wait_limit.get_ref(), "a time limit"),
                ms,
            );
            facts
                .waiters
                .iter_mut()
                .for_each(|waiter| waiter.timed = ms > 0);
        } else if !rule.waits_in.is_empty() {
            facts.name_setting(Role::WaitLimit, "a time limit on the wait");
        }
        if rule.library.is_none() {
            facts.pool.library = Text::symbol(
                pool.class_name()
                    .rsplit(['.', '$'])
                    .next()
                    .unwrap_or_default(),
            );
        }
        Ok(vec![facts])
    }
}

fn purpose(purpose: Option<RulePurpose>) -> Purpose {
    match purpose {
        Some(RulePurpose::Database) => Purpose::Database,
        Some(RulePurpose::Redis) => Purpose::Redis,
        Some(RulePurpose::Http) => Purpose::Http,
        None => Purpose::Other,
    }
}

/// A number, a `Duration` in milliseconds, or the length of an array.
fn amount(pool: Object<'_>, amount: &Amount) -> Read<i64> {
    match amount {
        Amount::Number(number) => Ok(*number),
        Amount::Field(path) => match pool.get(path) {
            Ok(array) if array.slots().len() > 0 => Ok(array.slots().len() as i64),
            _ => pool.millis(path),
        },
    }
}

/// The field's name, unless it is one inside the JDK, which the user has never seen.
fn setting_name<'a>(pool: Object<'_>, amount: &'a Amount, otherwise: &'a str) -> &'a str {
    let Amount::Field(path) = amount else {
        return otherwise;
    };
    let Some((parents, last)) = path.rsplit_once('.') else {
        return path;
    };
    if pool
        .get(parents)
        .is_ok_and(|parent| is_jdk(parent.class_name()))
    {
        otherwise
    } else {
        last
    }
}
