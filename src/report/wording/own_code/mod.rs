//! The user's own frames in a stack, seen through aspects, filters and proxies.

use std::borrow::Cow;
use std::fmt;

use super::phrases::simple_name;
use crate::knowledge::{is_lambda, root_package, shown};
use crate::model::{Application, Frame, Sign, Text, stack};

const OWN_FRAMES_SHOWN: usize = 3;
/// Of a stack that has none of the user's.
const OTHER_FRAMES_SHOWN: usize = 2;

#[derive(Clone, Copy)]
pub struct OwnCode<'a>(pub &'a Application);

/// A call in the user's code. For a proxy it is the method that the proxy stands for.
#[derive(Clone)]
pub struct OwnCall<'f> {
    pub frame: Cow<'f, Frame>,
    depth: usize,
}

/// A stack, with what else is known of where its thread is.
#[derive(Clone, Copy, Default)]
pub struct Whereabouts<'f> {
    pub stack: &'f [Frame],
    pub intercepted: Option<&'f Frame>,
    /// The outermost frame that has one of its loans.
    pub holding_depth: Option<usize>,
}

/// A few calls that say where a thread is, outermost first.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Site<'f>(Vec<Step<'f>>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step<'f> {
    Own(Cow<'f, Frame>),
    LeftOut,
    Other(Cow<'f, Frame>),
}

impl OwnCode<'_> {
    pub fn has(self, frame: &Frame) -> bool {
        self.has_the_class_of(frame) && !frame.shown.is_generated
    }

    fn has_the_class_of(self, frame: &Frame) -> bool {
        let class = frame.class.as_str();
        let Application {
            packages,
            packages_are_given,
            ..
        } = self.0;
        let is_in = |package: &Text| {
            class
                .strip_prefix(package.as_str())
                .is_some_and(|rest| rest.starts_with('.'))
        };
        if *packages_are_given {
            return packages.iter().any(is_in);
        }
        let is_listed = || {
            packages
                .binary_search_by_key(&root_package(class), Text::as_str)
                .is_ok()
        };
        frame.shown.may_be_own && (packages.is_empty() || shown::is_a_page(class) || is_listed())
    }

    /// Innermost first. Where none is surely the user's, any that is of no known library will do.
    pub fn calls<'f>(self, stack: &'f [Frame]) -> Vec<OwnCall<'f>> {
        self.first_calls(stack, usize::MAX)
    }

    pub fn innermost(self, stack: &[Frame]) -> Option<Cow<'_, Frame>> {
        let calls = self.first_calls(stack, 1);
        calls.into_iter().next().map(|call| call.frame)
    }

    /// [`Self::calls`], up to `enough` of them.
    fn first_calls<'f>(self, stack: &'f [Frame], enough: usize) -> Vec<OwnCall<'f>> {
        let calls = self.calls_where(stack, enough, |frame| self.has_the_class_of(frame));
        if calls.is_empty() {
            self.calls_where(stack, enough, |frame| frame.shown.may_be_own)
        } else {
            calls
        }
    }

    fn calls_where<'f>(
        self,
        stack: &'f [Frame],
        enough: usize,
        is_own: impl Fn(&Frame) -> bool,
    ) -> Vec<OwnCall<'f>> {
        let (mut calls, mut wrappers) = (Vec::<OwnCall<'f>>::new(), Vec::<OwnCall<'f>>::new());
        for (depth, frame) in stack.iter().enumerate() {
            if calls.len() >= enough {
                break;
            }
            if let Some(stood_for) = self.stood_for(frame) {
                let has_got_through = calls
                    .last()
                    .is_some_and(|inner| inner.frame.method == frame.method);
                let is_shown = is_own(&stood_for) && !has_got_through;
                calls.extend(is_shown.then_some(OwnCall {
                    frame: Cow::Owned(stood_for),
                    depth,
                }));
            } else if is_own(frame) && !frame.shown.is_generated {
                let hands_on = depth
                    .checked_sub(1)
                    .is_some_and(|inner| stack[inner].sign == Sign::HandsOn);
                let helps_one = wrappers
                    .last()
                    .is_some_and(|it| it.depth + 1 == depth && it.frame.class == frame.class);
                let list = if hands_on || helps_one {
                    &mut wrappers
                } else {
                    &mut calls
                };
                list.push(OwnCall {
                    frame: Cow::Borrowed(frame),
                    depth,
                });
            }
        }
        if calls.is_empty() { wrappers } else { calls }
    }

    /// For a proxy's frame, the method that it stands for.
    fn stood_for(self, frame: &Frame) -> Option<Frame> {
        if !frame.shown.is_generated
            || frame.method.contains('$')
            || frame.method.as_str() == "invoke"
        {
            return None;
        }
        let listed = self
            .0
            .proxies
            .iter()
            .find(|proxy| proxy.class == frame.class);
        let class = listed
            .map(|proxy| proxy.interface.as_str())
            .or_else(|| shown::intercepted_by(&frame.class))?;
        Some(Frame::without_line(
            Text::symbol(class),
            frame.method.clone(),
        ))
    }

    /// `Pipelines.query(Pipelines.java:40)`. Only the user's own frames have their lines.
    pub fn call(self, frame: &Frame) -> String {
        if self.has(frame) {
            with_line(frame)
        } else {
            call(frame)
        }
    }

    /// A few of the user's calls, outermost first, and the call that leaves them.
    /// They are the innermost, the one that has the loan, and the one at which the
    /// stack parts from all of `others`.
    pub fn site<'f>(self, at: Whereabouts<'f>, others: &[Vec<OwnCall<'_>>]) -> Option<Site<'f>> {
        let needs_outer_calls =
            at.intercepted.is_some() || at.holding_depth.is_some() || !others.is_empty();
        let calls = if needs_outer_calls {
            self.calls(at.stack)
        } else {
            self.first_calls(at.stack, OWN_FRAMES_SHOWN)
        };
        let is_on_the_stack =
            |frame: &&Frame| calls.iter().any(|call| call.frame.method == frame.method);
        let intercepted = at.intercepted.filter(|frame| !is_on_the_stack(frame));
        let mut steps: Vec<Step<'f>> = intercepted.into_iter().map(Step::other).collect();
        let Some(innermost) = calls.first() else {
            if steps.is_empty() {
                let outside = at.stack.iter().filter(|frame| !frame.is_jdk);
                steps.extend(outside.take(OTHER_FRAMES_SHOWN).map(Step::other));
                steps.reverse();
            }
            return (!steps.is_empty()).then_some(Site(steps));
        };
        let chosen = choose(&calls, at.holding_depth, others);
        for (position, &index) in chosen.iter().enumerate().rev() {
            steps.push(Step::Own(calls[index].frame.clone()));
            if position > 0 && chosen[position - 1] + 1 < index {
                steps.push(Step::LeftOut);
            }
        }
        let is_a_proxy = matches!(innermost.frame, Cow::Owned(_));
        let mut inner = at.stack[..innermost.depth].iter().rev();
        let callee = inner.find(|frame| !is_lambda(&frame.class));
        if let Some(callee) = callee.filter(|_| !is_a_proxy) {
            let stood_for = self.stood_for(callee).map(Cow::Owned);
            steps.push(Step::Other(stood_for.unwrap_or(Cow::Borrowed(callee))));
        }
        Some(Site(steps))
    }
}

