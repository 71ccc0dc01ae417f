//! zstd.

use std::io::{self, Read};

use super::sniff::Format;

/// Reads the frames at the start of `bytes`, and leaves any padding or stray text after them.
pub fn decoder(bytes: &[u8]) -> io::Result<impl Read> {
    let mut end = 0;
    while Format::of(&bytes[end..]) == Ok(Format::Zstd) {
        end = zstd::zstd_safe::find_frame_compressed_size(&bytes[end..])
            .map_or(bytes.len(), |size| end + size);
    }
    let mut decoder = zstd::Decoder::with_buffer(&bytes[..end])?;
    // Accept what `zstd --long=31` writes.
    decoder.window_log_max(if usize::BITS < 64 { 30 } else { 31 })?;
    Ok(decoder)
}
