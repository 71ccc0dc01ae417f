//! Big-endian reads that fail at the end of the bytes.

/// The width of every id in one dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdSize {
    Four = 4,
    Eight = 8,
}

impl IdSize {
    #[inline(always)]
    pub fn bytes(self) -> usize {
        self as usize
    }

    /// The id at `offset` in `bytes`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8], offset: usize) -> Option<u64> {
        Cursor::new(bytes.get(offset..)?, self).id()
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a [u8],
    pub ids: IdSize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(rest: &'a [u8], ids: IdSize) -> Self {
        Self { rest, ids }
    }

    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    /// The next `length` bytes as a cursor of their own, so that one bounds check
    /// covers several reads.
    #[inline(always)]
    pub fn group(&mut self, length: usize) -> Option<Self> {
        Some(Self::new(self.take(length)?, self.ids))
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    #[inline(always)]
    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline(always)]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_be_bytes)
    }

    #[inline(always)]
    pub fn id(&mut self) -> Option<u64> {
        match self.ids {
            IdSize::Four => self.u32().map(u64::from),
            IdSize::Eight => self.u64(),
        }
    }
}
