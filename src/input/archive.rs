//! Finds the dump among the entries of a zip or tar archive. Stored paths are labels, never destinations.

use std::io::{Cursor, Read};

use flate2::bufread::DeflateDecoder;
use zip::result::ZipError;

use super::sniff::{Format, has_threads};
use super::{Bytes, InputError, Unpacker, gzip, zstd};

/// Enough of an entry for a zstd block to decode.
const PEEK: u64 = 160 << 10;

/// What an entry may be, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Promise {
    Dump,
    Export,
    Archive,
    Threads,
}

struct Candidate<T> {
    promise: Promise,
    name: String,
    place: T,
}

pub fn from_tar(unpacker: &Unpacker<'_>, bytes: Bytes) -> Result<Bytes, InputError> {
    let failed = |cause| damaged("tar", cause);
    let mut archive = tar::Archive::new(Cursor::new(&bytes[..]));
    let (mut candidates, mut has_pax_holes) = (Vec::new(), false);
    // A cut archive fails after its last entry, which may still be most of a dump.
    for (index, mut entry) in archive.entries_with_seek().map_err(failed)?.map_while(Result::ok).enumerate() {
        let keys = entry.pax_extensions().ok().flatten();
        if keys.is_some_and(|mut keys| keys.any(|key| key.is_ok_and(|key| key.key_bytes().starts_with(b"GNU.sparse"))))
        {
            has_pax_holes = true;
            continue;
        }
        let name = entry.path_bytes().into_owned();
        let in_one_piece = !entry.header().entry_type().is_gnu_sparse();
        let place = (index, in_one_piece.then(|| (entry.raw_file_position(), entry.size())));
        candidates.extend(candidate(&name, entry, place));
    }
    if candidates.is_empty() && has_pax_holes {
        return Err(InputError::Unsupported { format: "tar", what: "sparse files in pax form".into() });
    }
    match choose("tar", candidates, unpacker.entry)? {
        (_, Some((start, length))) => Ok(bytes.narrow(start, length)),
        (index, None) => {
            let mut archive = tar::Archive::new(Cursor::new(&bytes[..]));
            let entry = archive.entries_with_seek().map_err(failed)?.nth(index).expect("it was listed just now");
            unpacker.spool_stream("tar", entry.map_err(failed)?)
        }
    }
}

pub fn from_zip(unpacker: &Unpacker<'_>, bytes: &[u8]) -> Result<Bytes, InputError> {
    let failed = |cause| match cause {
        ZipError::Io(_) | ZipError::InvalidArchive(_) => damaged("zip", cause),
        _ => InputError::Unsupported { format: "zip", what: cause.to_string() },
    };
    let mut archive = match zip::ZipArchive::new(Cursor::new(bytes)) {
        Ok(archive) => archive,
        Err(cause) => return from_cut_zip(unpacker, bytes).unwrap_or_else(|| Err(failed(cause))),
    };
    let (mut candidates, mut unreadable) = (Vec::new(), None);
    for index in 0..archive.len() {
        match archive.by_index(index) {
            Ok(entry) => {
                let name = entry.name_raw().to_vec();
                candidates.extend(candidate(&name, entry, index));
            }
            Err(cause) => unreadable = Some(cause),
        }
    }
    if let (true, Some(cause)) = (candidates.is_empty(), unreadable) {
        return Err(failed(cause));
    }
    let entry = archive.by_index(choose("zip", candidates, unpacker.entry)?).map_err(failed)?;
    unpacker.spool_stream("zip", entry)
}

/// A cut zip has lost its directory, but each entry's own header still has its name and where its data starts.
fn from_cut_zip(unpacker: &Unpacker<'_>, bytes: &[u8]) -> Option<Result<Bytes, InputError>> {
    const DEFLATED: usize = 8;
    let open = |header: usize| -> Option<(&[u8], Box<dyn Read + '_>)> {
        let number = |at: usize| Some(usize::from(u16::from_le_bytes(*bytes.get(header + at..)?.first_chunk()?)));
        let (name, rest) = bytes.get(header + 30..)?.split_at_checked(number(26)?)?;
        let data = rest.get(number(28)?..)?;
        Some((name, if number(8)? == DEFLATED { Box::new(DeflateDecoder::new(data)) } else { Box::new(data) }))
    };
    let headers = memchr::memmem::find_iter(bytes, b"PK\x03\x04").take(1000);
    let candidates: Vec<_> =
        headers.filter_map(|at| open(at).and_then(|(name, entry)| candidate(name, entry, at))).collect();
    if candidates.is_empty() {
        return None;
    }
    match choose("zip", candidates, unpacker.entry) {
        Ok(header) => Some(unpacker.spool_stream("zip", open(header)?.1)),
        Err(error) => Some(Err(error)),
    }
}

/// Compressed logs lie beside dumps, so it looks inside the compression.
fn candidate<T>(name: &[u8], entry: impl Read, place: T) -> Option<Candidate<T>> {
    let head = peek(entry);
    let inner = match Format::of(&head) {
        Ok(Format::Gzip) => peek(gzip::Members::new(&head)),
        Ok(Format::Zstd) => peek(zstd::decoder(&head).ok()?),
        _ => head,
    };
    let name = String::from_utf8_lossy(name).into_owned();
    let promise = match Format::of(&inner) {
        _ if inner.starts_with(b"JAVA PROFILE ") => Promise::Dump,
        Ok(Format::Export) => Promise::Export,
        Ok(Format::Zip | Format::Tar) if !name.ends_with(".jar") => Promise::Archive,
        Ok(Format::Text | Format::Utf16) if has_threads(&inner) => Promise::Threads,
        _ => return None,
    };
    Some(Candidate { promise, name, place })
}

fn peek(stream: impl Read) -> Vec<u8> {
    let mut head = Vec::new();
    // What came before an error is enough to tell the format by.
    let _ = stream.take(PEEK).read_to_end(&mut head);
    head
}

fn choose<T>(format: &'static str, mut candidates: Vec<Candidate<T>>, wanted: Option<&str>) -> Result<T, InputError> {
    let bare = |name: &str| name.trim_start_matches("./").to_owned();
    if let Some(at) = candidates.iter().position(|candidate| wanted.map(bare) == Some(bare(&candidate.name))) {
        return Ok(candidates.swap_remove(at).place);
    }
    let best = candidates.iter().map(|candidate| candidate.promise).min().ok_or(InputError::NoDumpInArchive(format))?;
    candidates.retain(|candidate| candidate.promise == best);
    let found: Vec<String> = candidates.iter().map(|candidate| candidate.name.clone()).collect();
    match wanted {
        // The name that is wanted may be inside the next archive.
        Some(wanted) if best != Promise::Archive => Err(InputError::NoSuchEntry { wanted: wanted.to_owned(), found }),
        _ if found.len() == 1 => Ok(candidates.remove(0).place),
        _ => Err(InputError::SeveralDumps(found)),
    }
}

fn damaged(format: &'static str, cause: impl ToString) -> InputError {
    InputError::Damaged { format, cause: cause.to_string() }
}
