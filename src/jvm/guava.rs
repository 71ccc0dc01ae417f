//! Guava's futures, and the loads of its caches.

use super::Jvm;
use super::futures::Workforce;
use crate::heap::Object;

const FUTURE: &str = "util.concurrent.AbstractFuture";
/// Guava 33.4 renamed it.
const VALUE: &str = "value|valueField";
const LONGEST_CHAIN: usize = 64;

/// A frame that works on a future, and the path from one of its locals to that future.
const WORK: [(&str, &str); 2] = [
    ("LocalCache$LoadingValueReference.loadFuture", "futureValue"),
    ("InterruptibleTask.run", "this$0"),
];

/// Until it is done, its value is null or names the future that it was set to.
pub fn is_pending(object: Object<'_>) -> bool {
    object.is_a(FUTURE)
        && object
            .nullable(VALUE)
            .is_ok_and(|value| value.is_none_or(|value| value.has("future")))
}

/// The future, the one that it was derived from or set to, and so on.
pub fn with_its_inputs(future: Object<'_>) -> impl Iterator<Item = Object<'_>> {
    std::iter::successors(Some(future), |&last| {
        input_of(last).filter(|&input| is_pending(input))
    })
    .take(LONGEST_CHAIN)
}

fn input_of(future: Object<'_>) -> Option<Object<'_>> {
    let future = Some(future).filter(|future| future.is_a(FUTURE))?;
    future
        .get("inputFuture")
        .or_else(|_| future.get(VALUE)?.get("future"))
        .ok()
}

pub fn add_workforce(jvm: &Jvm<'_>, workforce: &mut Workforce) {
    for (frame, path) in WORK {
        for (thread, _) in jvm.threads.inside(&[frame]) {
            let futures = jvm
                .threads
                .locals_in(thread, &[frame])
                .into_iter()
                .filter_map(|local| local.get(path).ok());
            for future in futures.filter(|future| future.is_a(FUTURE)) {
                workforce
                    .entry(future.id())
                    .or_default()
                    .runners
                    .push(thread.id());
            }
        }
    }
}
