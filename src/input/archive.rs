//! Finds the dumps among the entries of a zip or tar archive. Stored paths are labels, never
//! destinations.

use std::io::{Cursor, Read};
use std::path::Path;

use flate2::bufread::DeflateDecoder;
use zip::result::ZipError;

use super::sniff::{Format, has_threads};
use super::{
    Bytes, InputError, Place, Receiver, TooManyFiles, Unpacker, gzip, is_hidden,
    is_named_like_a_dump, zstd,
};

/// Enough of an entry for a zstd block to decode.
const PEEK: u64 = 160 << 10;

/// What the start of an entry says that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Promise {
    Dump,
    Archive,
    /// A log that may have a thread dump further on, or a file that is only named like a dump.
    Unsure,
}

struct Candidate<T> {
    promise: Promise,
    name: String,
    at: T,
}

pub fn open_tar(
    unpacker: &Unpacker<'_>,
    place: Place<'_>,
    bytes: &Bytes,
    receive: &mut Receiver<'_>,
) -> Result<(), TooManyFiles> {
    let failed = |cause| damaged("tar", cause);
    let mut archive = tar::Archive::new(Cursor::new(&bytes[..]));
    let (mut candidates, mut has_pax_holes) = (Vec::new(), false);
    // A cut archive fails after its last entry, which may still be most of a dump.
    for (index, mut entry) in archive
        .entries_with_seek()
        .into_iter()
        .flatten()
        .map_while(Result::ok)
        .enumerate()
    {
        unpacker.count(1)?;
        let keys = entry.pax_extensions().ok().flatten();
        if keys.is_some_and(|mut keys| {
            keys.any(|key| key.is_ok_and(|key| key.key_bytes().starts_with(b"GNU.sparse")))
        }) {
            has_pax_holes = true;
            continue;
        }
        let (name, kind) = (entry.path_bytes().into_owned(), entry.header().entry_type());
        let at = (
            index,
            (!kind.is_gnu_sparse()).then(|| (entry.raw_file_position(), entry.size())),
        );
        if !kind.is_dir() && !kind.is_symlink() && !kind.is_hard_link() {
            candidates.extend(candidate(&name, entry, at));
        }
    }
    if has_pax_holes {
        receive(
            place.path,
            Err(InputError::Unsupported {
                format: "tar",
                what: "sparse files in pax form".into(),
            }),
        );
    }
    let open = |at| match at {
        (_, Some((start, length))) => Ok(bytes.part(start, length)),
        (index, None) => {
            let mut archive = tar::Archive::new(Cursor::new(&bytes[..]));
            let entry = archive
                .entries_with_seek()
                .map_err(failed)?
                .nth(index)
                .expect("it was listed just now");
            unpacker.spool_stream("tar", entry.map_err(failed)?)
        }
    };
    open_each(unpacker, place, candidates, open, receive)
}

pub fn open_zip(
    unpacker: &Unpacker<'_>,
    place: Place<'_>,
    bytes: &[u8],
    receive: &mut Receiver<'_>,
) -> Result<(), TooManyFiles> {
    let mut archive = match zip::ZipArchive::new(Cursor::new(bytes)) {
        Ok(archive) => archive,
        Err(cause) => return open_cut_zip(unpacker, place, bytes, cause, receive),
    };
    unpacker.count(archive.len())?;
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
    if let Some(cause) = unreadable {
        receive(place.path, Err(zip_error(cause)));
    }
    let open = |index| unpacker.spool_stream("zip", archive.by_index(index).map_err(zip_error)?);
    open_each(unpacker, place, candidates, open, receive)
}