impl<'f> Step<'f> {
    fn other(frame: &'f Frame) -> Self {
        Self::Other(Cow::Borrowed(frame))
    }
}

impl fmt::Display for Site<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |step: &Step<'_>| match step {
            Step::Own(frame) => with_line(frame),
            Step::LeftOut => "…".into(),
            Step::Other(frame) => call(frame),
        };
        out.write_str(&self.0.iter().map(text).collect::<Vec<_>>().join(" > "))
    }
}

/// Positions in `calls`, in order.
fn choose(
    calls: &[OwnCall<'_>],
    holding_depth: Option<usize>,
    others: &[Vec<OwnCall<'_>>],
) -> Vec<usize> {
    let in_common = |other: &Vec<OwnCall<'_>>| {
        calls
            .iter()
            .zip(other)
            .take_while(|(a, b)| a.frame == b.frame)
            .count()
    };
    let parting = others
        .iter()
        .map(in_common)
        .max()
        .filter(|&index| index < calls.len());
    let holding =
        holding_depth.and_then(|depth| calls.iter().rposition(|call| call.depth <= depth));
    // A task's `run` or lambda is worth no third place.
    let says_more = |&index: &usize| index < 2 || !stack::is_a_task(&calls[index].frame);
    let mut chosen = Vec::new();
    let next_outward = (1..calls.len().min(OWN_FRAMES_SHOWN)).take_while(says_more);
    for index in [0]
        .into_iter()
        .chain(parting)
        .chain(holding)
        .chain(next_outward)
    {
        if chosen.len() < OWN_FRAMES_SHOWN && !chosen.contains(&index) {
            chosen.push(index);
        }
    }
    chosen.sort_unstable();
    chosen
}

/// `Thread.sleep`.
pub fn call(frame: &Frame) -> String {
    match (simple_name(&frame.class), frame.method.as_str()) {
        (class, "?") => class.to_owned(),
        (class, method) => format!("{class}.{method}"),
    }
}

pub fn with_line(frame: &Frame) -> String {
    let page = simple_name(&frame.class)
        .strip_suffix("_jsp")
        .filter(|_| shown::is_a_page(&frame.class));
    let name = page.map_or_else(
        || call(frame),
        |page| format!("{}.jsp", page.replace("_002d", "-").replace("_005f", "_")),
    );
    frame.file.as_ref().zip(frame.line).map_or_else(
        || name.clone(),
        |(file, line)| format!("{name}({file}:{line})"),
    )
}

#[cfg(test)]
mod tests;
