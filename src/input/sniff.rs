//! Tells a file's format from its first bytes, and names the ones that are not heap dumps.

use std::path::Path;

use memchr::memmem;

/// How much of a file's start is looked at.
pub const HEAD: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Hprof,
    Export,
    /// A thread dump, a log that may have one, or an export whose keys have been reordered.
    Text,
    Utf16,
    Gzip,
    Zstd,
    Zip,
    Tar,
}

/// What people hand over in place of a heap dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Foreign {
    #[error("is empty. Check that the dump was written, and that the disk had room")]
    Empty,
    #[error(
        "is an HTML page, most likely a login or error page. Download the dump again, \
         with credentials"
    )]
    Html,
    #[error(
        "is an OpenJ9 javacore, which cannot be read. Only the thread dumps and heap \
         dumps of HotSpot can"
    )]
    Javacore,
    #[error("is a JFR recording. Take a heap dump with `jcmd PID GC.heap_dump FILE`")]
    FlightRecording,
    #[error(
        "is a core file or a program. Convert a core with `jhsdb jmap --binaryheap --exe \
         JAVA --core FILE`"
    )]
    Core,
    #[error(
        "is an OpenJ9 portable heap dump (PHD), which has no field values. Only HPROF \
         dumps can be read"
    )]
    PortableHeapDump,
    #[error("is an Android heap dump (HPROF 1.0.3). Only dumps of a JVM can be read")]
    Android,
    #[error(
        "is a heap dump that a shell re-encoded as UTF-16 text, which destroys it. Copy \
         it again without PowerShell's `>`"
    )]
    Reencoded,
    #[error(
        "has text before the heap dump starts. Copy it again, with no terminal (`-t`) \
         and no other output in the stream"
    )]
    Prefixed,
    #[error("is one part of a split zip archive. Join the parts with `zip -s 0`")]
    SplitZip,
    #[error("is compressed with {0}. Unpack it into a pipe, and pass `-` as the dump")]
    OtherCompression(&'static str),
    #[error(
        "is not a heap dump, which starts with \"JAVA PROFILE\", nor a thread dump. Take one with `jcmd PID GC.heap_dump FILE`"
    )]
    Unknown,
}

impl Foreign {
    /// Many such files lie beside dumps. The other kinds were meant to be one.
    pub fn is_no_dump(self) -> bool {
        use Foreign::{Core, Empty, FlightRecording, Html, OtherCompression, Unknown};
        matches!(
            self,
            Empty | Html | FlightRecording | Core | OtherCompression(_) | Unknown
        )
    }
}

impl Format {
    pub fn of(bytes: &[u8]) -> Result<Self, Foreign> {
        let head = &bytes[..bytes.len().min(HEAD)];
        let starts = |magic: &[u8]| head.starts_with(magic);
        match head {
            [] => Err(Foreign::Empty),
            _ if starts(b"JAVA PROFILE 1.0.3") => Err(Foreign::Android),
            _ if starts(b"JAVA PROFILE ") || b"JAVA PROFILE ".starts_with(head) => Ok(Self::Hprof),
            _ if head.get(257..262) == Some(b"ustar") && head[..257].contains(&0) => Ok(Self::Tar),
            [0x1f, 0x8b, ..] => Ok(Self::Gzip),
            // The second form is the skippable frame that `pzstd` starts with.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Ok(Self::Zstd),
            _ if starts(b"PK\x03\x04") || starts(b"PK\x05\x06") => Ok(Self::Zip),
            _ if starts(b"FLR\0") => Err(Foreign::FlightRecording),
            _ if starts(b"\x7fELF") || starts(b"MDMP") || starts(b"\xcf\xfa\xed\xfe") => {
                Err(Foreign::Core)
            }
            _ if starts(b"\0\x12portable heap dump") => Err(Foreign::PortableHeapDump),
            _ if starts(b"\xfd7zXZ") => Err(Foreign::OtherCompression("xz")),
            _ if starts(b"PK\x07\x08") => Err(Foreign::SplitZip),
            _ if starts(b"BZh") => Err(Foreign::OtherCompression("bzip2")),
            _ if starts(b"7z\xbc\xaf") => Err(Foreign::OtherCompression("7-Zip")),
            _ if starts(b"\x04\x22\x4d\x18") => Err(Foreign::OtherCompression("LZ4")),
            _ => Self::of_text(head),
        }
    }

    fn of_text(head: &[u8]) -> Result<Self, Foreign> {
        let text = encoding_rs::UTF_8.decode(head).0.to_ascii_lowercase();
        let text = text.trim_start();
        // An export comes first, since the names in it can be any text.
        if text.starts_with('{') && text.contains("\"schema_version\"") {
            Ok(Self::Export)
        } else if memmem::find(head, b"JAVA PROFILE 1.0.").is_some() {
            Err(Foreign::Prefixed)
        } else if text.starts_with("java profile") {
            Err(Foreign::Reencoded)
        } else if text.starts_with('<') && text.contains("html") {
            Err(Foreign::Html)
        } else if text.starts_with("0section") {
            Err(Foreign::Javacore)
        } else if head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff") {
            Ok(Self::Utf16)
        } else if head.contains(&0) && !has_threads(head) {
            Err(Foreign::Unknown)
        } else {
            Ok(Self::Text)
        }
    }
}

/// Whether a thread dump starts within the first bytes of a text.
pub fn has_threads(head: &[u8]) -> bool {
    let text = encoding_rs::UTF_8.decode(head).0;
    let marks = [
        "Full thread dump",
        "Thread.State",
        "\"threadDump\"",
        "\"threadName\"",
        "\" Id=",
        "\n#1 \"",
        "\n#3 \"",
    ];
    marks.iter().any(|mark| text.contains(mark))
}

/// If such a file in a folder or an archive has no dump in it, the user should know.
pub fn is_named_like_a_dump(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_of_another_kind = [".sh", ".md", ".html", ".index", ".threads", ".jfr"]
        .iter()
        .any(|it| name.ends_with(it));
    ["hprof", "heap", "dump", "thread", "jstack"]
        .iter()
        .any(|word| name.contains(word))
        && !is_of_another_kind
}
