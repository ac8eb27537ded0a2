//! A file rebuilt from parts of another, without copying the large ones.

use std::borrow::Cow;
use std::io::{self, BufRead, ErrorKind, Read, Seek, SeekFrom};

/// Anything shorter is copied, so that a flood of tiny parts costs no more than its bytes.
const MIN_BORROWED_BYTES: usize = 1024;

pub(crate) struct Patchwork<'a> {
    /// The first is always owned.
    pieces: Vec<Cow<'a, [u8]>>,
}

impl<'a> Patchwork<'a> {
    pub(super) fn new(start: &[u8]) -> Self {
        Self { pieces: vec![start.to_vec().into()] }
    }

    pub(super) fn push(&mut self, bytes: &'a [u8]) {
        if bytes.len() < MIN_BORROWED_BYTES {
            self.end().extend_from_slice(bytes);
        } else {
            self.pieces.push(bytes.into());
        }
    }

    /// Everything before the first large part.
    pub(super) fn start(&mut self) -> &mut Vec<u8> {
        self.pieces[0].to_mut()
    }

    /// Where to append new bytes.
    pub(super) fn end(&mut self) -> &mut Vec<u8> {
        if matches!(self.pieces.last(), Some(Cow::Borrowed(_))) {
            self.pieces.push(Vec::new().into());
        }
        self.pieces.last_mut().expect("there is a first piece").to_mut()
    }

    /// The same file, without a copy of its large parts.
    pub(super) fn borrowed(&self) -> Patchwork<'_> {
        let mut file = Patchwork::new(&self.pieces[0]);
        self.pieces[1..].iter().for_each(|piece| file.push(piece));
        file
    }

    pub(super) fn pieces(&self) -> &[Cow<'a, [u8]>] {
        &self.pieces
    }

    pub(crate) fn length(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.len() as u64).sum()
    }

    pub(crate) fn to_vec(&self) -> Vec<u8> {
        self.pieces.concat()
    }

    /// The file with `inserted` put at `offset`, which is before the first large part.
    pub(super) fn to_vec_with(&self, inserted: &[u8], offset: usize) -> Vec<u8> {
        let (before, after) = self.pieces[0].split_at(offset);
        let mut pieces = vec![before, inserted, after];
        pieces.extend(self.pieces[1..].iter().map(|piece| &**piece));
        pieces.concat()
    }

    pub(super) fn reader(&self) -> Reader<'_> {
        Reader { file: self, index: 0, unread: &self.pieces[0], end: self.pieces[0].len() as u64 }
    }
}

pub(super) struct Reader<'a> {
    file: &'a Patchwork<'a>,
    /// The present piece, what is left of it, and the position at which it ends.
    index: usize,
    unread: &'a [u8],
    end: u64,
}

impl Reader<'_> {
    /// Goes to `position`, or to the end of the file if that is nearer.
    fn go_to(&mut self, position: u64) {
        let pieces = &self.file.pieces;
        while position < self.end - pieces[self.index].len() as u64 {
            self.end -= pieces[self.index].len() as u64;
            self.index -= 1;
        }
        while position >= self.end && self.index + 1 < pieces.len() {
            self.index += 1;
            self.end += pieces[self.index].len() as u64;
        }
        let piece = &pieces[self.index];
        self.unread = &piece[piece.len() - self.end.saturating_sub(position) as usize..];
    }

    fn position(&self) -> u64 {
        self.end - self.unread.len() as u64
    }
}

impl BufRead for Reader<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() {
            self.go_to(self.end);
        }
        Ok(self.unread)
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.unread = &self.unread[count..];
    }
}

impl Read for Reader<'_> {
    /// Reads across pieces, since the JPEG decoder takes a short read for the end of the file.
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && !self.fill_buf()?.is_empty() {
            filled += self.unread.read(&mut buffer[filled..])?;
        }
        Ok(filled)
    }
}

impl Seek for Reader<'_> {
    #[inline]
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position().checked_add_signed(offset),
            SeekFrom::End(offset) => self.file.length().checked_add_signed(offset),
        };
        self.go_to(position.ok_or(ErrorKind::InvalidInput)?);
        Ok(self.position())
    }
}
