//! What could not be read, and how to get it.

use bytesize::ByteSize;

use super::crowds::HEAP_DUMP;
use super::phrases::{agree, count, list, simple_name, tally};
use super::{LONGER_LIST, Words};
use crate::diagnosis::Verdict;
use crate::model::Gap;
use crate::report::document::{Block, Fact};

const TAKE_AGAIN: &str = "Take the dump with `jcmd PID GC.heap_dump FILE`";
const TAKE_THREADS: &str = "Take one with `jcmd PID Thread.print -l`";
const SHARE_EXPORT: &str = "Run `poolproof export` on the original, and share that";

impl Words<'_> {
    pub fn gaps(&self) -> Fact {
        let findings = &self.diagnosis.findings;
        let has_a_crowd = findings
            .iter()
            .any(|finding| finding.kind == Verdict::WorkersStalled);
        // The findings have said these already, or make them beside the point.
        let matters = |gap: &&Gap| match gap {
            Gap::NoKnownPool { .. } | Gap::NoHeap => findings.is_empty(),
            Gap::UnknownPool { waiters: 1.., .. } => !has_a_crowd,
            Gap::TakenInTurn => false,
            _ => true,
        };
        let lines = tally(
            self.snapshot
                .gaps
                .iter()
                .filter(matters)
                .map(|gap| (describe(gap), ())),
        )
        .into_iter()
        .map(|group| group.key);
        let lacks_stacks = self.snapshot.has_hidden_stacks()
            && self.snapshot.threads.iter().any(|it| it.stack.is_none());
        let to_add = "A thread dump from `jcmd PID Thread.dump_to_file -format=json \
             FILE` shows where they are.";
        let to_add = (lacks_stacks && !self.has_a_thread_dump()).then(|| to_add.into());
        Fact::new(
            "Not read",
            self.cut(lines.chain(to_add).collect(), LONGER_LIST, "gaps"),
        )
    }

    /// For a pool of the user's own, in which threads wait.
    pub fn draft_rule(&self) -> Option<Block> {
        let lines = self.snapshot.gaps.iter().find_map(|gap| match gap {
            Gap::UnknownPool { draft_rule, .. } if !draft_rule.is_empty() => Some(draft_rule),
            _ => None,
        })?;
        let heading = "# To see who holds this pool's connections, check this guess, save it, \
             and add --rules FILE.";
        Some(Block::Listing(
            std::iter::once(heading)
                .chain(lines.iter().map(|it| it.as_str()))
                .map(String::from)
                .collect(),
        ))
    }
}

fn describe(gap: &Gap) -> String {
    match gap {
        Gap::CutShort { at, roots_lost } => {
            let lost = match roots_lost {
                true => "The threads' stacks and locals were lost, and perhaps objects",
                false => "Objects after that point were lost",
            };
            format!(
                "the dump is cut short at byte {at}. {lost}. Copy it again, or check \
                 that the JVM's disk had room."
            )
        }
        Gap::Damaged { bytes: 0, .. } => {
            "the dump is damaged: its segments do not fit their lengths. Copy it again.".into()
        }
        Gap::Damaged { at, bytes } => {
            format!(
                "the dump is damaged at byte {at}, and {} after it cannot be parsed. \
                 Copy it again.",
                ByteSize(*bytes)
            )
        }
        Gap::NoFrameRoots => format!(
            "the dump records no local variables, so holders cannot be found; jhsdb and \
             old JVMs write it so. {TAKE_AGAIN}."
        ),
        Gap::Redacted {
            numbers_intact: true,
        } => {
            format!(
                "the dump is redacted: its strings are blank, so names and endpoints are \
                 missing. {SHARE_EXPORT}."
            )
        }
        Gap::Redacted { .. } => format!(
            "the dump is redacted: its numbers or class names are overwritten, so no \
             pool can be read. {SHARE_EXPORT}."
        ),
        Gap::HiddenStacks { threads } => format!(
            "JDK 21 omits the stacks of {}, so what they hold is unknown. JDK 22 and \
             later record them.",
            count(*threads as usize, "unmounted virtual thread")
        ),
        Gap::MissingClasses { classes } => format!(
            "the dump lacks the record of {classes} of its classes, so some references \
             cannot be read. {TAKE_AGAIN}."
        ),
        Gap::MissingObjects { objects } => {
            format!(
                "the dump lacks {} that threads are using. {TAKE_AGAIN}.",
                count(*objects as usize, "object")
            )
        }
        Gap::SearchLimit { loans } => format!(
            "so many objects lead to {} that the search for holders stopped at its limit.",
            count(*loans as usize, "loan")
        ),
        Gap::UnknownPool {
            class, waiters: 0, ..
        } => format!("{class} is a pool that poolproof cannot read."),
        Gap::UnknownPool { class, waiters, .. } => format!(
            "{} {} in {class}, which looks like a pool, in a way that poolproof cannot read.",
            count(*waiters as usize, "thread"),
            agree(*waiters as usize, "waits", "wait")
        ),
        Gap::Unreadable {
            class,
            address,
            cause,
        } => {
            format!(
                "{} {address} could not be read: {cause}.",
                simple_name(class)
            )
        }
        Gap::NoHeap => format!(
            "a thread dump shows no leak that nobody waits on yet, and no backlog, so workers \
             that wait on a queue pass for idle. A heap dump shows both: {HEAP_DUMP}."
        ),
        Gap::SomeThreads => {
            format!(
                "the thread dump is cut short, has broken lines, or lists only some \
                 threads. {TAKE_THREADS}."
            )
        }
        Gap::TakenInTurn => "the threads were not all taken at one moment.".into(),
        Gap::ShortStacks { threads } => format!(
            "the stacks of {} are cut short, so it does not show whom their waits hold up. {TAKE_THREADS}.",
            count(*threads as usize, "thread")
        ),
        Gap::UnknownStates { threads } => {
            format!(
                "this form does not say whether {} run or are blocked. {TAKE_THREADS}.",
                count(*threads as usize, "thread")
            )
        }
        Gap::UnknownOwners { threads } => format!(
            "this form does not say who owns the locks that {} {} for. {TAKE_THREADS}.",
            count(*threads as usize, "thread"),
            agree(*threads as usize, "waits", "wait")
        ),
        Gap::NoVirtualThreads => {
            "this form leaves out virtual threads, and the JVM seems to have some. \
            Take one with `jcmd PID Thread.dump_to_file -format=json FILE`."
                .into()
        }
        Gap::Initialising { classes } => {
            let classes: Vec<String> = classes
                .iter()
                .take(LONGER_LIST)
                .map(|class| simple_name(class).to_owned())
                .collect();
            format!(
                "threads are initialising {}. Only a thread dump shows whether they wait \
                 for each other. {TAKE_THREADS}.",
                list(&classes)
            )
        }
        Gap::NoKnownPool { looked_for } => {
            let libraries: Vec<String> = looked_for.iter().map(ToString::to_string).collect();
            format!("no pool was found. Looked for: {}.", list(&libraries))
        }
    }
}
