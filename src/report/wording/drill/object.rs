//! `--object`: which pool, loan, lock or executor an address belongs to.

use super::MATCHES_SHOWN;
use crate::model::{Address, Part, Pool};
use crate::report::NotFound;
use crate::report::document::{Block, Document, Fact, Tone};
use crate::report::wording::Words;
use crate::report::wording::phrases::{pool_title, simple_name, who};

impl<'a> Words<'a> {
    pub fn object_at(&self, query: &str) -> Result<Document, NotFound> {
        let address: Address = query
            .parse()
            .map_err(|cause| NotFound(format!("{query} is no address: {cause}")))?;
        let (mut roles, mut pools) = (Vec::new(), Vec::new());
        for pool in &self.snapshot.pools {
            let before = roles.len();
            roles.extend(self.roles_in_pool(pool, address));
            pools.extend((roles.len() > before).then_some(pool.label));
        }
        let snapshot = self.snapshot;
        roles.extend(
            snapshot
                .locks
                .iter()
                .filter(|lock| lock.address == Some(address))
                .map(|lock| self.lock_line(lock.label)),
        );
        roles.extend(
            snapshot
                .executors
                .iter()
                .filter(|executor| executor.address == address)
                .map(|executor| format!("executor {}", self.executor_line(executor))),
        );
        roles.extend(
            snapshot
                .futures
                .iter()
                .filter(|future| future.address == address)
                .map(|future| {
                    format!(
                        "{}, awaited by {}",
                        self.noun(future.label),
                        who(self.threads(&future.waiters))
                    )
                }),
        );
        if snapshot.thread_index(address).is_some() {
            return self.threads_named(query);
        }
        if roles.is_empty() {
            return Err(NotFound(format!(
                "{address} is not part of a pool, a loan, a contended lock or an executor. An \
                 address from a thread dump is stale if the heap dump collected garbage first; \
                 ask for the thread with --thread instead"
            )));
        }
        let mut document = Document::default();
        document.push(Block::Headline {
            tone: Tone::Good,
            title: address.to_string(),
            text: roles.remove(0) + ".",
        });
        document
            .blocks
            .extend(self.pool_table(&pools).filter(|_| !pools.is_empty()));
        document.facts([Fact::new("Also", self.cut(roles, MATCHES_SHOWN, "roles"))]);
        document.push(self.footer());
        Ok(document)
    }

    fn roles_in_pool(&self, pool: &'a Pool, address: Address) -> Vec<String> {
        let class_in = |parts: &mut dyn Iterator<Item = &Part>| {
            parts
                .filter(|part| part.address == address)
                .map(|part| simple_name(&part.class).to_owned())
                .next()
        };
        let of_pool = format!(
            "{} ({}, {} {})",
            pool.label,
            pool_title(pool),
            simple_name(&pool.class),
            pool.address
        );
        let mut roles: Vec<String> = class_in(&mut pool.parts.iter())
            .map(|class| format!("a {class} of pool {of_pool}"))
            .into_iter()
            .collect();
        roles.extend(
            class_in(&mut pool.idle_parts.iter())
                .map(|class| format!("the {class} of an idle connection of {of_pool}")),
        );
        for loan in &pool.loans {
            let on_path = || {
                loan.paths
                    .iter()
                    .flat_map(|path| &path.steps)
                    .find(|step| step.address == address)
            };
            let role = class_in(&mut loan.member.iter().chain(&loan.parts))
                .map(|class| format!("the {class} of"));
            let role = role.or_else(|| {
                on_path().map(|step| format!("a {} that leads to", simple_name(&step.class)))
            });
            roles.extend(role.map(|role| {
                format!(
                    "{role} a connection lent by {of_pool}: {}",
                    self.holder_of(loan)
                )
            }));
        }
        roles
    }
}
