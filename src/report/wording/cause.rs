//! A JVM's verdict in a few words that have nothing of that JVM alone, so that a fleet can be
//! grouped by them.

use super::Words;
use super::own_code::with_line;
use super::phrases::tally;
use super::tables::in_use;
use crate::diagnosis::{Finding, Verdict};
use crate::model::{Activity, Grade, Text, is_most};

/// It follows "17 of 20 are", or "1 of 20 is".
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub words: String,
    pub peer: Option<Text>,
}

/// What a line of the overview says beside the cause.
#[derive(Clone, Debug, Default)]
pub struct Particulars {
    /// Of the fullest pool.
    pub in_use: Option<String>,
    pub held_up: usize,
    pub place: Option<String>,
    pub fix: Option<String>,
}

impl<'a> Words<'a> {
    pub fn cause(&self) -> Cause {
        let Some(finding) = self.leading_finding() else {
            let words = if self.diagnosis.verdict == Verdict::Healthy {
                "healthy"
            } else {
                "not fully read"
            };
            return Cause {
                words: words.into(),
                peer: None,
            };
        };
        let peer = self.common_peer(finding);
        let maybe = if finding.grade() == Grade::Suspected && finding.kind != Verdict::Inconclusive
        {
            "perhaps "
        } else {
            ""
        };
        Cause {
            words: format!("{maybe}{}", self.state_of(finding, peer.as_ref())),
            peer,
        }
    }

    pub fn particulars(&self) -> Particulars {
        let finding = self.leading_finding();
        let own_pools = finding.into_iter().flat_map(|finding| self.pools(finding));
        let fullest = own_pools.max_by_key(|pool| pool.borrowed).or(self
            .snapshot
            .pools
            .iter()
            .max_by_key(|it| it.borrowed));
        let Some(finding) = finding else {
            return Particulars {
                in_use: fullest.map(in_use),
                ..Particulars::default()
            };
        };
        let callbacks: usize = self
            .pools(finding)
            .map(|pool| pool.callbacks as usize)
            .sum();
        Particulars {
            in_use: fullest.map(in_use),
            held_up: finding.culprits.len() + finding.victims.len() + callbacks,
            place: self.commonest_place(finding),
            fix: self.fixes(finding).into_iter().next(),
        }
    }

    /// A pool that is only busy is not the answer if something could not be read.
    fn leading_finding(&self) -> Option<&'a Finding> {
        let verdict = self.diagnosis.verdict;
        self.diagnosis
            .findings
            .first()
            .filter(|it| it.kind != Verdict::Saturated || it.kind == verdict)
    }

    /// The peer that most of the culprits are in a call to, or else the one that all
    /// the pools connect to.
    fn common_peer(&self, finding: &'a Finding) -> Option<Text> {
        let called = self
            .threads(&finding.culprits)
            .filter_map(|thread| Some((thread.socket.as_ref()?.peer.as_ref()?, ())));
        let endpoints = tally(self.pools(finding).map(|pool| (pool.endpoint.as_ref(), ())));
        let of_the_pools = if let [only] = &endpoints[..] {
            only.key
        } else {
            None
        };
        let is_about_calls = matches!(
            finding.kind,
            Verdict::HolderBlockedOnIo | Verdict::WorkersStalled | Verdict::EventLoopBlocked
        );
        let called = tally(called)
            .into_iter()
            .next()
            .filter(|it| is_about_calls && is_most(it.size, finding.culprits.len()));
        called.map(|group| group.key).or(of_the_pools).cloned()
    }

    fn commonest_place(&self, finding: &'a Finding) -> Option<String> {
        let stacks = tally(
            self.threads(&finding.culprits)
                .map(|thread| (thread.stack, thread)),
        );
        Some(with_line(
            &*self
                .code
                .innermost(self.snapshot.stack(stacks.first()?.first))?,
        ))
    }

    fn state_of(&self, finding: &'a Finding, peer: Option<&Text>) -> String {
        let connections = peer.map_or("connections".into(), |peer| {
            format!("connections to {peer}")
        });
        let place = self
            .commonest_place(finding)
            .map_or(String::new(), |place| format!(" at {place}"));
        let activities = tally(
            self.threads(&finding.culprits)
                .map(|thread| (thread.activity, ())),
        );
        let call = peer.map(|peer| match activities.first().map(|group| group.key) {
            Some(Activity::Reading) => format!("reading from {peer}"),
            Some(Activity::Writing) => format!("writing to {peer}"),
            Some(Activity::Connecting) => format!("connecting to {peer}"),
            _ => format!("waiting for an answer from {peer}"),
        });
        match finding.kind {
            Verdict::Deadlock | Verdict::TimedDeadlock if finding.pools.is_empty() => {
                format!("deadlocked{place}")
            }
            Verdict::Deadlock | Verdict::TimedDeadlock => format!("deadlocked on {connections}"),
            Verdict::DatabaseDeadlock => {
                format!("deadlocked through the database's locks, on {connections}")
            }
            Verdict::IdleInTransaction => {
                format!("waiting behind an idle transaction, on {connections}")
            }
            Verdict::Leak => format!("leaking {connections}"),
            Verdict::EventLoopBlocked => format!("blocking an event loop{place}"),
            Verdict::HolderBlockedOnIo | Verdict::WorkersStalled => {
                call.unwrap_or(format!("stalled{place}"))
            }
            Verdict::ValidationFailing => format!("failing the check of new {connections}"),
            Verdict::CreatorStuck => format!("unable to open {connections}"),
            Verdict::StrandedWaiters => {
                format!("waiting for {connections} in a pool that has room")
            }
            Verdict::HolderSleeping => format!("asleep while holding {connections}"),
            Verdict::CarriersPinned => "out of carriers for virtual threads".into(),
            Verdict::HoldersStalled => format!("holding {connections} for too long"),
            Verdict::Saturated => format!("busy, and short of {connections}"),
            Verdict::Inconclusive | Verdict::Healthy => {
                format!("not explained, in the pool of {connections}")
            }
        }
    }
}
