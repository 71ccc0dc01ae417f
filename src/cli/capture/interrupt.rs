//! Turns Ctrl-C into an error, so that whatever was made on the way is removed on the way out.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/// No wait is longer than this without a look at the flag.
pub const TICK: Duration = Duration::from_millis(50);

static WAS_SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

#[derive(Debug, thiserror::Error)]
#[error("interrupted. The JVM runs on, and no half-written file is left")]
pub struct Interrupted;

pub fn listen() -> std::io::Result<()> {
    let register = |signal| signal_hook::flag::register(signal, WAS_SIGNALLED.clone()).map(drop);
    [SIGINT, SIGTERM, SIGHUP, SIGQUIT]
        .into_iter()
        .try_for_each(register)
}

pub fn check() -> Result<(), Interrupted> {
    if WAS_SIGNALLED.load(Ordering::Relaxed) {
        Err(Interrupted)
    } else {
        Ok(())
    }
}

pub fn sleep(time: Duration) -> Result<(), Interrupted> {
    let end = Instant::now() + time;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        check()?;
        std::thread::sleep(left.min(TICK));
    }
    check()
}
