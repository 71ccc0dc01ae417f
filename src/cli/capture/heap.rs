//! How large the heap is, what a dump of it will cost, and the command that takes one.

use std::time::Duration;

use anyhow::Result;

use super::attach::{Attached, Refused};
use super::process::Process;

/// The names of classes and methods, which are not in the heap.
const BYTES_BESIDE_THE_HEAP: u64 = 32 << 20;
/// A dump has longer headers and references than the heap. Mixed objects grow by 1.4, and the
/// smallest by 2.
const USUAL_GROWTH: f64 = 1.4;
const MOST_GROWTH: f64 = 2.1;
/// On two cores, for small objects that are all live. docs/capture.md has the measurements.
const SECONDS_FOR_A_GB: f64 = 3.0;
const SECONDS_FOR_A_GB_ON_JDK_8: f64 = 6.0;

pub struct Heap {
    /// With its garbage.
    pub used: u64,
    pub is_of_jdk_8: bool,
    /// The JVM writes parts side by side during the pause, and joins them after it.
    is_written_in_parts: bool,
}

impl Heap {
    pub fn ask(jvm: &Process, attached: &Attached<'_>) -> Result<Self> {
        let if_known = |line| match attached.jcmd(line) {
            Err(error) if error.is::<Refused>() => Ok(String::new()),
            answer => answer,
        };
        Ok(Self {
            used: bytes_used(&if_known("GC.heap_info")?).unwrap_or_else(|| jvm.memory_in_use()),
            is_of_jdk_8: if_known("VM.version")?.contains("JDK 8."),
            // An option that the JVM does not know would be taken for the file's name.
            is_written_in_parts: if_known("help GC.heap_dump")?.contains("-parallel"),
        })
    }

    pub fn usual_dump(&self) -> u64 {
        (self.used as f64 * USUAL_GROWTH) as u64 + BYTES_BESIDE_THE_HEAP
    }

    pub fn largest_dump(&self) -> u64 {
        (self.used as f64 * MOST_GROWTH) as u64 + BYTES_BESIDE_THE_HEAP
    }

    /// A part stays until it has been copied into the whole.
    pub fn room_to_write(&self) -> u64 {
        if self.is_written_in_parts {
            2 * self.largest_dump()
        } else {
            self.largest_dump()
        }
    }

    pub fn pause(&self) -> Duration {
        let for_a_gb = if self.is_of_jdk_8 {
            SECONDS_FOR_A_GB_ON_JDK_8
        } else {
            SECONDS_FOR_A_GB
        };
        Duration::from_secs((self.used as f64 / 1e9 * for_a_gb).ceil() as u64)
    }

    /// Never compressed, since the JVM would do that inside the pause. Without its garbage a
    /// service's heap is written sooner, and the collection dates the loans of HikariCP.
    pub fn command(&self, keeps_garbage: bool) -> String {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let parallel = if self.is_written_in_parts {
            format!(" -parallel={cores}")
        } else {
            String::new()
        };
        format!(
            "GC.heap_dump{}{parallel}",
            if keeps_garbage { " -all" } else { "" }
        )
    }
}

/// The sum over the generations. Each collector words it in its own way.
fn bytes_used(heap_info: &str) -> Option<u64> {
    let size = |word: &&str| {
        let (number, unit) = word.split_at_checked(word.len().checked_sub(1)?)?;
        number
            .parse::<u64>()
            .ok()?
            .checked_mul(1 << (10 * "BKMG".find(unit)?))
    };
    let used = |phrase: &str| {
        let words: Vec<&str> = phrase.split_whitespace().collect();
        let at = words.iter().position(|&word| word == "used")?;
        words
            .get(at + 1)
            .and_then(size)
            .or_else(|| words[..at].last().and_then(size))
    };
    let of_the_heap = heap_info.split("Metaspace").next().unwrap_or_default();
    of_the_heap
        .split([',', '\n'])
        .filter_map(used)
        .reduce(u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_collector_says_how_much_is_used() {
        let parallel = " PSYoungGen      total 152576K, used 3072K [0x1, 0x2)\n  eden space 131072K, 2% used [0x1,0x2)\n \
            ParOldGen       total 349696K, used 1024K [0x1, 0x2)\n Metaspace       used 2619K, capacity 4486K\n";
        let g1 = "garbage-first heap   total reserved 524288K, committed 393216K, used 4096K [0x1, 0x2)\n region size 1024K";
        let shenandoah = "Shenandoah Heap\n 512M max, 512M soft max, 384M committed, \
             4096K used\n 2048 x 256K regions";
        for text in [
            parallel,
            g1,
            shenandoah,
            " ZHeap           used 4M, capacity 378M, max capacity 512M",
        ] {
            assert_eq!(bytes_used(text), Some(4 << 20), "{text}");
        }
        assert_eq!(bytes_used("Unknown diagnostic command"), None);
    }
}
