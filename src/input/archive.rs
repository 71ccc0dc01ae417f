//! Finds the dump among the entries of a zip or tar archive. Stored paths are labels, never destinations.

use std::io::{Cursor, Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder};

use super::sniff::Format;
use super::{Bytes, InputError, Unpacker};

/// Enough of an entry for a zstd block to decode.
const PEEK: u64 = 160 << 10;

pub fn from_tar(unpacker: &Unpacker<'_>, bytes: Bytes) -> Result<Bytes, InputError> {
    let mut archive = tar::Archive::new(Cursor::new(&bytes[..]));
    let entries = archive.entries_with_seek().map_err(|cause| damaged("tar", cause))?;
    let mut dumps = Vec::new();
    // A cut archive fails after its last entry, which may still be most of a dump.
    for mut entry in entries.map_while(Result::ok) {
        if is_dump(&mut entry) {
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            dumps.push((name, (entry.raw_file_position(), entry.size())));
        }
    }
    let (start, length) = choose("tar", dumps, unpacker.entry)?;
    Ok(bytes.narrow(start, length))
}

pub fn from_zip(unpacker: &Unpacker<'_>, bytes: &[u8]) -> Result<Bytes, InputError> {
    let mut archive = match zip::ZipArchive::new(Cursor::new(bytes)) {
        Ok(archive) => archive,
        Err(cause) => return from_cut_zip(unpacker, bytes).unwrap_or_else(|| Err(damaged("zip", cause))),
    };
    let mut dumps = Vec::new();
    let mut unreadable = None;
    for index in 0..archive.len() {
        match archive.by_index(index) {
            Ok(mut entry) => {
                if is_dump(&mut entry) {
                    dumps.push((String::from_utf8_lossy(entry.name_raw()).into_owned(), index));
                }
            }
            Err(cause) => unreadable = Some(cause),
        }
    }
    if let (true, Some(cause)) = (dumps.is_empty(), unreadable) {
        return Err(damaged("zip", cause));
    }
    let entry = archive.by_index(choose("zip", dumps, unpacker.entry)?).map_err(|cause| damaged("zip", cause))?;
    unpacker.spool_stream("zip", entry)
}

/// A cut zip has lost its directory, but each entry's own header still says where its data starts.
fn from_cut_zip(unpacker: &Unpacker<'_>, bytes: &[u8]) -> Option<Result<Bytes, InputError>> {
    const DEFLATED: usize = 8;
    let open = |header: usize| -> Option<Box<dyn Read + '_>> {
        let number = |at: usize| Some(usize::from(u16::from_le_bytes(*bytes.get(header + at..)?.first_chunk()?)));
        let data = bytes.get(header + 30 + number(26)? + number(28)?..)?;
        Some(if number(8)? == DEFLATED { Box::new(DeflateDecoder::new(data)) } else { Box::new(data) })
    };
    let header =
        memchr::memmem::find_iter(bytes, b"PK\x03\x04").take(1000).find(|&at| open(at).is_some_and(is_dump))?;
    Some(unpacker.spool_stream("zip", open(header)?))
}

/// Whether an entry is a heap dump, plain or compressed. Compressed logs lie beside dumps, so it looks inside.
fn is_dump(entry: impl Read) -> bool {
    let head = peek(entry, PEEK);
    let inner = match Format::of(&head) {
        Ok(Format::Gzip) => peek(MultiGzDecoder::new(&head[..]), 32),
        Ok(Format::Zstd) => zstd::Decoder::with_buffer(&head[..]).map(|zstd| peek(zstd, 32)).unwrap_or_default(),
        _ => head,
    };
    inner.starts_with(b"JAVA PROFILE ")
}

fn peek(stream: impl Read, length: u64) -> Vec<u8> {
    let mut head = Vec::new();
    // What came before an error is enough to tell the format by.
    let _ = stream.take(length).read_to_end(&mut head);
    head
}

fn choose<T>(format: &'static str, mut dumps: Vec<(String, T)>, wanted: Option<&str>) -> Result<T, InputError> {
    let found: Vec<String> = dumps.iter().map(|(name, _)| name.clone()).collect();
    match (wanted, found.len()) {
        (_, 0) => Err(InputError::NoDumpInArchive(format)),
        (None, 1) => Ok(dumps.remove(0).1),
        (None, _) => Err(InputError::SeveralDumps(found)),
        (Some(wanted), _) => match found.iter().position(|name| name == wanted) {
            Some(index) => Ok(dumps.swap_remove(index).1),
            None => Err(InputError::NoSuchEntry { wanted: wanted.to_owned(), found }),
        },
    }
}

fn damaged(format: &'static str, cause: impl ToString) -> InputError {
    InputError::Damaged { format, cause: cause.to_string() }
}