/// A cut zip has lost its directory, but each entry's own header still has its name and where its
/// data starts.
fn open_cut_zip(
    unpacker: &Unpacker<'_>,
    place: Place<'_>,
    bytes: &[u8],
    cause: ZipError,
    receive: &mut Receiver<'_>,
) -> Result<(), TooManyFiles> {
    const DEFLATED: usize = 8;
    const MAX_HEADERS: usize = 1000;
    // Where an entry's header has each of these.
    const METHOD: usize = 8;
    const NAME_LENGTH: usize = 26;
    const EXTRA_LENGTH: usize = 28;
    const NAME: usize = 30;
    let entry_at = |header: usize| -> Option<(&[u8], Box<dyn Read + '_>)> {
        let number = |at: usize| {
            Some(usize::from(u16::from_le_bytes(
                *bytes.get(header + at..)?.first_chunk()?,
            )))
        };
        let (name, rest) = bytes
            .get(header + NAME..)?
            .split_at_checked(number(NAME_LENGTH)?)?;
        let data = rest.get(number(EXTRA_LENGTH)?..)?;
        Some((
            name,
            if number(METHOD)? == DEFLATED {
                Box::new(DeflateDecoder::new(data))
            } else {
                Box::new(data)
            },
        ))
    };
    let headers = memchr::memmem::find_iter(bytes, b"PK\x03\x04").take(MAX_HEADERS);
    let mut candidates: Vec<_> = headers
        .filter_map(|at| entry_at(at).and_then(|(name, entry)| candidate(name, entry, at)))
        .collect();
    // Any bytes can look like a header.
    candidates.retain(|candidate| candidate.promise != Promise::Unsure);
    unpacker.count(candidates.len())?;
    if candidates.is_empty() {
        receive(place.path, Err(zip_error(cause)));
    }
    let open =
        |header| unpacker.spool_stream("zip", entry_at(header).expect("it was listed just now").1);
    open_each(unpacker, place, candidates, open, receive)
}

/// Compressed logs lie beside dumps, so it looks inside the compression.
fn candidate<T>(name: &[u8], entry: impl Read, at: T) -> Option<Candidate<T>> {
    let name = String::from_utf8_lossy(name)
        .trim_start_matches("./")
        .trim_start_matches('/')
        .to_owned();
    let head = peek(entry);
    let inner = match Format::of(&head) {
        Ok(Format::Gzip) => peek(gzip::Members::new(&head)),
        Ok(Format::Zstd) => peek(zstd::decoder(&head).ok()?),
        _ => head,
    };
    let promise = match Format::of(&inner) {
        _ if inner.starts_with(b"JAVA PROFILE ") => Promise::Dump,
        _ if name.ends_with('/') || name.ends_with(".jar") || is_hidden(Path::new(&name)) => {
            return None;
        }
        Ok(Format::Export) => Promise::Dump,
        Ok(Format::Zip | Format::Tar) => Promise::Archive,
        Ok(Format::Text | Format::Utf16) if has_threads(&inner) => Promise::Dump,
        Err(foreign) if foreign.is_no_dump() && !is_named_like_a_dump(Path::new(&name)) => {
            return None;
        }
        _ => Promise::Unsure,
    };
    Some(Candidate { promise, name, at })
}

fn peek(stream: impl Read) -> Vec<u8> {
    let mut head = Vec::new();
    // What came before an error is enough to tell the format by.
    let _ = stream.take(PEEK).read_to_end(&mut head);
    head
}

fn open_each<T>(
    unpacker: &Unpacker<'_>,
    place: Place<'_>,
    mut candidates: Vec<Candidate<T>>,
    mut open: impl FnMut(T) -> Result<Bytes, InputError>,
    receive: &mut Receiver<'_>,
) -> Result<(), TooManyFiles> {
    let mut entry = place
        .entry
        .map(|wanted| wanted.trim_start_matches("./").trim_start_matches('/'));
    if let Some(wanted) = entry {
        let dumps = candidates
            .iter()
            .filter(|candidate| candidate.promise == Promise::Dump);
        let found: Vec<String> = dumps.map(|candidate| candidate.name.clone()).collect();
        if candidates.iter().any(|candidate| candidate.name == wanted) {
            candidates.retain(|candidate| candidate.name == wanted);
            entry = None;
        } else {
            // The name may be inside the next archive.
            candidates.retain(|candidate| candidate.promise == Promise::Archive);
        }
        if candidates.is_empty() && !found.is_empty() {
            receive(
                place.path,
                Err(InputError::NoSuchEntry {
                    wanted: wanted.to_owned(),
                    found,
                }),
            );
        }
    }
    candidates.sort_by(|a, b| a.name.cmp(&b.name));
    candidates.into_iter().try_for_each(|candidate| {
        let path = &place.path.join(candidate.name);
        unpacker.unpack(
            Place {
                path,
                depth: place.depth + 1,
                entry,
            },
            open(candidate.at),
            receive,
        )
    })
}

fn zip_error(cause: ZipError) -> InputError {
    match cause {
        ZipError::Io(_) | ZipError::InvalidArchive(_) => damaged("zip", cause),
        _ => InputError::Unsupported {
            format: "zip",
            what: cause.to_string(),
        },
    }
}

fn damaged(format: &'static str, cause: impl ToString) -> InputError {
    InputError::Damaged {
        format,
        cause: cause.to_string(),
    }
}
