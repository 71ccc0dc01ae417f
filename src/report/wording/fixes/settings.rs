//! Settings by the names that the user knows: the library's, an SDK's or Spring Boot's.

use crate::diagnosis::Finding;
use crate::knowledge::{ADVICE, Client};
use crate::model::{NEVER_MS, Pool, Role, Setting, State, Thread};
use crate::report::wording::Words;
use crate::report::wording::phrases::{duration, list, tally};

const SETTINGS_SHOWN: usize = 3;

impl<'a> Words<'a> {
    /// `maxWaitMillis (now -1)`, once for each different setting among the finding's pools.
    pub(super) fn setting(&self, finding: &'a Finding, role: Role) -> Option<String> {
        self.setting_of(self.pools(finding), role)
    }

    fn setting_of(&self, pools: impl Iterator<Item = &'a Pool>, role: Role) -> Option<String> {
        let groups =
            tally(pools.filter_map(|pool| Some((self.named(pool, pool.setting(role)?), ()))));
        let names: Vec<String> = groups
            .into_iter()
            .take(SETTINGS_SHOWN)
            .map(|group| group.key)
            .collect();
        Some(list(&names)).filter(|names| !names.is_empty())
    }

    pub(super) fn named(&self, pool: &'a Pool, setting: &Setting) -> String {
        let sdk = self
            .threads(&pool.waiters)
            .next()
            .and_then(|waiter| self.client_of(waiter));
        let name = sdk
            .and_then(|sdk| sdk.renames.get(&*setting.name))
            .map_or(&*setting.name, String::as_str);
        let now = setting.value.as_ref().map(|value| format!("now {value}"));
        let property = ADVICE
            .libraries
            .get(&*pool.library)
            .and_then(|library| library.boot.get(&*setting.name));
        let notes: Vec<String> = now.into_iter().chain(self.in_boot(property)).collect();
        if notes.is_empty() {
            name.to_owned()
        } else {
            format!("{name} ({})", notes.join("; "))
        }
    }

    /// A property's name in the dump's version of Spring Boot, if it has that.
    fn in_boot(&self, property: Option<&String>) -> Option<String> {
        let version = self.snapshot.application.spring_boot.as_ref()?;
        let redis = if version.starts_with("1.") || version.starts_with("2.") {
            "spring.redis"
        } else {
            "spring.data.redis"
        };
        Some(property?.replace("{redis}", redis))
    }

    pub(super) fn binding_limit(&self, finding: &'a Finding) -> Role {
        if self
            .pools(finding)
            .any(|pool| pool.is_dry() && !pool.at_capacity())
        {
            Role::TotalCapacity
        } else {
            Role::Capacity
        }
    }

    /// Only where somebody waits without one. If it is set already, it does not cover that wait.
    pub(super) fn wait_limit(&self, finding: &'a Finding) -> Option<String> {
        let is_set = |pool: &Pool| {
            pool.wait_limit_ms()
                .is_some_and(|ms| (1..NEVER_MS).contains(&ms))
        };
        let is_endless = |pool: &&'a Pool| {
            !is_set(pool) && self.threads(&pool.waiters).any(Thread::waits_without_limit)
        };
        let setting = self.setting_of(self.pools(finding).filter(is_endless), Role::WaitLimit)?;
        Some(format!(
            "Set {setting}, so that a request fails instead of hanging."
        ))
    }

    /// The library that the application has called, and that the thread is now in.
    fn client_of(&self, thread: &Thread) -> Option<&'static Client> {
        let below = || {
            self.snapshot
                .stack(thread)
                .iter()
                .take_while(|frame| !self.code.has(frame))
        };
        let is_in = |package: &String| below().any(|frame| frame.class.starts_with(package));
        ADVICE
            .clients
            .iter()
            .find(|client| client.packages.iter().any(is_in))
    }

    /// `Set socketTimeout in the JDBC URL (in seconds)`, for the client that this
    /// thread is reading in.
    pub fn limit_the_read(&self, thread: &Thread) -> String {
        // A pool that sets the time-out on each connection overrules the URL.
        let mut pools = self
            .loans_of(thread.id)
            .iter()
            .map(|at| (self.snapshot.pool(at.pool), self.loan(*at)));
        let called =
            pools.find(|(pool, loan)| loan.session.is_some() && pool.is_in_a_call(loan, thread));
        if let Some((pool, setting)) =
            called.and_then(|(pool, _)| Some((pool, pool.setting(Role::ReadTimeout)?)))
        {
            return format!(
                "Shorten the pool's {}, in milliseconds",
                self.named(pool, setting)
            );
        }
        let client = self.client_of(thread);
        let name = client.map_or("the socket's time-out with setSoTimeout", |client| {
            &client.read_time_out
        });
        let unit = client.map_or("in milliseconds", |client| &client.unit);
        let now = thread
            .socket
            .as_ref()
            .and_then(|socket| socket.timeout_ms)
            .filter(|&ms| ms > 0);
        let notes = [
            Some(unit.to_owned()),
            now.map(|ms| format!("now {}", duration(ms.into()))),
            self.in_boot(client.and_then(|client| client.boot.as_ref())),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        let has_a_limit =
            now.is_some() || (client.is_some() && thread.state == State::TimedWaiting);
        format!(
            "{} {name} ({})",
            if has_a_limit { "Shorten" } else { "Set" },
            notes.join("; ")
        )
    }
}
