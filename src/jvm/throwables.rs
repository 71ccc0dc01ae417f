//! Recorded stacks and failures. An exception's message is never kept: it can hold user data.

use crate::heap::Object;
use crate::hprof::{SymbolId, Type};
use crate::model::{Failure, Frame, Text};

const MAX_FRAMES: usize = 64;
const MAX_CAUSES: usize = 16;

impl<'h> Object<'h> {
    /// Where a `Throwable` was made, innermost frame first.
    pub fn recorded_stack(self) -> Vec<Frame> {
        let elements = self
            .get("stackTrace")
            .map(Object::as_stack)
            .unwrap_or_default();
        if elements.is_empty() {
            self.backtrace().unwrap_or_default()
        } else {
            elements
        }
    }

    /// A `StackTraceElement[]`.
    pub fn as_stack(self) -> Vec<Frame> {
        let elements = self
            .slots()
            .flatten()
            .take(MAX_FRAMES)
            .filter_map(|id| self.heap.object(id));
        let frame = |element: Object<'_>| {
            let (class, method) = (element.text("declaringClass")?, element.text("methodName")?);
            let line = element.count("lineNumber").ok().filter(|&line| line > 0);
            Some(Frame::new(
                Text::symbol(class),
                Text::symbol(method),
                element.text("fileName").map(Text::symbol),
                line,
            ))
        };
        elements.filter_map(frame).collect()
    }

    /// Until someone asks for the stack, the JVM keeps its innermost 32 frames in arrays of its
    /// own. Slot 2 has the classes. From JDK 9 on, slot 3 has the methods' symbols, whose addresses
    /// are their ids in the dump.
    fn backtrace(self) -> Option<Vec<Frame>> {
        let backtrace = self.get("backtrace").ok()?;
        let slot = |index| self.heap.object(backtrace.slots().nth(index)??);
        let symbols = slot(3)
            .and_then(|names| names.data(Type::Long))
            .unwrap_or_default()
            .as_chunks::<8>()
            .0;
        let method = |depth: usize| {
            self.heap
                .outline
                .symbol(SymbolId(u64::from_be_bytes(*symbols.get(depth)?)))
        };
        let classes = slot(2)?
            .slots()
            .take(MAX_FRAMES)
            .map_while(|class| self.heap.classes.get(class?));
        let frames = classes.enumerate().map(|(depth, class)| {
            Frame::without_line(
                Text::symbol(&class.name),
                method(depth).map_or("?".into(), Text::symbol),
            )
        });
        Some(frames.collect())
    }

    /// A `Throwable` and then its causes. Nothing for any other object.
    pub fn with_its_causes(self) -> impl Iterator<Item = Self> + use<'h> {
        let causes = self
            .chain("cause", "cause")
            .map_while(Result::ok)
            .take(MAX_CAUSES);
        std::iter::once(self)
            .chain(causes)
            .take_while(|failure| failure.is_a("java.lang.Throwable"))
    }

    /// A `Throwable`'s innermost cause, and the first SQLSTATE on the way there.
    pub fn as_failure(self) -> Failure {
        let causes: Vec<_> = self.with_its_causes().collect();
        Failure {
            exception: causes.last().map(|cause| cause.class_text()),
            code: causes
                .iter()
                .find_map(|cause| Text::sql_state(&cause.text("SQLState")?)),
        }
    }
}
