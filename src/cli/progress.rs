//! A bar on standard error, if that is a terminal and the run is long enough to need one.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use poolproof::Progress;

const PATIENCE: Duration = Duration::from_millis(500);

pub struct Bar {
    bar: ProgressBar,
    started: Instant,
    shown: OnceLock<()>,
}

impl Bar {
    pub fn new() -> Self {
        Self {
            bar: ProgressBar::hidden(),
            started: Instant::now(),
            shown: OnceLock::new(),
        }
    }
}

impl Progress for Bar {
    fn begin(&self, phase: &'static str, bytes: Option<u64>) {
        let template = if bytes.is_some() {
            "{msg:10} {wide_bar} {bytes}/{total_bytes}"
        } else {
            "{msg:10} {spinner} {elapsed}"
        };
        self.bar
            .set_style(ProgressStyle::with_template(template).expect("a valid template"));
        self.bar.set_message(phase);
        self.bar.set_length(bytes.unwrap_or(0));
        self.bar.set_position(0);
    }

    fn advance(&self, bytes: u64) {
        if self.started.elapsed() > PATIENCE {
            self.shown
                .get_or_init(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(bytes);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
