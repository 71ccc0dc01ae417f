//! Turns a failed allocation into a message and the status of an error. Rust itself would abort.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const MESSAGE: &[u8] =
    b"error: out of memory. Raise this process's limit, or copy the dump to a larger machine\n";

struct ExitWhenFull;

#[global_allocator]
static ALLOCATOR: ExitWhenFull = ExitWhenFull;

fn checked(memory: *mut u8) -> *mut u8 {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    if memory.is_null() {
        if !IS_REPORTED.swap(true, Relaxed) {
            let _ = std::io::stderr().write_all(MESSAGE);
            std::process::exit(super::ERROR.into());
        }
        // Another thread is ending the process.
        loop {
            std::thread::sleep(std::time::Duration::MAX);
        }
    }
    memory
}

// SAFETY: every call goes to the system's allocator unchanged, and nothing here unwinds.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
